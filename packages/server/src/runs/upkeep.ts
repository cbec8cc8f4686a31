// What the server does for runs unasked. Every instance looks for due work, and the stack's lock lets one of them do it.
import { recordOnStack } from "../access/audit.js";
import type { Loop } from "../background.js";
import type { Instance } from "../instance.js";
import { dropStack } from "../stacks/life-cycle.js";
import { type Locked, lockStack } from "../stacks/locking.js";
import { refuseIfApprovalIsRequired } from "../stacks/run-rules.js";
import { endRun, SERVER } from "./ending.js";
import { APPROVAL_DAYS } from "./finishing.js";
import { reasonOf } from "./jobs.js";
import { note } from "./logs.js";
import { findRun, OPEN_STATES, type RunRecord, runsIn, saveRun, updatesOfJob } from "./rows.js";
import { fireSchedule } from "./schedules.js";
import { sealerOf } from "./sealing.js";
import { ignoreRemoved } from "./taking.js";

const MAX_MISSED_STARTS = 3;
const ITEMS_IN_A_ROUND = 200;

export const RUN_LOOP: Loop = {
  name: "runs",
  intervalMs: 1000,
  run: (instance, { signal }) => keepUp(instance, signal),
};

/** One round. Trouble with one stack does not keep the others waiting. */
export async function keepUp(instance: Instance, signal?: AbortSignal): Promise<void> {
  const { database } = instance;
  const { db, engine } = database;
  const runs = db.selectFrom("runs").select(["id", "stack_id"]).limit(ITEMS_IN_A_ROUND);
  const schedules = db
    .selectFrom("schedules")
    .select(["id", "stack_id"])
    .where("is_paused", "=", 0)
    .limit(ITEMS_IN_A_ROUND);
  const kinds = [
    { query: runs.where("due", "<=", engine.now).orderBy("due"), act: actOnDueRun },
    {
      query: runs
        .where("state", "in", ["queued", "awaiting-approval"])
        .where("pool_id", "not in", db.selectFrom("runner_pools").select("id")),
      act: failWithoutPool,
    },
    {
      query: schedules.where("next_time", "<=", engine.now).orderBy("next_time"),
      act: async (locked: Locked, id: string) => fireSchedule(locked, await sealerOf(instance, locked.stack), id),
    },
  ];
  const errors: unknown[] = [];
  for (const { query, act } of kinds) {
    for (const { id, stack_id: stackId } of await query.execute()) {
      if (signal?.aborted) return;
      await database
        .write(async (queries) => act(await lockStack(queries, stackId), id))
        .catch(ignoreRemoved)
        .catch((error: unknown) => errors.push(error));
    }
  }
  if (errors.length > 0) throw errors[0];
}

async function failWithoutPool(locked: Locked, id: string): Promise<void> {
  const run = await findRun(locked, locked.stack, id);
  if (run.state === "queued" || run.state === "awaiting-approval")
    await endRun(locked, run, "failed", `the runner pool ${run.details.poolName} has been removed`);
}

async function actOnDueRun(locked: Locked, id: string): Promise<void> {
  const run = await findRun(locked, locked.stack, id);
  if (run.due === null || run.due > locked.now) return;
  if (run.state === "taken") return queueAgain(locked, run);
  if (run.state === "running") return giveUp(locked, run);
  if (run.state === "awaiting-approval")
    return endRun(locked, run, "failed", `nobody approved the run within ${APPROVAL_DAYS} days`);
  return removeDestroyed(locked, run);
}

/** A job that was never started has had no secret and has done nothing, so another runner can take it. */
async function queueAgain(locked: Locked, run: RunRecord): Promise<void> {
  const { details } = run;
  const problem = `the runner ${details.hold?.runner} took the job and did not start it`;
  if (++details.missedStarts > MAX_MISSED_STARTS) return endRun(locked, run, "failed", problem);
  await note(locked, run, `Queued again: ${problem}.`);
  await saveRun(locked, run, { state: "queued", job_hash: null, due: null });
}

/** A job that was started is never tried again, since it may have changed anything. */
async function giveUp(locked: Locked, run: RunRecord): Promise<void> {
  const { now } = locked;
  const { hold } = run.details;
  const update = (await updatesOfJob(locked, run)).findLast(({ kind }) => kind !== "preview");
  // The CLI may have outlived its runner. Taking the stack from it would lose the results of the steps under way.
  if (update?.status === "running" && update.lease_expires > now)
    return saveRun(locked, run, { due: Math.min(update.lease_expires, now + (hold?.leaseSeconds ?? 0) * 1000) });
  const state = update?.status === "succeeded" ? "had succeeded" : "is recorded as far as it got";
  const consequence = update?.version ? ` Update ${update.version} ${state}.` : " It had changed nothing in the state.";
  await endRun(
    locked,
    run,
    "failed",
    `the runner ${hold?.runner} has not reported for ${hold?.leaseSeconds} seconds.${consequence}`,
  );
}

/** Carries out `deleteAfterDestroy`, unless somebody has a use for the stack again. */
async function removeDestroyed(locked: Locked, run: RunRecord): Promise<void> {
  const { stack } = locked;
  const reason = await tryToRemove(locked, run).catch(reasonOf);
  if (reason === undefined) return;
  await note(locked, run, `The stack is not removed: ${reason}`);
  await saveRun(locked, run, { due: null });
  await recordOnStack(locked, SERVER, "stack.keep", stack, { run: run.version, reason });
}

async function tryToRemove(locked: Locked, run: RunRecord): Promise<string | undefined> {
  if (locked.stack.version !== run.planned_version) return "it has been updated since.";
  const others = await runsIn(locked, OPEN_STATES);
  const wanted = others.find(
    ({ operation, state }) => operation === "update" || state === "taken" || state === "running",
  );
  if (wanted?.operation === "update") return `run ${wanted.version} is to update it.`;
  // A preview that is under way only delays the removal.
  if (wanted) await saveRun(locked, run, { due: locked.now + RUN_LOOP.intervalMs });
  else {
    if (run.phase !== "apply") await refuseIfApprovalIsRequired(locked, locked.stack);
    await dropStack(locked, { name: run.details.requestedBy, address: "" }, false);
  }
  return undefined;
}
