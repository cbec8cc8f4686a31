// Turns a request into a queued run.
import type { RunOperation } from "@purlin/model";
import { type Actor, recordOnStack } from "../access/audit.js";
import { allows, type EffectiveRole } from "../access/rights.js";
import { findWithRole } from "../access/roles.js";
import { findRequester } from "../access/requesters.js";
import type { User } from "../access/tokens.js";
import { newId } from "../database/database.js";
import type { RunnerPoolRow } from "../database/run-tables.js";
import { badRequest, conflict, Refusal } from "../refusal.js";
import type { Locked } from "../stacks/locking.js";
import { UPDATE_KINDS } from "../stacks/run-rules.js";
import { announce } from "./announce.js";
import { endRun } from "./ending.js";
import { note } from "./logs.js";
import { pausesOf } from "./pauses.js";
import { describePool, poolForRuns } from "./pools.js";
import { latestRunVersion, OPEN_STATES, queueOf, type RunRecord, runsIn, saveRun, toRecord } from "./rows.js";
import type { Sealer } from "./sealing.js";
import type { RunRequestPatch } from "./setting-shapes.js";
import { differences, mergeSettings, type Settings, withoutNulls, withSecretsKept } from "./settings.js";
import { settingsAuthors, storedSettings } from "./stored-settings.js";

/** A request that has been checked, with the stored settings merged in. */
export interface Prepared {
  readonly operation: RunOperation;
  readonly settings: Settings;
  readonly pool: RunnerPoolRow;
  readonly needsApproval: boolean;
  readonly requester: string;
  readonly requestedBy: string;
  /** Those of the stored settings, if it uses them. */
  readonly authors: readonly string[];
}

type Request = Omit<Prepared, "pool"> & { readonly pool: Pick<RunnerPoolRow, "id" | "name"> };

export interface Origin {
  readonly actor: Actor;
  readonly initiator: string;
  readonly key?: string | undefined;
}

export const MAX_QUEUED_RUNS = 100;
/** Of each stack. Older ones are removed with their logs. */
export const RUNS_KEPT = 1000;
const OPTIONS = "operationContext.options";

/** A run can use the stack's credentials whatever its operation, so even a preview needs `write`. */
export async function checkRequester(locked: Locked, requester: string): Promise<{ user: User; role: EffectiveRole }> {
  const user = await findRequester(locked, requester);
  const role = user && (await findWithRole(locked, user, locked.stack))?.role;
  if (!user || !role || !allows(role, "write"))
    throw new Refusal(403, "Forbidden: whoever requested this run no longer has the role write on the stack");
  return { user, role };
}

/** Writes nothing, so a caller may catch its refusal and go on in the same transaction. */
export async function prepareRun(
  locked: Locked,
  sealer: Sealer,
  requester: string,
  { operation, inheritSettings, ...patch }: RunRequestPatch,
): Promise<Prepared> {
  const { stack } = locked;
  const { user, role } = await checkRequester(locked, requester);
  const stored = (await storedSettings(locked, stack, sealer)) ?? {};
  const inherited = inheritSettings ? stored : {};
  const settings = mergeSettings(inherited, withSecretsKept(withoutNulls(patch), inherited, "merge"));
  const isGuarded = (await queueOf(locked, stack)).approver_role !== null;
  if (isGuarded) refuseOverrides(stored, settings, role);
  if (!settings.sourceContext?.git?.repoUrl)
    throw badRequest("a run needs a git repository. Give its URL, or store it with `deployment settings edit`.");
  const pool = await poolForRuns(locked, user, stack.organization, {
    given: settings.agentPoolID,
    stored: stored.agentPoolID,
  });
  return {
    operation,
    settings,
    pool,
    requester,
    requestedBy: user.name,
    authors: inheritSettings || isGuarded ? await settingsAuthors(locked, stack) : [],
    needsApproval: isGuarded && operation in UPDATE_KINDS,
  };
}

/**
 * A preview runs the program with the stack's credentials before anybody has approved. So the code, the commands and
 * the variables have to be those that an administrator has stored.
 */
function refuseOverrides(stored: Settings, settings: Settings, role: EffectiveRole): void {
  const mayRemove = allows(role, "admin") || !settings.operationContext?.options?.deleteAfterDestroy;
  const harmless = [`${OPTIONS}.remediateIfDriftDetected`, ...(mayRemove ? [`${OPTIONS}.deleteAfterDestroy`] : [])];
  const overridden = differences(stored, settings).filter((path) => !harmless.includes(path));
  if (overridden.length === 0) return;
  throw new Refusal(
    403,
    "Forbidden: this stack requires approval, so its runs use the stored settings as they are. Give " +
      `--remote-inherit-settings and no other setting. These differ: ${overridden.slice(0, 5).join(", ")}`,
  );
}

