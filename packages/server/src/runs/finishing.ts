// Acts on a job's result: ends the run, or has it await approval, and queues what follows from it.
import type { JobResult } from "@purlin/model";
import { recordOnStack } from "../access/audit.js";
import { badRequest, conflict } from "../refusal.js";
import { announce, hasFoundDrift } from "./announce.js";
import { endJob, endRun, SERVER } from "./ending.js";
import { demandHeld, type Job, maskOfRun, reasonOf } from "./jobs.js";
import { note } from "./logs.js";
import { prepareRun, queueRun } from "./queueing.js";
import { markUpdate, recordCommit } from "./reports.js";
import { changeQueue, runsIn, saveRun, updatesOfJob } from "./rows.js";
import type { Settings } from "./settings.js";

export const APPROVAL_DAYS = 7;
/** Whoever follows a run has this long to read its end, before it goes with its stack. */
const REMOVAL_DELAY_MS = 15_000;
const MAX_REASON_CHARACTERS = 2000;

export async function finishJob(job: Job, result: JobResult): Promise<void> {
  const { run, hold } = job;
  const { details } = run;
  if (hold.isFinished) return;
  demandHeld(run);
  if (result.status === "succeeded" && run.state !== "running") throw conflict("this job has not been started");
  hold.isFinished = true;
  recordCommit(job, result.commit);
  await markUpdate(job);
  const update = (await updatesOfJob(job, run)).findLast(
    ({ kind, status }) => kind !== "preview" && status !== "abandoned",
  );
  details.resourceChanges = update
    ? (JSON.parse(update.changes) as Record<string, number>)
    : (result.resourceChanges ?? details.resourceChanges);

  // An update that was complete before the cancellation reached it has succeeded all the same.
  if (details.cancelReason && (result.status !== "succeeded" || run.phase === "plan"))
    return endRun(job, run, "cancelled", details.cancelReason);
  if (result.status !== "succeeded") {
    const reason = maskOfRun(run, job.sealer)(result.reason ?? "").slice(0, MAX_REASON_CHARACTERS);
    return endRun(
      job,
      run,
      result.status,
      reason || `the job ${result.status === "failed" ? "failed" : "was cancelled"}`,
    );
  }
  if (update && update.status !== "succeeded")
    return endRun(job, run, "failed", `update ${update.version} did not succeed`);
  return run.phase === "plan" ? awaitApproval(job, result.plan) : succeed(job);
}

async function awaitApproval(job: Job, plan: string | undefined): Promise<void> {
  const { db, run, stack, sealer, now } = job;
  const { commit } = run.details;
  if (commit === undefined || !plan) throw badRequest("a job that plans has to give its commit and its plan");
  await db
    .insertInto("run_plans")
    .values({ run_id: run.id, sealed_plan: sealer.seal(plan) })
    .execute();
  await endJob(job, run, { status: "succeeded" });
  await note(job, run, `Run ${run.version} awaits approval, by somebody other than ${run.details.requestedBy}.`);
  await saveRun(job, run, { state: "awaiting-approval", token_id: null, due: now + APPROVAL_DAYS * 24 * 3600_000 });
  await recordOnStack(job, SERVER, "run.plan", stack, { run: run.version, commit });
  await announce(job, run, "planned");
}

async function succeed(job: Job): Promise<void> {
  const { run, now } = job;
  const { operation, details } = run;
  const settings = job.sealer.open<Settings>(run.sealed_settings);
  await endRun(job, run, "succeeded");
  if (operation === "remediate-drift") await changeQueue(job, { has_drift: 0 });
  if (operation === "detect-drift")
    await changeQueue(job, { has_drift: Number(hasFoundDrift(run)), drift_checked: now });
  if (hasFoundDrift(run) && details.options.remediateIfDriftDetected) {
    await note(
      job,
      run,
      await queueRemediation(job, settings).catch(
        (error: unknown) => `The drift is not remediated: ${reasonOf(error)}`,
      ),
    );
    await saveRun(job, run);
  }
  if (operation === "destroy" && details.options.deleteAfterDestroy) {
    await note(job, run, `The stack will be removed in ${REMOVAL_DELAY_MS / 1000} seconds.`);
    await saveRun(job, run, { due: now + REMOVAL_DELAY_MS, planned_version: job.stack.version });
  }
}

/** Remediation is a run of its own, so that it waits for approval like any other update. Returns a line for the log. */
async function queueRemediation(job: Job, settings: Settings): Promise<string> {
  const { run, sealer } = job;
  const operation = "remediate-drift";
  let remediation = (await runsIn(job, ["queued", "awaiting-approval"])).find((other) => other.operation === operation);
  if (!remediation) {
    const prepared = await prepareRun(job, sealer, run.requester, { ...settings, operation, inheritSettings: false });
    // It has the settings of the run that found the drift, and so their authors.
    const { authors } = run.details;
    remediation = await queueRun(job, sealer, { ...prepared, authors }, { actor: SERVER, initiator: "drift" });
  }
  run.details.remediationId = remediation.id;
  return `Run ${remediation.version} will remediate the drift.`;
}
