import type { TypeScriptPlan } from "../typescript/plan.js";

/** The host sends the plan through this pipe, and the program answers with how it ended. */
export const HOST_DESCRIPTOR = 3;
/** On these the host compiles files that are loaded late: for the main thread, and for Node's loader thread. */
export const COMPILER_DESCRIPTORS = { main: 4, loader: 5 } as const;
export const COMPLETE = "complete";

/** Holds `Startup` or `PluginStartup` as JSON. */
export const STARTUP_VARIABLE = "PURLIN_LAUNCHER_STARTUP";

/** What the launcher needs in order to load the SDK while the host is still checking the program's types. */
export interface Startup {
  /** The folder of the program's SDK. */
  readonly sdk: string;
  readonly patchesForSpeed: boolean;
  readonly hasNativeCompiler: boolean;
  /** The folder for Node's compile cache, if there is one that only its owner can write to. */
  readonly compileCache: string | undefined;
}

export interface PluginStartup extends TypeScriptPlan {
  readonly sdk: string;
}

/** What the launcher needs in order to run the program. */
export interface LaunchPlan extends TypeScriptPlan {
  /** Only for a launcher that was started before these were known. */
  readonly late?: { readonly args: readonly string[]; readonly env: Readonly<Record<string, string>> } | undefined;
  readonly dropsDebugMessages: boolean;
  /** Only in a preview of several stacks: the error for a program that waits for an unknown output. */
  readonly outputNeeded?: string | undefined;
  /** Only when it is too large for the environment. */
  readonly config?: { readonly values: Readonly<Record<string, string>>; readonly secretKeys: readonly string[] };
}
