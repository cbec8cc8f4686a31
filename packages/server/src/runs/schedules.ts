// A schedule queues a run at a time, or at each time of a cron expression.
import type { Schedule, ScheduleEvent } from "@purlin/model";
import { Cron } from "croner";
import { type Actor, recordOnStack } from "../access/audit.js";
import { nameOfRequester, requesterOf } from "../access/requesters.js";
import type { Caller } from "../access/tokens.js";
import { isId, newId, type Queries } from "../database/database.js";
import type { ScheduleRow } from "../database/run-tables.js";
import type { StackRow } from "../database/tables.js";
import { badRequest, notFound } from "../refusal.js";
import type { Locked } from "../stacks/locking.js";
import { endRun, SERVER } from "./ending.js";
import { reasonOf } from "./jobs.js";
import { findByOrigin, prepareRun, queueRun, recordRefusedRun } from "./queueing.js";
import { isOpen, timeOf } from "./rows.js";
import type { Sealer } from "./sealing.js";
import type { RunRequestPatch } from "./setting-shapes.js";
import { type Settings, showSettings, withoutNulls, withSecretsKept } from "./settings.js";

export interface Definition extends Pick<ScheduleRow, "type" | "cron" | "once"> {
  readonly request: RunRequestPatch;
}

type StoredRequest = RunRequestPatch & Settings;

export const MAX_SCHEDULES = 50;
const EXECUTIONS_KEPT = 100;
/** A time this little in the past is taken as now, since clocks differ. */
const CLOCK_TOLERANCE_MS = 60_000;

/** The first time of a cron expression after `now`. */
export function nextTime(cron: string, now: number): number {
  let next: Date | null = null;
  try {
    // Croner would take a text with a colon for a date.
    if (!cron.includes(":")) next = new Cron(cron, { utcOffset: 0, mode: "5-part" }).nextRun(new Date(now));
  } catch {
    // The refusal below says what is expected.
  }
  if (next) return next.getTime();
  throw badRequest("scheduleCron needs five fields that match some time in UTC, like `0 */4 * * *`");
}

export function listSchedules({ db }: Queries, stack: StackRow): Promise<ScheduleRow[]> {
  return db.selectFrom("schedules").selectAll().where("stack_id", "=", stack.id).orderBy("id").execute();
}

export async function findSchedule({ db }: Queries, stack: StackRow, id: string): Promise<ScheduleRow> {
  const query = db.selectFrom("schedules").selectAll().where("id", "=", id).where("stack_id", "=", stack.id);
  const schedule = isId(id) && (await query.executeTakeFirst());
  if (!schedule) throw notFound("schedule");
  return schedule;
}

export function describeSchedule(schedule: ScheduleRow, stack: StackRow, sealer: Sealer): Schedule {
  const { operation, inheritSettings, ...settings } = sealer.open<StoredRequest>(schedule.sealed_request);
  const { once, next_time: next, last_time: last } = schedule;
  return {
    id: schedule.id,
    orgID: stack.organization,
    kind: "deployment",
    scheduleCron: schedule.cron ?? undefined,
    scheduleOnce: once === null ? undefined : timeOf(once),
    nextExecution: next === null ? "" : timeOf(next),
    lastExecuted: last === null ? "" : timeOf(last),
    paused: schedule.is_paused === 1,
    definition: { request: { operation, inheritSettings, ...showSettings(settings) } },
    created: timeOf(schedule.created),
    modified: timeOf(schedule.modified),
    purlin: { type: schedule.type, author: nameOfRequester(schedule.requester) },
  };
}

/** Newest first. */
export function historyOf({ history }: ScheduleRow): ScheduleEvent[] {
  return JSON.parse(history) as ScheduleEvent[];
}

/** Creates a schedule, or replaces the one with this ID. Its runs will be requested in the caller's name. */
export async function saveSchedule(
  locked: Locked,
  sealer: Sealer,
  caller: Caller,
  { type, cron, once, request: given }: Definition,
  id: string | undefined,
): Promise<ScheduleRow> {
  const { db, stack, now } = locked;
  const before = id === undefined ? undefined : await findSchedule(locked, stack, id);
  if (!before && (await listSchedules(locked, stack)).length >= MAX_SCHEDULES)
    throw badRequest(`a stack may have ${MAX_SCHEDULES} schedules`);
  // A mistyped year must not destroy a stack at once.
  if (once !== null && once < now - CLOCK_TOLERANCE_MS) throw badRequest(`${timeOf(once)} is in the past`);
  const kept = before ? sealer.open<StoredRequest>(before.sealed_request) : {};
  const request = withSecretsKept(withoutNulls(given) as RunRequestPatch, kept, "replace");
  const { git } = (request as Settings).sourceContext ?? {};
  // They would go to whichever repository the stored settings come to name.
  if (git?.gitAuth && !git.repoUrl) throw badRequest("a schedule with gitAuth needs a repoUrl of its own");
  const requester = requesterOf(caller);
  // What would be refused when it is due is refused now.
  await prepareRun(locked, sealer, requester, request);
  const hasFired = once !== null && before?.once === once && before.next_time === null;
  const schedule: ScheduleRow = {
    ...(before ?? { id: newId(), stack_id: stack.id, last_time: null, is_paused: 0, created: now, history: "[]" }),
    type,
    cron,
    once,
    next_time: cron !== null ? nextTime(cron, now) : hasFired ? null : once,
    requester,
    sealed_request: sealer.seal(request),
    modified: now,
  };
  await db
    .insertInto("schedules")
    .values(schedule)
    .onConflict((clash) => clash.column("id").doUpdateSet(schedule))
    .execute();
  if (before && before.once !== once) await withdrawRun(locked, caller, before, "moved");
  await recordOnStack(locked, caller, before ? "schedule.change" : "schedule.create", stack, {
    schedule: schedule.id,
    operation: request.operation,
    when: cron ?? timeOf(once ?? 0),
  });
  return schedule;
}

