import type { CompileSettings } from "../typescript/settings.js";

/** The host sends the plan through this pipe, and the program answers with how it ended. */
export const HOST_DESCRIPTOR = 3;
export const COMPLETE = "complete";

/** Holds `Places`, so that the launcher can load the SDK while the plan is being made. */
export const PLACES_VARIABLE = "PURLIN_LAUNCHER_PLACES";

export interface Places {
  /** The folder of the program's SDK. */
  readonly sdk: string;
  /** Pulumi's home folder, for the cache of modules. */
  readonly home: string;
}

export interface LaunchPlan {
  readonly dropsDebugMessages: boolean;
  readonly typescript: CompileSettings | undefined;
  /** Only when it is too large for the environment. */
  readonly config?: { readonly values: Readonly<Record<string, string>>; readonly secretKeys: readonly string[] };
}
