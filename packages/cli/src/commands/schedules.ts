// Commands for a stack's schedules, and for the drift that its runs have found.
import type { DriftRun, DriftStatus, DriftUpdate, Schedule } from "@purlin/model";
import { flagOf, type FlagsOf, OPERATIONS } from "@purlin/spec";
import type { Handlers, Session } from "../command.js";
import { identifier, RunRoutes } from "../runs/routes.js";
import { describeChanges, printFields, printTable, yesOrNo } from "../runs/show.js";
import { usageError } from "../syntax/usage-error.js";

type Kind = Schedule["purlin"]["type"];
type Parts = Pick<FlagsOf<"stack schedule edit">, (typeof PARTS)[number]>;

const PARTS = ["cron", "once", "operation", "autoRemediate", "deleteAfterDestroy"] as const;
const SCHEDULES = ["deployments", "schedules"];
const KINDS: Readonly<Record<Kind, { route: readonly string[]; takes: readonly (keyof Parts)[] }>> = {
  raw: { route: SCHEDULES, takes: ["cron", "once", "operation"] },
  drift: { route: ["deployments", "drift", "schedules"], takes: ["cron", "autoRemediate"] },
  ttl: { route: ["deployments", "ttl", "schedules"], takes: ["once", "deleteAfterDestroy"] },
};
const WITH_ZONE = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

export const SCHEDULING = {
  async "stack schedule new"(session, given) {
    const flags = session.terminal.interactive && !given.yes ? await askForMissing(session, given) : given;
    if (!flags.kind) throw usageError("--kind is missing");
    const body = bodyOf(flags.kind, flags);
    const routes = await RunRoutes.open(session, flags);
    printSchedule(session, flags, await routes.call("POST", KINDS[flags.kind].route, { body }));
  },

  async "stack schedule list"(session, flags) {
    const routes = await RunRoutes.open(session, flags);
    const all = (await routes.call<{ schedules: Schedule[] }>("GET", SCHEDULES)).schedules;
    const schedules = all.slice(0, flags.count || undefined).map(summaryOf);
    printTable(session, flags, { schedules }, [
      ["ID", "TYPE", "SETTINGS", "SCHEDULE", "NEXT RUN", "LAST RUN"],
      ...schedules.map(({ id, type, settings, schedule, nextRun = "", lastRun = "", paused }) => [
        ...[id, type, settings, schedule],
        ...[paused ? "paused" : nextRun, lastRun],
      ]),
    ]);
  },

  async "stack schedule get"(session, flags, [id = ""]) {
    const routes = await RunRoutes.open(session, flags);
    printSchedule(session, flags, await routes.call("GET", [...SCHEDULES, identifier(id)]));
  },

  async "stack schedule edit"(session, flags, [id = ""]) {
    if (PARTS.every((part) => flags[part] === undefined)) throw usageError("give at least one setting to change");
    const routes = await RunRoutes.open(session, flags);
    const old = await routes.call<Schedule>("GET", [...SCHEDULES, identifier(id)]);
    const body = bodyOf(old.purlin.type, flags, old);
    printSchedule(session, flags, await routes.call("POST", [...KINDS[old.purlin.type].route, id], { body }));
  },

  "stack schedule pause": (session, flags, [id = ""]) => setPaused(session, flags, id, true),
  "stack schedule resume": (session, flags, [id = ""]) => setPaused(session, flags, id, false),

  async "stack schedule remove"(session, flags, [id = ""]) {
    const { terminal } = session;
    const asks = terminal.needsConfirmation(flags.yes);
    const routes = await RunRoutes.open(session, flags);
    if (asks) await terminal.confirm(`Remove the schedule ${id} of ${routes.name}?`);
    await routes.call("DELETE", [...SCHEDULES, identifier(id)]);
    terminal.print(`Removed the schedule ${id}.`);
  },

  async "stack drift status"(session, flags) {
    const status = await (await RunRoutes.open(session, flags)).call<DriftStatus>("GET", ["drift", "status"]);
    printFields(session, flags, status, [
      ["Drift detected", status.driftDetected],
      ["Latest drift run", status.latestDriftRun || "none"],
      ["Run in progress", status.runInProgress],
    ]);
  },

  async "stack drift list"(session, flags) {
    const routes = await RunRoutes.open(session, flags);
    const { items, total } = await routes.list<"driftRuns", DriftRun>(["drift", "runs"], "driftRuns", flags);
    const rows = items.map((run) => [
      ...[String(run.deploymentVersion), run.created, run.status, yesOrNo(run.driftDetected)],
      ...[run.detectUpdate, run.remediateUpdate].map(describeUpdate),
    ]);
    const headings = ["RUN", "CREATED", "STATUS", "DRIFT", "DETECT", "REMEDIATE"];
    printTable(session, flags, { driftRuns: items, count: items.length, total }, [headings, ...rows], total);
  },
} satisfies Partial<Handlers>;

function describeUpdate(update: DriftUpdate | undefined): string {
  const changes = describeChanges(update?.resourceChanges);
  return `${update?.status ?? "-"}${changes && ` (${changes})`}`;
}

