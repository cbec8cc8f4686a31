export {
  type CachedPlugin,
  cacheLocation,
  listCached,
  pluginCacheDirectory,
  readReceipt,
  removeCached,
} from "./cache.js";
export type { Component, ComponentContext, ComponentInstance } from "./component.js";
export { withEmitter, writeGenerated } from "./emitter.js";
export { type Environment, fitsInEnvironment, isEnabled, processEnvironment, pulumiHome } from "./environment.js";
export {
  findExecutable,
  findPlugin,
  type FoundPlugin,
  ourTerraformPackage,
  type PluginOverride,
  type PluginSearch,
} from "./find.js";
export { checksumOf } from "./install/source.js";
export { resolveFirstParty } from "./first-party.js";
export { hostFailure, LanguageHost, sourceInfo } from "./language-host.js";
export { awaitAnnouncement, launchPlugin, type LaunchSpec, type RunningPlugin } from "./launch.js";
export type { OutputSink, OutputStream } from "./output.js";
export { lockedEntry, withoutCredentials } from "./pinning.js";
export { type PluginCall, PluginHost, type PluginHostOptions, type PluginStart } from "./plugin-host.js";
export { describeExit, type ExitStatus, type ProcessSpec, startProcess, type SupervisedProcess } from "./process.js";
export {
  checkRequest,
  checksumKey,
  describePlugin,
  PLATFORMS,
  PLUGIN_KINDS,
  type PluginKind,
  type PluginRequest,
  providerRequest,
  splitRepository,
  THIS_PLATFORM,
} from "./request.js";
export { serveComponent } from "./serve.js";
export { isIsolated, type RunningComponent, startComponent } from "./start-component.js";
export { LOG_LEVELS } from "./telemetry/levels.js";
export { openTelemetry } from "./telemetry/open.js";
export type { Telemetry } from "./telemetry/telemetry.js";
export type { ZipkinSpan } from "./telemetry/files.js";
export { exitOf, runTool, type ToolResult, type ToolSpec, tryTool } from "./tool.js";

/** The three SDKs share their version numbers. */
export const OLDEST_SDK = "3.125.0";

/** A host with this cannot see whether a program got to its end, and leaves that to the engine. */
export const ENGINE_CHECKS_COMPLETION = "engine-checks-completion";

/** A provider with this gives a replacement the name of the object that it replaces, so that one has to go first. */
export const DELETES_BEFORE_REPLACING = "deletes-before-replacing";
