export * from "./looks.js";
export * from "./step-changes.js";
export * from "./values.js";
