export type { Component, ComponentContext, ComponentInstance } from "./component.js";
export { type Environment, fitsInEnvironment, isEnabled, processEnvironment, pulumiHome } from "./environment.js";
export {
  findPlugin,
  type FoundPlugin,
  pluginCacheDirectory,
  type PluginKind,
  type PluginOverride,
  type PluginRequest,
  type PluginSearch,
} from "./find.js";
export { launchPlugin, type LaunchSpec, type RunningPlugin } from "./launch.js";
export type { OutputSink, OutputStream } from "./output.js";
export { describeExit, type ExitStatus, type ProcessSpec, startProcess, type SupervisedProcess } from "./process.js";
export { serveComponent } from "./serve.js";
export { isIsolated, type RunningComponent, startComponent } from "./start-component.js";