async function askForMissing(
  { terminal }: Session,
  flags: FlagsOf<"stack schedule new">,
): Promise<FlagsOf<"stack schedule new">> {
  const { options } = OPERATIONS["stack schedule new"];
  const choose = async <T extends string>(what: string, choices: readonly T[]): Promise<T | undefined> =>
    choices[await terminal.choose(what, choices)];
  const kind = flags.kind ?? (await choose("The kind of schedule", options.kind.choices));
  const operation =
    flags.operation ?? (kind === "raw" ? await choose("The operation", options.operation.choices) : undefined);
  if ((flags.cron ?? flags.once) !== undefined) return { ...flags, kind, operation };
  const part = kind === "ttl" ? "once" : "cron";
  return { ...flags, kind, operation, [part]: await terminal.ask(`${options[part].about}:`) };
}

/** What the flags leave out is as in `old`. */
function bodyOf(kind: Kind, flags: Parts, old?: Schedule): object {
  const wrong = PARTS.find((part) => flags[part] !== undefined && !KINDS[kind].takes.includes(part));
  if (wrong)
    throw usageError(
      `--${flagOf(wrong, OPERATIONS["stack schedule edit"].options[wrong])} is not for a ${kind} schedule`,
    );
  const keepsTime = (flags.cron ?? flags.once) === undefined;
  const scheduleCron = keepsTime ? old?.scheduleCron : flags.cron;
  const scheduleOnce = flags.once === undefined ? (keepsTime ? old?.scheduleOnce : undefined) : timestampOf(flags.once);
  if (!scheduleCron && !scheduleOnce)
    throw usageError(`a ${kind} schedule needs ${{ raw: "--cron or --once", drift: "--cron", ttl: "--once" }[kind]}`);
  const request = old?.definition.request;
  const options = request?.operationContext?.options;
  if (kind === "drift")
    return { scheduleCron, autoRemediate: flags.autoRemediate ?? options?.remediateIfDriftDetected };
  if (kind === "ttl")
    return { timestamp: scheduleOnce, deleteAfterDestroy: flags.deleteAfterDestroy ?? options?.deleteAfterDestroy };
  const operation = flags.operation ?? request?.operation;
  if (!operation) throw usageError("a raw schedule needs --operation");
  return { scheduleCron, scheduleOnce, request: { inheritSettings: true, ...request, operation } };
}

/** Takes RFC 3339, or as Pulumi does `2030-12-31 23:59:00` in UTC. */
function timestampOf(given: string): string {
  const text = given.trim().replace(/^(\S+) ([\d:.]+)$/, "$1T$2Z");
  const [time, day] = [new Date(text), text.slice(0, 10)];
  // JavaScript would take February 30 for a day in March.
  if (WITH_ZONE.test(text) && !Number.isNaN(time.getTime()) && new Date(day).toISOString().startsWith(day))
    return time.toISOString().replace(/\.\d+Z$/, "Z");
  throw usageError(`--once has to be a time such as 2030-12-31T23:59:00Z, and not "${given}"`);
}

/** Pulumi's fields, and `paused`. */
interface Summary extends Record<"id" | "type" | "settings" | "schedule" | "created", string> {
  readonly nextRun: string | undefined;
  readonly lastRun: string | undefined;
  readonly paused: true | undefined;
}

function summaryOf(schedule: Schedule): Summary {
  const { operation, operationContext } = schedule.definition.request;
  const { remediateIfDriftDetected, deleteAfterDestroy } = operationContext?.options ?? {};
  const settings: Partial<Record<string, string>> = {
    "detect-drift": `detect${remediateIfDriftDetected ? " + auto-remediate" : ""}`,
    destroy: `destroy${deleteAfterDestroy ? " + delete stack" : ""}`,
  };
  return {
    id: schedule.id,
    type: schedule.purlin.type,
    settings: settings[operation] ?? `pulumi ${operation}`,
    schedule: schedule.scheduleCron || "Once",
    nextRun: schedule.nextExecution || undefined,
    lastRun: schedule.lastExecuted || undefined,
    created: schedule.created,
    paused: schedule.paused || undefined,
  };
}

function printSchedule(session: Session, flags: FlagsOf<"stack schedule get">, schedule: Schedule): void {
  const summary = summaryOf(schedule);
  printFields(session, flags, summary, [
    ["ID", summary.id],
    ["Type", summary.type],
    ["Settings", summary.settings],
    ["Schedule", summary.schedule],
    ["Paused", summary.paused],
    ["Next run", summary.nextRun],
    ["Last run", summary.lastRun ?? "never"],
    ["Runs as", schedule.purlin.author],
  ]);
}

async function setPaused(
  session: Session,
  flags: FlagsOf<"stack schedule pause">,
  id: string,
  paused: boolean,
): Promise<void> {
  const routes = await RunRoutes.open(session, flags);
  await routes.call("POST", [...SCHEDULES, identifier(id), paused ? "pause" : "resume"]);
  session.terminal.print(`${paused ? "Paused" : "Resumed"} the schedule ${id}.`);
}