/** The latest run that was made by the request or the schedule with this key. */
export async function findByOrigin({ db, stack }: Locked, key: string): Promise<RunRecord | undefined> {
  const query = db.selectFrom("runs").selectAll().where("stack_id", "=", stack.id).where("origin", "=", key);
  const row = await query.orderBy("version", "desc").limit(1).executeTakeFirst();
  return row && toRecord(row);
}

/** It refuses only before it has written anything. */
export async function queueRun(locked: Locked, sealer: Sealer, prepared: Prepared, origin: Origin): Promise<RunRecord> {
  const queued = await runsIn(locked, ["queued"]);
  if (queued.length >= MAX_QUEUED_RUNS)
    throw conflict(`the stack has ${MAX_QUEUED_RUNS} queued runs, which is the limit. Wait for some, or cancel them.`);
  const run = await insertRun(locked, sealer, prepared, origin);
  await note(locked, run, await whyItWaits(locked, prepared));
  await saveRun(locked, run);
  await announce(locked, run, "queued");
  for (const earlier of run.details.options.skipIntermediateDeployments ? queued : [])
    if (replaces(run, earlier)) await endRun(locked, earlier, "skipped", `Skipped in favour of run ${run.version}.`);
  return run;
}

/** Records a request that nobody waits for, and that was refused, as a failed run. So lists and webhooks show it. */
export async function recordRefusedRun(
  locked: Locked,
  sealer: Sealer,
  given: Pick<Prepared, "operation" | "requester" | "requestedBy">,
  origin: Origin,
  reason: string,
): Promise<RunRecord> {
  const request = { ...given, settings: {}, authors: [], pool: { id: "", name: "" }, needsApproval: false };
  const run = await insertRun(locked, sealer, request, origin);
  await endRun(locked, run, "failed", reason);
  return run;
}

async function insertRun(locked: Locked, sealer: Sealer, request: Request, origin: Origin): Promise<RunRecord> {
  const { db, stack } = locked;
  const run = newRun(locked, request, origin, (await latestRunVersion(locked, stack.id)) + 1, sealer);
  await db
    .insertInto("runs")
    .values({ ...run, details: JSON.stringify(run.details) })
    .execute();
  const { version, operation, details } = run;
  await recordOnStack(locked, origin.actor, "run.create", stack, {
    run: version,
    operation,
    requestedBy: details.requestedBy,
    initiator: details.initiator,
    source: { ...details.source } as Record<string, string>,
  });
  const old = db
    .deleteFrom("runs")
    .where("stack_id", "=", stack.id)
    .where("version", "<=", version - RUNS_KEPT);
  await old.where("state", "not in", OPEN_STATES).execute();
  return run;
}

function newRun({ stack, now }: Locked, request: Request, origin: Origin, version: number, sealer: Sealer): RunRecord {
  const { operation, settings, pool, requester, requestedBy, authors } = request;
  const { repoUrl, branch, commit, tag, repoDir } = settings.sourceContext?.git ?? {};
  return {
    id: newId(),
    stack_id: stack.id,
    version,
    operation,
    state: "queued",
    phase: request.needsApproval ? "plan" : "whole",
    pool_id: pool.id,
    requester,
    origin: origin.key ?? null,
    created: now,
    modified: now,
    due: null,
    job_hash: null,
    token_id: null,
    planned_version: null,
    sealed_settings: sealer.seal(settings),
    details: {
      requestedBy,
      authors,
      initiator: origin.initiator,
      poolName: pool.name,
      source: { repoUrl, branch, commit, tag, repoDir },
      options: settings.operationContext?.options ?? {},
      image: settings.executorContext?.executorImage?.reference,
      jobs: [],
      missedStarts: 0,
      logRows: 0,
      logCharacters: 0,
    },
  };
}

async function whyItWaits(locked: Locked, { pool, operation }: Prepared): Promise<string> {
  const { stackPaused, organizationPaused } = await pausesOf(locked, locked.stack);
  const ahead = (await runsIn(locked, OPEN_STATES)).slice(0, -1);
  const blocker = ahead.findLast(({ state }) => state !== "awaiting-approval" || operation in UPDATE_KINDS);
  return [
    `Queued for the runner pool ${pool.name}.`,
    describePool(pool).status === "offline" && "None of its runners is online.",
    blocker && `Run ${blocker.version} is ahead of this one.`,
    (stackPaused || organizationPaused) && `The runs of this ${stackPaused ? "stack" : "organization"} are paused.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** An approved run is never skipped. */
function replaces({ operation, details: { source } }: RunRecord, earlier: RunRecord): boolean {
  const isSameSource = (["repoUrl", "branch", "repoDir"] as const).every(
    (field) => source[field] === earlier.details.source[field],
  );
  return earlier.operation === operation && earlier.phase !== "apply" && isSameSource;
}
