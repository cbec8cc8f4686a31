export {
  type Component,
  type ComponentContext,
  type ComponentInstance,
  PROTOCOL_VERSION,
  servicesWithHandshake,
} from "./component.js";
export { type Environment, fitsInEnvironment, isEnabled, processEnvironment, pulumiHome } from "./environment.js";
export { findExecutable, isExecutable } from "./executable.js";
export { lineSplitter, type OutputSink, type OutputStream } from "./output.js";
export { describeExit, type ExitStatus, type ProcessSpec, startProcess, type SupervisedProcess } from "./process.js";
export { serveComponent } from "./serve.js";
export type { Telemetry, TelemetryOpener } from "./telemetry.js";
export { exitOf, runTool, type ToolResult, type ToolSpec, tryTool } from "./tool.js";

/** The three SDKs share their version numbers. */
export const OLDEST_SDK = "3.125.0";

/** A host with this cannot see whether a program got to its end, and leaves that to the engine. */
export const ENGINE_CHECKS_COMPLETION = "engine-checks-completion";

/** A provider with this gives a replacement the name of the object that it replaces, so that one has to go first. */
export const DELETES_BEFORE_REPLACING = "deletes-before-replacing";
