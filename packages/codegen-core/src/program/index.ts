// What emitters of programs share. It is an entry point of its own, so that generating an SDK loads no PCL.
export { schemaLoader } from "../loader.js";
export { generateProgram, type ProgramEmitter, type ProgramRequest, toWireDiagnostic } from "./generate.js";
export { Helpers } from "./helpers.js";
export {
  type Code,
  commented,
  enclose,
  type Piece,
  pieceOf,
  remarks,
  shift,
  spaced,
  type Style,
  tight,
} from "./layout.js";
export { componentNames, configKey, interpolationOf, memberChainOf, usedVariables } from "./shapes.js";
export { claimHelperVariables, VariableNames } from "./variables.js";
