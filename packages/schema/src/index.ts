export { checkPackage, describeProblem, type LocatedProblem } from "./check.js";
export { describeType } from "./describe-type.js";
export { parseSchema, type SchemaDocument } from "./document.js";
export { loadPackage, type PackageLoader } from "./load.js";
export type * from "./model.js";
export { openPackage } from "./package.js";
export type { PackageSpec, Scalar } from "./spec.js";
