export { type ConfigKey, parseConfigKey } from "./config-key.js";
export { isSecure, mapSecure, resolveConfig, type ResolvedValue } from "./config-values.js";
export { HomeFolder } from "./home.js";
export { findProject, type Project, type ProjectPlugin } from "./project.js";
export { StackFile } from "./stack-file.js";
export { readText, writeAtomically } from "./text-file.js";
