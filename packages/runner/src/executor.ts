import type { TakenJob } from "@purlin/model";

/** A place where jobs are done. */
export interface Executor {
  /** Sees a job to its end, and returns its outcome in words. `cancel` stops it as a user's cancellation does. */
  execute(job: TakenJob, cancel: AbortSignal): Promise<string>;
}
