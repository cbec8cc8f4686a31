// Ends jobs and runs, for whatever reason.
import type { RunState } from "@purlin/model";
import { type Actor, recordOnStack } from "../access/audit.js";
import { revokeStackToken } from "../access/stack-tokens.js";
import { conflict } from "../refusal.js";
import type { JobOutcome } from "../stacks/run-events.js";
import { changeUpdate, type Locked, settle } from "../stacks/locking.js";
import { announce } from "./announce.js";
import { note } from "./logs.js";
import { findRun, isOpen, type RunRecord, saveRun, timeOf, updatesOfJob } from "./rows.js";

type EndState = Exclude<RunState, "queued" | "taken" | "running" | "awaiting-approval">;

/** The server, when it acts by itself or on a runner's word. No user can have this name. */
export const SERVER: Actor = { name: "(server)", address: "" };

/** Ends the updates that the job has left open, with their journals published, and revokes its stack token. */
export async function endJob(locked: Locked, run: RunRecord, outcome: JobOutcome): Promise<void> {
  const { db, now } = locked;
  const job = run.details.jobs.at(-1);
  if (run.state !== "running" || !job) return;
  const status = outcome.status === "succeeded" ? "succeeded" : "failed";
  for (const part of [job, ...job.steps])
    if (part.status === "running") Object.assign(part, { status, lastUpdated: timeOf(now) });
  for (const update of await updatesOfJob(locked, run)) {
    if (update.ended !== null) continue;
    // The preview's lease is only the job's, which the runner may have overstayed.
    if (update.kind === "preview") await changeUpdate(locked, update, { lease_expires: now });
    await settle(locked, update, outcome.status);
  }
  const links = db.updateTable("run_updates").where("run_id", "=", run.id).where("outcome", "is", null);
  await links.set({ outcome: JSON.stringify(outcome) }).execute();
  if (run.token_id) await revokeStackToken(locked, run.token_id);
  delete run.details.hold?.sealedStackToken;
}

export async function endRun(
  locked: Locked,
  run: RunRecord,
  state: EndState,
  reason?: string,
  actor: Actor = SERVER,
): Promise<void> {
  const status = state === "succeeded" || state === "cancelled" ? state : "failed";
  await endJob(locked, run, { status, reason });
  if (reason) await note(locked, run, `${state === "skipped" ? "" : "error: "}${reason}`);
  run.details.reason = reason;
  await locked.db.deleteFrom("run_plans").where("run_id", "=", run.id).execute();
  // A run that has ended needs its secrets no more.
  await saveRun(locked, run, { state, due: null, token_id: null, sealed_settings: "" });
  await recordOnStack(locked, actor, "run.end", locked.stack, { run: run.version, state, reason: reason ?? null });
  if (state !== "skipped") await announce(locked, run, state === "succeeded" ? state : "failed");
}

/** A job that is running is asked to stop. With `force` it loses the stack at once. */
export async function cancelRun(locked: Locked, actor: Actor, id: string, force: boolean): Promise<void> {
  const run = await findRun(locked, locked.stack, id);
  if (run.state === "cancelled" || (run.details.cancelReason && isOpen(run) && !force)) return;
  if (!isOpen(run)) throw conflict("this run has ended");
  const reason = `${actor.name} cancelled the run`;
  await recordOnStack(locked, actor, "run.cancel", locked.stack, { run: run.version, force });
  if (force || run.state !== "running") return endRun(locked, run, "cancelled", reason, actor);
  run.details.cancelReason = reason;
  await note(locked, run, `${actor.name} is cancelling the run. The steps under way will end first.`);
  await saveRun(locked, run);
}
