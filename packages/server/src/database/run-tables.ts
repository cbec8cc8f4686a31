// The tables of managed runs. A `sealed` column is encrypted by the stack's key. Times are by the database's clock.
import type { RunOperation, RunState, StartedJob } from "@purlin/model";

/** What a stack has once for all its runs. */
export interface RunQueueRow {
  stack_id: string;
  sealed_settings: string | null;
  /** JSON: everybody who has changed the settings since the stack had none, each from `requesterOf`. */
  settings_authors: string;
  /** Null unless the stack requires approval. */
  approver_role: "write" | "admin" | null;
  is_paused: number;
  /** What the latest drift detection found, and when. */
  has_drift: number;
  drift_checked: number | null;
}

export interface RunRow {
  id: string;
  stack_id: string;
  version: number;
  operation: RunOperation;
  state: RunState;
  /** That of its present or next job. */
  phase: StartedJob["phase"];
  /** The pool may have been removed since. */
  pool_id: string;
  /** From `requesterOf`. */
  requester: string;
  /** Identifies the request or the schedule that made it. */
  origin: string | null;
  created: number;
  modified: number;
  /** When the server acts unasked: a job's lease runs out, an approval is too late, or the stack is to be removed. */
  due: number | null;
  /** The hash of the latest job's token. */
  job_hash: string | null;
  /** The ID of the stack token of the job that is running. */
  token_id: string | null;
  /** The stack's version when it was planned. */
  planned_version: number | null;
  /** The stored settings and the request's, as they were when it was queued. */
  sealed_settings: string;
  /** JSON. */
  details: string;
}

export interface RunLogRow {
  run_id: string;
  position: number;
  job: number;
  /** -1 before the job's first step. */
  step: number;
  time: number;
  /** JSON: `{header}` or `{text}`. */
  entry: string;
}

export interface RunUpdateRow {
  update_id: string;
  run_id: string;
  /** JSON: how the job that made the update has ended. Null until then. */
  outcome: string | null;
}

export interface RunnerPoolRow {
  id: string;
  organization: string;
  name: string;
  /** JSON. */
  description: string;
  token_hash: string;
  is_default: number;
  created: number;
  last_seen: number;
}

export interface ScheduleRow {
  id: string;
  stack_id: string;
  type: "raw" | "drift" | "ttl";
  /** One of these two is set. */
  cron: string | null;
  once: number | null;
  next_time: number | null;
  last_time: number | null;
  is_paused: number;
  requester: string;
  sealed_request: string;
  created: number;
  modified: number;
  /** JSON: its latest executions. */
  history: string;
}

export interface RunTables {
  runner_pools: RunnerPoolRow;
  paused_organizations: { organization: string };
  run_queues: RunQueueRow;
  runs: RunRow;
  run_plans: { run_id: string; sealed_plan: string };
  run_logs: RunLogRow;
  run_updates: RunUpdateRow;
  schedules: ScheduleRow;
}

export const RUN_KEYS: { readonly [Name in keyof RunTables]: readonly (keyof RunTables[Name] & string)[] } = {
  runner_pools: ["id"],
  paused_organizations: ["organization"],
  run_queues: ["stack_id"],
  runs: ["id"],
  run_plans: ["run_id"],
  run_logs: ["run_id", "position"],
  run_updates: ["update_id"],
  schedules: ["id"],
};
