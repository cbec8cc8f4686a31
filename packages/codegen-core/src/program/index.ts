// What program emitters share. This is a separate entry point, so that generating an SDK does not load the PCL binder.
export { schemaLoader } from "../loader.js";
export { borrowedBases } from "./bases.js";
export { generateProgram, type ProgramEmitter, type ProgramRequest, toWireDiagnostic } from "./generate.js";
export { Helpers } from "./helpers.js";
export {
  type Code,
  withComments,
  printList,
  type Fragment,
  toFragment,
  printComments,
  indentCode,
  joinStatements,
  type Style,
  parenthesize,
} from "./layout.js";
export { componentNames, configKey, interpolationOf, memberChainOf, usedVariables } from "./patterns.js";
export { claimHelperVariables, VariableNames } from "./variables.js";
