// Hands the next run to a runner. A stack has one job at a time, in the order of its queue.
import { randomBytes } from "node:crypto";
import type { TakenJob } from "@purlin/model";
import { sql } from "kysely";
import { hashOf } from "../access/tokens.js";
import type { Database, Queries } from "../database/database.js";
import { fullName } from "../names.js";
import { Refusal } from "../refusal.js";
import { type Locked, lockStack } from "../stacks/locking.js";
import { findRun, saveRun } from "./rows.js";

export interface Taker {
  readonly runner: string;
  readonly leaseSeconds: number;
}

/** Runners that ask at the same moment see the same runs, so each tries several. */
const CANDIDATES = 20;

/**
 * The pool's runs that may start now, oldest first. While a run awaits approval, those that would make its plan stale
 * are held back, and those that only preview pass them.
 */
async function findReady(
  { db, engine }: Queries,
  poolId: string,
  id?: string,
): Promise<{ id: string; stack_id: string }[]> {
  const previews = sql`('preview', 'detect-drift')`;
  const awaitsApproval = sql`exists (
    select 1 from runs as other where other.state = 'awaiting-approval' and other.stack_id = run.stack_id)`;
  const { rows } = await sql<{ id: string; stack_id: string }>`
    select run.id, run.stack_id
    from runs as run join stacks on stacks.id = run.stack_id
    where run.state = 'queued' and run.pool_id = ${poolId} ${id === undefined ? sql`` : sql`and run.id = ${id}`}
      and (run.operation in ${previews} or not ${awaitsApproval})
      and not exists (
        select 1 from runs as other where other.state in ('taken', 'running') and other.stack_id = run.stack_id)
      and not exists (
        select 1 from runs as earlier
        where earlier.state = 'queued' and earlier.stack_id = run.stack_id and earlier.version < run.version
          and (earlier.operation in ${previews} or not ${awaitsApproval}))
      and not exists (select 1 from updates where updates.id = stacks.active_update and lease_expires > ${engine.now})
      and not exists (select 1 from run_queues where run_queues.stack_id = run.stack_id and is_paused = 1)
      and stacks.organization not in (select organization from paused_organizations)
    order by run.id
    limit ${sql.lit(CANDIDATES)}`.execute(db);
  return rows;
}

export async function takeJob(database: Database, poolId: string, taker: Taker): Promise<TakenJob | undefined> {
  for (const { id, stack_id: stackId } of await findReady(database, poolId)) {
    const job = await database
      .write(async (queries) => {
        const locked = await lockStack(queries, stackId);
        return (await findReady(locked, poolId, id)).length > 0 ? hold(locked, id, taker) : undefined;
      })
      .catch(ignoreRemoved);
    if (job) return job;
  }
  return undefined;
}

/** Between finding a run or a schedule and locking its stack, somebody may remove either. */
export function ignoreRemoved(error: unknown): undefined {
  if (error instanceof Refusal && error.status === 404) return undefined;
  throw error;
}

async function hold(locked: Locked, id: string, { runner, leaseSeconds }: Taker): Promise<TakenJob> {
  const run = await findRun(locked, locked.stack, id);
  const jobToken = `prl-job-${randomBytes(32).toString("hex")}`;
  run.details.hold = { runner, leaseSeconds, sequence: 0 };
  await saveRun(locked, run, { state: "taken", job_hash: hashOf(jobToken), due: locked.now + leaseSeconds * 1000 });
  const { version, details } = run;
  return { runId: id, version, stack: fullName(locked.stack), jobToken, leaseSeconds, image: details.image };
}
