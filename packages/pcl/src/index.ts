export type * from "./model/expression.js";
export type * from "./model/program.js";
export type * from "./model/type.js";
export { bare, describeType, holdsOutput, isOptional, primitiveOf, resolved } from "./types.js";
export { childrenOf, descendantsOf, expressionsOf, mapChildren, reads } from "./walk.js";
