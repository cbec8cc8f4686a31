import type { PathAliases } from "./paths.js";
import type { CompileSettings } from "./settings.js";

/** How TypeScript is loaded. With neither field, that is left to the runtime or to a loader of the user's. */
export interface TypeScriptPlan {
  /** From our compilation. */
  readonly typescript?: CompileSettings;
  /** By ts-node, which the SDK sets up. */
  readonly tsNode?: { readonly tsconfig: string | undefined; readonly aliases: PathAliases | undefined };
}