function originKey({ id }: ScheduleRow): string {
  return `schedule:${id}`;
}

/** Whoever extends a time to live must not lose the stack to a run that the earlier time has left in the queue. */
async function withdrawRun(locked: Locked, actor: Actor, schedule: ScheduleRow, how: string): Promise<void> {
  const run = await findByOrigin(locked, originKey(schedule));
  if (run && isOpen(run) && run.state !== "running")
    await endRun(locked, run, "cancelled", `${actor.name} ${how} its schedule`, actor);
}

async function changeSchedule({ db }: Queries, id: string, changes: Partial<ScheduleRow>): Promise<void> {
  await db.updateTable("schedules").set(changes).where("id", "=", id).execute();
}

/** The times of a cron expression that pass during a pause are left out. A single time is caught up with. */
export async function pauseSchedule(locked: Locked, actor: Actor, id: string, isPaused: boolean): Promise<void> {
  const { stack, now } = locked;
  const { cron, is_paused: wasPaused } = await findSchedule(locked, stack, id);
  if (wasPaused === Number(isPaused)) return;
  await changeSchedule(locked, id, {
    is_paused: Number(isPaused),
    modified: now,
    ...(cron && { next_time: nextTime(cron, now) }),
  });
  await recordOnStack(locked, actor, isPaused ? "schedule.pause" : "schedule.resume", stack, { schedule: id });
}

export async function removeSchedule(locked: Locked, actor: Actor, id: string): Promise<void> {
  await withdrawRun(locked, actor, await findSchedule(locked, locked.stack, id), "removed");
  await locked.db.deleteFrom("schedules").where("id", "=", id).execute();
  await recordOnStack(locked, actor, "schedule.remove", locked.stack, { schedule: id });
}

/**
 * Queues the schedule's run if it is due, and moves it to its next time in the same transaction, so that only one
 * instance fires it. Times that passed while no instance was up count as one.
 */
export async function fireSchedule(locked: Locked, sealer: Sealer, id: string): Promise<void> {
  const { now } = locked;
  const schedule = await findSchedule(locked, locked.stack, id);
  if (schedule.is_paused || schedule.next_time === null || schedule.next_time > now) return;
  const outcome = await queueScheduled(locked, sealer, schedule);
  const event: ScheduleEvent = { id: newId(), scheduledActionID: id, executed: timeOf(now), ...outcome };
  await changeSchedule(locked, id, {
    next_time: schedule.cron === null ? null : nextTime(schedule.cron, now),
    last_time: now,
    history: JSON.stringify([event, ...historyOf(schedule)].slice(0, EXECUTIONS_KEPT)),
  });
}

async function queueScheduled(
  locked: Locked,
  sealer: Sealer,
  schedule: ScheduleRow,
): Promise<Pick<ScheduleEvent, "version" | "result">> {
  const key = originKey(schedule);
  const last = schedule.cron === null ? undefined : await findByOrigin(locked, key);
  if (last && isOpen(last)) return { version: 0, result: `skipped: run ${last.version} has not ended` };
  const { requester } = schedule;
  const request = sealer.open<StoredRequest>(schedule.sealed_request);
  const origin = { actor: SERVER, initiator: "schedule", key };
  try {
    const { version } = await queueRun(locked, sealer, await prepareRun(locked, sealer, requester, request), origin);
    return { version, result: "queued" };
  } catch (error) {
    const reason = reasonOf(error);
    await recordOnStack(locked, SERVER, "schedule.fail", locked.stack, { schedule: schedule.id, reason });
    const refused = { operation: request.operation, requester, requestedBy: nameOfRequester(requester) };
    const { version } = await recordRefusedRun(locked, sealer, refused, origin, reason);
    return { version, result: `failed: ${reason}` };
  }
}
