import type { CompileSettings } from "../typescript/settings.js";

/** The host sends the plan through this pipe, and the program answers with how it ended. */
export const HOST_DESCRIPTOR = 3;
export const COMPLETE = "complete";

export interface LaunchPlan {
  /** The folder of the program's SDK. */
  readonly sdk: string;
  /** Pulumi's home folder, for the cache of modules. */
  readonly home: string;
  readonly dropsDebugMessages: boolean;
  readonly typescript: CompileSettings | undefined;
  /** Only when it is too large for the environment. */
  readonly config?: { readonly values: Readonly<Record<string, string>>; readonly secretKeys: readonly string[] };
}
