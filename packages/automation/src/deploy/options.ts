import type { EngineEvent, StepOp } from "@purlin/model";
import type { InlineProgram } from "../inline/sdk.js";
import type { OptionsOf } from "@purlin/spec";

export interface DeployOutcome {
  readonly resourceChanges: Readonly<Partial<Record<StepOp, number>>>;
  /** The plan, if `generatePlan` was set. */
  readonly planJson: string;
}

export interface Interruption {
  /** Starts no further step, and waits for those in flight. */
  readonly signal?: AbortSignal | undefined;
  /** Gives up the steps in flight, which stay on record as pending. */
  readonly abandonSignal?: AbortSignal | undefined;
}

export type Phase = "preview" | "update";

/** What every operation of the engine takes. */
export interface RunOptions extends Interruption {
  readonly onEvent?: ((event: EngineEvent, phase: Phase) => void) | undefined;
  /** Returns a promise while whatever shows the messages is behind. Until it resolves, the program and plugins wait to log. */
  readonly whenReady?: (() => Promise<void> | undefined) | undefined;
  /** Runs a preview first, under the lock, and goes on only if this returns. */
  readonly confirm?: ((preview: DeployOutcome) => Promise<void>) | undefined;
  /** Runs in this process, instead of the project's program. */
  readonly program?: InlineProgram | undefined;
}

export interface PreviewOptions extends OptionsOf<"preview">, RunOptions {
  readonly generatePlan?: boolean | undefined;
}

export interface UpOptions extends OptionsOf<"up">, RunOptions {
  /** A plan from a preview. A step that is not in it is refused. */
  readonly planJson?: string | undefined;
}

export type DestroyOptions = OptionsOf<"destroy"> & RunOptions;
export type RefreshOptions = OptionsOf<"refresh"> & RunOptions;
export type ImportOptions = OptionsOf<"import"> & RunOptions;
export type AnyOptions = PreviewOptions & UpOptions & DestroyOptions & RefreshOptions & ImportOptions;
