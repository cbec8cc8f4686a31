// Reads and writes a run's row. Whatever changes a run locks its stack first.
import type { GitSource, RunDecision, RunJob, RunOptions, RunState, RunStep } from "@purlin/model";
import { isId, type Queries } from "../database/database.js";
import type { RunQueueRow, RunRow } from "../database/run-tables.js";
import type { StackRow, UpdateRow } from "../database/tables.js";
import { fullName } from "../names.js";
import { notFound } from "../refusal.js";
import type { Locked } from "../stacks/locking.js";

export interface JobRecord extends RunJob {
  status: RunJob["status"];
  lastUpdated: string;
  readonly steps: { -readonly [Field in keyof RunStep]: RunStep[Field] }[];
}

/** What the server knows of the job that a runner has, or had last. */
export interface Hold {
  readonly runner: string;
  readonly leaseSeconds: number;
  attempt?: string;
  sealedStackToken?: string;
  /** That of the latest report. */
  sequence: number;
  /** The update that keeps the events of the job's preview. */
  previewId?: string;
  /** Whether the log has the header at which Pulumi turns to the update's events. */
  hasUpdateHeader?: boolean;
  /** Whether the runner ended the job, and not the server. */
  isFinished?: boolean;
}

/** The part of a run that no query looks at. It has no secret in plain. */
export interface RunDetails {
  readonly requestedBy: string;
  /** Those of the stored settings that it was queued with. */
  readonly authors: readonly string[];
  readonly initiator: string;
  readonly poolName: string;
  readonly source: Omit<GitSource<never>, "gitAuth">;
  readonly options: RunOptions;
  readonly image?: string | undefined;
  readonly jobs: JobRecord[];
  hold?: Hold;
  /** How often its present job was taken and not started. */
  missedStarts: number;
  logRows: number;
  logCharacters: number;
  commit?: string | undefined;
  reason?: string | undefined;
  resourceChanges?: Readonly<Record<string, number>> | undefined;
  decision?: RunDecision;
  /** Why the runner is asked to stop, at its next report. */
  cancelReason?: string;
  /** The run that was queued to undo the drift that this one found. */
  remediationId?: string;
}

export type RunRecord = Omit<RunRow, "details"> & { readonly details: RunDetails };

export const OPEN_STATES: readonly RunState[] = ["queued", "taken", "running", "awaiting-approval"];

export function toRecord(row: RunRow): RunRecord {
  return { ...row, details: JSON.parse(row.details) as RunDetails };
}

export function isOpen({ state }: Pick<RunRow, "state">): boolean {
  return OPEN_STATES.includes(state);
}

export function timeOf(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

/** The path of the run's page in the console. */
export function pathOfRun(stack: StackRow, { version }: RunRecord): string {
  return `/${fullName(stack)}/deployments/${version}`;
}

export async function findRun({ db }: Queries, stack: StackRow, id: string): Promise<RunRecord> {
  const query = db.selectFrom("runs").selectAll().where("id", "=", id).where("stack_id", "=", stack.id);
  const row = isId(id) && (await query.executeTakeFirst());
  if (!row) throw notFound("run");
  return toRecord(row);
}

export async function findRunVersion({ db }: Queries, stack: StackRow, version: string): Promise<RunRecord> {
  const query = db.selectFrom("runs").selectAll().where("stack_id", "=", stack.id);
  const row = /^\d{1,9}$/.test(version) && (await query.where("version", "=", Number(version)).executeTakeFirst());
  if (!row) throw notFound("run");
  return toRecord(row);
}

/** Oldest first. */
export async function runsIn({ db, stack }: Locked, states: readonly RunState[]): Promise<RunRecord[]> {
  const query = db.selectFrom("runs").selectAll().where("state", "in", states).where("stack_id", "=", stack.id);
  return (await query.orderBy("version").execute()).map(toRecord);
}

export async function latestRunVersion({ db }: Queries, stackId: string): Promise<number> {
  const query = db.selectFrom("runs").select("version").where("stack_id", "=", stackId);
  return (await query.orderBy("version", "desc").limit(1).executeTakeFirst())?.version ?? 0;
}

/** Writes the changes, and the run's details as they are now. */
export async function saveRun(
  { db, now }: Locked,
  run: RunRecord,
  changes: Partial<Omit<RunRow, "details">> = {},
): Promise<void> {
  Object.assign(run, changes, { modified: now });
  const row = { ...changes, modified: now, details: JSON.stringify(run.details) };
  await db.updateTable("runs").set(row).where("id", "=", run.id).execute();
}

/** The updates and previews of the job that is running, oldest first. */
export function updatesOfJob({ db }: Queries, run: RunRecord): Promise<UpdateRow[]> {
  const linked = db.selectFrom("run_updates").innerJoin("updates", "updates.id", "update_id").selectAll("updates");
  return linked.where("run_id", "=", run.id).where("outcome", "is", null).orderBy("updates.id").execute();
}

function emptyQueue({ id }: StackRow): RunQueueRow {
  return {
    stack_id: id,
    sealed_settings: null,
    settings_authors: "[]",
    approver_role: null,
    is_paused: 0,
    has_drift: 0,
    drift_checked: null,
  };
}

export async function queueOf({ db }: Queries, stack: StackRow): Promise<RunQueueRow> {
  const row = await db.selectFrom("run_queues").selectAll().where("stack_id", "=", stack.id).executeTakeFirst();
  return row ?? emptyQueue(stack);
}

export async function changeQueue({ db, stack }: Locked, changes: Partial<RunQueueRow>): Promise<void> {
  await db
    .insertInto("run_queues")
    .values({ ...emptyQueue(stack), ...changes })
    .onConflict((clash) => clash.column("stack_id").doUpdateSet(changes))
    .execute();
}
