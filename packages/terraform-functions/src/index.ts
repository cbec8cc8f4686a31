export { convert } from "./convert.js";
export { contextIn, evaluateExpression } from "./evaluate.js";
export { type Context, type Definition, invoke, type Parameter } from "./functions/define.js";
export { FUNCTIONS } from "./functions/index.js";
export { restoreTypes } from "./restore.js";
export { ANY, parseType, type Type, typeOfConstraint } from "./types.js";
export { fromJson, sortedEntries, survivesRounding, toJson, typeOf, ValueError } from "./values.js";
export { DATA_TOKEN, EVALUATE_TOKEN, PACKAGE, TAINTED_KEY, tokenOf } from "./tokens.js";
