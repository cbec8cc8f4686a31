import type { TypeScriptPlan } from "../typescript/plan.js";

/** The host sends the plan through this pipe, and the program answers with how it ended. */
export const HOST_DESCRIPTOR = 3;
export const COMPLETE = "complete";

/** Holds `Startup` or `PluginStartup` as JSON. */
export const STARTUP_VARIABLE = "PURLIN_LAUNCHER_STARTUP";

/** What the launcher needs in order to load the SDK while the host is still checking the program's types. */
export interface Startup {
  /** The folder of the program's SDK. */
  readonly sdk: string;
  readonly patchesForSpeed: boolean;
  readonly hasNativeCompiler: boolean;
  /** The folder for Node's compile cache. */
  readonly compileCache: string;
}

export interface PluginStartup extends TypeScriptPlan {
  readonly sdk: string;
}

/** What the launcher needs in order to run the program. */
export interface LaunchPlan extends TypeScriptPlan {
  readonly dropsDebugMessages: boolean;
  /** Only in a preview of several stacks: the error for a program that waits for an unknown output. */
  readonly outputNeeded?: string | undefined;
  /** Only when it is too large for the environment. */
  readonly config?: { readonly values: Readonly<Record<string, string>>; readonly secretKeys: readonly string[] };
}
