export { debuggerAddress } from "./debugging.js";
export { languageHost } from "./host.js";
export type { Command, Job, Language, LinkedSdk, Sdks } from "./language.js";
export { type OptionReader, optionReader } from "./options.js";
export { type PluginFile, pluginFrom, readJsonFile } from "./plugin-file.js";
export { COMPLETE, configEnvironment, conclude, dropsDebugMessages, runWithVerdict } from "./program.js";
export { choicePrompt } from "./prompts.js";
export { allowsSpeedPatches, assertSdkVersion, isAtLeast } from "./sdk-version.js";
export { findUpwards, requireExecutable, tool } from "./tools.js";
