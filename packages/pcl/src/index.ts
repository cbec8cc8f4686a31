export { componentToken } from "./bind/folders.js";
export { bindProject, type BindRequest, requiredPackages } from "./bind/project.js";
export type * from "./model/expression.js";
export type * from "./model/program.js";
export type * from "./model/type.js";
export { printPackageBlock } from "./package-blocks.js";
export { decodeSource, directorySource, filesSource, type ProgramSource } from "./source.js";
export { bare, elementOf, containsOutput, isOptional, partsOf, primitiveOf, resolved } from "./types.js";
export { childrenOf, descendantsOf, expressionsOf, variablesIn } from "./walk.js";
