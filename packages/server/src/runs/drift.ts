// A drift run is a run that detects drift, together with the run that remediates what it found.
import type { DriftRun, DriftStatus, DriftUpdate } from "@purlin/model";
import { sql } from "kysely";
import type { Queries } from "../database/database.js";
import type { StackRow } from "../database/tables.js";
import { notFound } from "../refusal.js";
import { hasFoundDrift, STATUSES } from "./announce.js";
import { isOpen, OPEN_STATES, type RunRecord, timeOf, toRecord } from "./rows.js";
import { type Page, updatesOfRun } from "./views.js";

/** What a list of stacks shows of each one's runs. */
export interface RunOverview {
  readonly hasDrift: boolean;
  /** In Unix milliseconds. */
  readonly driftChecked?: number | undefined;
  readonly queued: number;
  readonly running: number;
  /** The version of the run that awaits approval. */
  readonly awaitingApproval?: number | undefined;
}

const NO_RUNS: RunOverview = { hasDrift: false, queued: 0, running: 0 };

/** By stack ID. It leaves out a stack that has no open run and was never checked for drift. */
export async function runOverviews({ db }: Queries, stackIds: readonly string[]): Promise<Map<string, RunOverview>> {
  const overviews = new Map<string, RunOverview>();
  if (stackIds.length === 0) return overviews;
  // A refresh accepts the drift into the state, whoever ran it.
  const hasDrift = sql<number>`case when has_drift = 1 and not exists (
    select 1 from updates
    where updates.stack_id = run_queues.stack_id and kind = 'refresh' and status = 'succeeded' and ended > drift_checked
  ) then 1 else 0 end`;
  const queues = db.selectFrom("run_queues").select(["stack_id", "drift_checked", hasDrift.as("drift")]);
  for (const { stack_id: id, drift, drift_checked: checked } of await queues
    .where("stack_id", "in", stackIds)
    .execute())
    if (checked !== null) overviews.set(id, { ...NO_RUNS, hasDrift: drift === 1, driftChecked: checked });
  const open = db.selectFrom("runs").select(["stack_id", "state", "version"]).where("state", "in", OPEN_STATES);
  for (const { stack_id: id, state, version } of await open.where("stack_id", "in", stackIds).execute()) {
    const before = overviews.get(id) ?? NO_RUNS;
    const count = state === "queued" ? state : "running";
    overviews.set(id, {
      ...before,
      ...(state === "awaiting-approval" ? { awaitingApproval: version } : { [count]: before[count] + 1 }),
    });
  }
  return overviews;
}

export async function driftStatus(queries: Queries, stack: StackRow): Promise<DriftStatus> {
  const {
    driftRuns: [latest],
  } = await listDriftRuns(queries, stack, { page: 1, pageSize: 1 });
  return {
    driftDetected: (await runOverviews(queries, [stack.id])).get(stack.id)?.hasDrift ?? false,
    latestDriftRun: latest?.id ?? "",
    runInProgress: latest !== undefined && ["not-started", "accepted", "running"].includes(latest.status),
  };
}

export async function listDriftRuns(
  queries: Queries,
  stack: StackRow,
  { page, pageSize }: Page,
): Promise<{ driftRuns: DriftRun[]; itemsPerPage: number; total: number }> {
  const { db } = queries;
  const runs = db.selectFrom("runs").where("stack_id", "=", stack.id).where("operation", "=", "detect-drift");
  const { total } = await runs.select(db.fn.countAll().as("total")).executeTakeFirstOrThrow();
  const rows = await runs
    .selectAll()
    .orderBy("version", "desc")
    .limit(pageSize)
    .offset((page - 1) * pageSize)
    .execute();
  const driftRuns: DriftRun[] = [];
  for (const row of rows) driftRuns.push(await describeDriftRun(queries, stack, toRecord(row)));
  return { driftRuns, itemsPerPage: pageSize, total: Number(total) };
}

export async function describeDriftRun(queries: Queries, stack: StackRow, run: RunRecord): Promise<DriftRun> {
  if (run.operation !== "detect-drift") throw notFound("drift run");
  const { remediationId } = run.details;
  const remediations = queries.db.selectFrom("runs").selectAll().where("stack_id", "=", stack.id);
  const row =
    remediationId === undefined ? undefined : await remediations.where("id", "=", remediationId).executeTakeFirst();
  const remediation = row && toRecord(row);
  return {
    id: run.id,
    created: timeOf(run.created),
    status: remediation && isOpen(remediation) ? "running" : STATUSES[(remediation ?? run).state],
    driftDetected: hasFoundDrift(run),
    deploymentId: run.id,
    deploymentVersion: run.version,
    detectUpdate: await describePart(queries, run),
    remediateUpdate: remediation && (await describePart(queries, remediation)),
  };
}

async function describePart(queries: Queries, run: RunRecord): Promise<DriftUpdate> {
  const [update] = await updatesOfRun(queries, run);
  const { resourceChanges } = run.details;
  return { updateId: update?.id ?? "", status: STATUSES[run.state], modified: timeOf(run.modified), resourceChanges };
}
