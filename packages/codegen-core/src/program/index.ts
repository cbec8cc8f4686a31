// What program emitters share. This is a separate entry point, so that generating an SDK does not load the PCL binder.
export { schemaLoader } from "../loader.js";
export { borrowedBases } from "./bases.js";
export { type CheckJob, type CompileError, compilerErrors } from "./compiler.js";
export {
  generateProgram,
  type ProgramEmitter,
  type ProgramRequest,
  type Toolchain,
  toWireDiagnostic,
} from "./generate.js";
export { Helpers } from "./helpers.js";
export {
  type Code,
  withComments,
  printList,
  type Fragment,
  toFragment,
  printComments,
  printDescription,
  splitText,
  indentCode,
  joinStatements,
  type Style,
  parenthesize,
} from "./layout.js";
export { componentNames, configKey, interpolationOf, memberChainOf, usedVariables } from "./patterns.js";
export { claimHelperVariables, VariableNames } from "./variables.js";
