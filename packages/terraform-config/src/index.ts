export * from "./addresses.js";
export * from "./files.js";
export * from "./json.js";
export * from "./mapping.js";
export * from "./modules.js";
export * from "./providers.js";
export * from "./reporter.js";
export * from "./variables.js";
