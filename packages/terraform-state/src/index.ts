export { type Backend, readBackendState } from "./backend.js";
export { readStateFile } from "./file.js";
export type { Output, State, StoredInstance, StoredResource } from "./state.js";
