export { diffStates, diffValues, type StateChange, type ValueChange } from "@purlin/model";
