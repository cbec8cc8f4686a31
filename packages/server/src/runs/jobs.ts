// Finds the job of a token, and starts it. The token is checked again in each transaction, under the stack's lock.
import type { StartedJob } from "@purlin/model";
import { recordOnStack } from "../access/audit.js";
import { issueStackToken } from "../access/stack-tokens.js";
import { hashOf } from "../access/tokens.js";
import type { Queries } from "../database/database.js";
import type { Instance } from "../instance.js";
import { fullName } from "../names.js";
import { conflict, Refusal, unauthorized } from "../refusal.js";
import { type Locked, lockStack } from "../stacks/locking.js";
import { HELD_STATES, UPDATE_KINDS } from "../stacks/run-rules.js";
import { announce } from "./announce.js";
import { endRun, SERVER } from "./ending.js";
import { note } from "./logs.js";
import { type Mask, maskOf } from "./masking.js";
import { checkRequester } from "./queueing.js";
import { findRun, type Hold, type RunRecord, saveRun, timeOf } from "./rows.js";
import { type Sealer, sealerOf } from "./sealing.js";
import { mergeSettings, revealSettings, secretsOf, type Settings } from "./settings.js";

export interface JobName {
  readonly stackId: string;
  readonly runId: string;
  readonly hash: string;
}

export interface Job extends Locked {
  readonly run: RunRecord;
  readonly hold: Hold;
  readonly sealer: Sealer;
}

/** A job that is still running then is cancelled. */
export const MAX_JOB_HOURS = 24;
/** The stack token outlasts that, so that the cancelled job can record its last steps. With it, the job ends by force. */
export const STACK_TOKEN_SECONDS: number = (MAX_JOB_HOURS + 1) * 3600;

export async function authenticateJob({ db }: Queries, token = ""): Promise<JobName> {
  const hash = hashOf(token);
  const run = await db.selectFrom("runs").select(["id", "stack_id"]).where("job_hash", "=", hash).executeTakeFirst();
  if (!run) throw unauthorized();
  return { stackId: run.stack_id, runId: run.id, hash };
}

export function withJob<T>(
  instance: Instance,
  { stackId, runId, hash }: JobName,
  work: (job: Job) => Promise<T>,
): Promise<T> {
  return instance.database.write(async (queries) => {
    const locked = await lockStack(queries, stackId);
    const run = await findRun(locked, locked.stack, runId);
    const { hold } = run.details;
    if (run.job_hash !== hash || !hold) throw unauthorized();
    return work({ ...locked, run, hold, sealer: await sealerOf(instance, locked.stack) });
  });
}

export function demandHeld({ state, details: { reason } }: RunRecord): void {
  if (!HELD_STATES.includes(state)) throw conflict(`this job has ended${reason ? `: ${reason}` : ""}`);
}

export function leaseEnd({ now, hold }: Job): number {
  return now + hold.leaseSeconds * 1000;
}

function secretsOfRun({ sealed_settings: sealed, details: { hold } }: RunRecord, sealer: Sealer): string[] {
  const stackToken = hold?.sealedStackToken;
  return [...secretsOf(sealer.open<Settings>(sealed)), ...(stackToken ? [sealer.open<string>(stackToken)] : [])];
}

export function maskOfRun(run: RunRecord, sealer: Sealer): Mask {
  return maskOf(secretsOfRun(run, sealer));
}

/** Returns a refusal where it has ended the run, since throwing would undo that. */
export async function startJob(job: Job, attempt: string): Promise<StartedJob | Refusal> {
  const { run, hold } = job;
  demandHeld(run);
  if (run.state === "taken") {
    const obstacle = await findObstacle(job);
    if (obstacle) {
      await endRun(job, run, "failed", obstacle);
      return conflict(obstacle);
    }
    await begin(job, attempt);
  } else if (hold.attempt !== attempt) {
    throw conflict("another process has started this job");
  }
  return describeJob(job);
}

async function findObstacle(job: Job): Promise<string | undefined> {
  const { run, stack } = job;
  if (run.phase === "apply" && run.planned_version !== stack.version)
    return "the stack has changed since this run was planned. Start another run.";
  return checkRequester(job, run.requester).then(() => undefined, reasonOf);
}

/** Returns what a refusal says after its status, and throws any other error again. */
export function reasonOf(error: unknown): string {
  if (error instanceof Refusal) return error.message.replace(/^[\w ]+: /, "");
  throw error;
}

async function begin(job: Job, attempt: string): Promise<void> {
  const { run, hold, stack, sealer, now } = job;
  const { version, phase, details } = run;
  const { id, token } = await issueStackToken(job, SERVER, {
    requester: run.requester,
    authors: details.authors,
    stack,
    role: run.operation in UPDATE_KINDS && phase !== "plan" ? "write" : "read",
    description: `Run ${version} of ${fullName(stack)}`,
    expiresInSeconds: STACK_TOKEN_SECONDS,
  });
  Object.assign(hold, { attempt, sealedStackToken: sealer.seal(token) });
  details.jobs.push({ status: "running", started: timeOf(now), lastUpdated: timeOf(now), steps: [] });
  details.missedStarts = 0;
  await note(job, run, `Started on the runner ${hold.runner}.`);
  const planned = phase === "plan" ? stack.version : run.planned_version;
  await saveRun(job, run, { state: "running", token_id: id, due: leaseEnd(job), planned_version: planned });
  await recordOnStack(job, SERVER, "run.start", stack, {
    run: version,
    phase,
    runner: hold.runner,
    pool: details.poolName,
  });
  if (phase !== "apply") await announce(job, run, "started");
}

async function describeJob({ db, run, hold, stack, sealer }: Job): Promise<StartedJob> {
  const { id, version, operation, phase, details } = run;
  const queued = sealer.open<Settings>(run.sealed_settings);
  const settings =
    phase === "apply" ? mergeSettings(queued, { sourceContext: { git: { commit: details.commit } } }) : queued;
  const saved = await db.selectFrom("run_plans").select("sealed_plan").where("run_id", "=", id).executeTakeFirst();
  return {
    runId: id,
    version,
    stack: fullName(stack),
    operation,
    phase,
    settings: revealSettings(settings),
    secrets: secretsOfRun(run, sealer),
    stackToken: sealer.open<string>(hold.sealedStackToken ?? ""),
    plan: saved && sealer.open<string>(saved.sealed_plan),
    leaseSeconds: hold.leaseSeconds,
  };
}
