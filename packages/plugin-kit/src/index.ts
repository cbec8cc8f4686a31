export {
  type Component,
  type ComponentContext,
  type ComponentInstance,
  PROTOCOL_VERSION,
  servicesWithHandshake,
} from "./component.js";
export {
  type Environment,
  fitsInEnvironment,
  isEnabled,
  positiveNumber,
  processEnvironment,
  pulumiHome,
} from "./environment.js";
export { findExecutable, isExecutable } from "./executable.js";
export { type MaskedStream, Masker, urlPasswordsIn } from "./mask.js";
export { lineSplitter, type OutputSink, type OutputStream } from "./output.js";
export { isInside } from "./paths.js";
export { describeExit, type ExitStatus, type ProcessSpec, startProcess, type SupervisedProcess } from "./process.js";
export { serveComponent } from "./serve.js";
export type { Telemetry, TelemetryOpener } from "./telemetry.js";
export { exitOf, runTool, type ToolResult, type ToolSpec, tryTool } from "./tool.js";

/** The oldest Pulumi SDK that is supported. Those for Node, Python and Go share their version numbers. */
export const OLDEST_SDK = "3.125.0";

/** The capability of a language host that cannot tell whether a program finished, and leaves that to the engine. */
export const ENGINE_CHECKS_COMPLETION = "engine-checks-completion";

/** The capability of a provider whose replacements reuse the old object's name, so the old one is deleted first. */
export const DELETES_BEFORE_REPLACING = "deletes-before-replacing";
