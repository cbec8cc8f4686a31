import type { EngineEvent, PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import type { DeployOutcome, Interruption, Phase } from "../deploy/options.js";
import type { Drift } from "../drift.js";
import type { Stack } from "../stack.js";

/** Chooses among the projects at or below the workspace's folder. */
export interface Selection extends Omit<OptionsOf<"graph">, "runProgram"> {
  /** The name of each project's stack. The default is PULUMI_STACK. */
  readonly stack?: string | undefined;
}

export interface StackResult extends Pick<DeployOutcome, "resourceChanges"> {
  /** `project/stack`. */
  readonly name: string;
  readonly directory: string;
  /** Undefined if it could not be opened. */
  readonly stack: Stack | undefined;
  /** `deferred`: it cannot be previewed before the stacks that it depends on are updated. */
  readonly result: "succeeded" | "failed" | "skipped" | "deferred" | "cancelled";
  readonly error?: PurlinError | undefined;
  /** Why it is skipped or deferred, as a clause. */
  readonly because?: string | undefined;
  /** What its steps do to other stacks. */
  readonly warnings: readonly string[];
  /** Only from `detectDriftAll`. */
  readonly drift?: readonly Drift[] | undefined;
}

/** The failure of a stack is in its result, and is not thrown. */
export interface SetOutcome {
  /** In the order in which they have ended. */
  readonly stacks: readonly StackResult[];
  /** The plan, if `generatePlan` was set and no preview has failed. */
  readonly planJson: string;
}

export interface SetRunOptions extends Selection, Interruption {
  readonly onEvent?: ((event: EngineEvent, phase: Phase, stack: string) => void) | undefined;
  readonly onResult?: ((result: StackResult, phase: Phase) => void) | undefined;
  /** Previews all stacks first, and goes on only if this returns. A stack whose preview has failed is then left out. */
  readonly confirm?: ((preview: SetOutcome) => Promise<void>) | undefined;
}

/** These name one stack's resources, files or process. */
export type OfOneStack =
  | "targets"
  | "targetDependents"
  | "targetReplaces"
  | "excludes"
  | "excludeDependents"
  | "overrideEnvs"
  | "client"
  | "attachDebugger";

export type SetOptions<Name extends "up" | "preview" | "destroy" | "refresh" | "drift"> = Omit<
  OptionsOf<Name>,
  OfOneStack
> &
  SetRunOptions;
