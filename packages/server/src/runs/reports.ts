// Records what a runner says of its job: that it is alive, its steps, its output and the events of its preview.
import type { JobReport, ReportAnswer, ReportEntry } from "@purlin/model";
import type { Instance } from "../instance.js";
import { badRequest, conflict } from "../refusal.js";
import { type Event, recordEvents } from "../stacks/events.js";
import type { Leased } from "../stacks/leases.js";
import { changeUpdate, findUpdate } from "../stacks/locking.js";
import { UPDATE_KINDS } from "../stacks/run-rules.js";
import { createUpdate } from "../stacks/updates.js";
import { endRun } from "./ending.js";
import { demandHeld, type Job, leaseEnd, maskOfRun, MAX_JOB_HOURS, STACK_TOKEN_SECONDS } from "./jobs.js";
import { appendLog, appendOutput } from "./logs.js";
import { type Mask, maskEvents } from "./masking.js";
import { markSeen } from "./pools.js";
import { saveRun, timeOf, toRecord, updatesOfJob } from "./rows.js";
import { sealerOf } from "./sealing.js";

export interface Report extends JobReport {
  readonly events?: readonly Event[] | undefined;
}

const MAX_STEPS = 200;

export async function recordReport(job: Job, report: Report): Promise<ReportAnswer> {
  const { run, hold, now } = job;
  const { sequence = 0, entries = [], events = [], commit } = report;
  demandHeld(run);
  recordCommit(job, commit);
  const current = run.state === "running" ? run.details.jobs.at(-1) : undefined;
  if (entries.length + events.length > 0) {
    if (!current) throw conflict("this job has not been started");
    if (sequence === 0) throw badRequest("a report with entries or events needs a sequence");
  }
  if (current && sequence > hold.sequence) {
    hold.sequence = sequence;
    current.lastUpdated = timeOf(now);
    const mask = maskOfRun(run, job.sealer);
    if (events.length > 0) await recordPreview(job, maskEvents(events, mask));
    await recordEntries(job, entries, mask);
  }
  await markUpdate(job);
  const seconds = current ? (now - Date.parse(current.started)) / 1000 : 0;
  if (seconds > MAX_JOB_HOURS * 3600)
    run.details.cancelReason ??= `the job has run for ${MAX_JOB_HOURS} hours, which is the limit`;
  if (seconds > STACK_TOKEN_SECONDS) await endRun(job, run, "cancelled", run.details.cancelReason);
  else await saveRun(job, run, { due: leaseEnd(job) });
  await markSeen(job, run.pool_id);
  return { cancel: run.details.cancelReason !== undefined };
}

export function recordCommit({ run: { phase, details } }: Job, commit: string | undefined): void {
  if (commit === undefined) return;
  if (phase === "apply" && commit !== details.commit) throw conflict("this is not the commit that was approved");
  details.commit = commit;
}

async function recordEntries(job: Job, entries: readonly ReportEntry[], mask: Mask): Promise<void> {
  const { run } = job;
  const steps = run.details.jobs.at(-1)?.steps ?? [];
  const time = timeOf(job.now);
  // Output after the latest step's start may be the update's own, which Pulumi would show twice before the header.
  const lastStart = entries.findLastIndex((entry) => "step" in entry && entry.status === "running");
  for (const [index, entry] of entries.entries()) {
    if (index === lastStart + 1) await markUpdate(job);
    if ("text" in entry) {
      await appendOutput(job, run, mask(entry.text));
      continue;
    }
    const latest = steps.at(-1);
    if (latest?.status === "running")
      Object.assign(latest, { status: entry.status === "failed" ? "failed" : "succeeded", lastUpdated: time });
    if (entry.status !== "running") continue;
    if (steps.length >= MAX_STEPS) throw badRequest(`a job may have ${MAX_STEPS} steps`);
    const name = mask(entry.step);
    steps.push({ name, status: "running", started: time, lastUpdated: time });
    await appendLog(job, run, { header: name });
  }
}

/** Once the run's own update exists, adds the header at which Pulumi leaves the log and follows that update's events. */
export async function markUpdate(job: Job): Promise<void> {
  const { run, hold } = job;
  const kind = run.operation === "preview" ? "preview" : UPDATE_KINDS[run.operation];
  if (hold.hasUpdateHeader || run.phase === "plan" || run.operation.endsWith("-drift")) return;
  if (!(await updatesOfJob(job, run)).some((update) => update.kind === kind)) return;
  hold.hasUpdateHeader = true;
  await appendLog(job, run, { header: `pulumi ${run.operation}` });
}

/** The CLI registers no preview with the server, so the job gets one here to keep the events. */
async function recordPreview(job: Job, events: readonly Event[]): Promise<void> {
  const { db, run, hold, stack, now } = job;
  if (hold.previewId === undefined) {
    const author = { name: run.details.requestedBy, tokenId: run.token_id ?? "" };
    const details = { message: `Run ${run.version}`, environment: {}, config: {} };
    const update = await createUpdate(job, stack, author, "preview", details);
    await changeUpdate(job, update, { status: "running", lease_expires: now + MAX_JOB_HOURS * 3600_000 });
    await db.insertInto("run_updates").values({ update_id: update.id, run_id: run.id, outcome: null }).execute();
    hold.previewId = update.id;
  }
  await recordEvents({ ...job, update: await findUpdate(job, stack, hold.previewId) }, events);
}

/** Masks the secrets of a run's settings in the events that its CLI sends. Other updates' events stay as they are. */
export async function maskRunEvents(
  instance: Instance,
  { db, stack, update }: Leased,
  events: readonly Event[],
): Promise<readonly Event[]> {
  const running = db.selectFrom("runs").selectAll().where("state", "=", "running").where("stack_id", "=", stack.id);
  const row = await running.where("token_id", "=", update.token_id).executeTakeFirst();
  return row ? maskEvents(events, maskOfRun(toRecord(row), await sealerOf(instance, stack))) : events;
}
