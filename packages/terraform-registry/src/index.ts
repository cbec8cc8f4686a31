export * from "./answers.js";
export * from "./cli-config.js";
export * from "./tokens.js";
export * from "./versions.js";
export type { Body } from "./hcl1.js";
