import { z } from "zod";
import { allows } from "../access/rights.js";
import type { ScheduleRow } from "../database/run-tables.js";
import { changing, onStack, type Route, type StackCall } from "../http/route.js";
import {
  type Definition,
  describeSchedule,
  findSchedule,
  historyOf,
  listSchedules,
  pauseSchedule,
  removeSchedule,
  saveSchedule,
} from "../runs/schedules.js";
import { sealerOf } from "../runs/sealing.js";
import { requestShape } from "../runs/setting-shapes.js";
import { parse } from "../shapes.js";
import { changingSealed, done, RUNS } from "./run-call.js";

const SCHEDULE = `${RUNS}/schedules/:schedule`;

const cron = z.string().trim().regex(/^[ -~]{1,200}$/, "expected a cron expression");
const time = z.iso.datetime({ offset: true, error: "expected a time like 2030-12-31T23:59:00Z" }).transform(Date.parse);

/** By the path that takes it. */
const DEFINITIONS: Readonly<Record<string, z.ZodType<Definition>>> = {
  schedules: z
    .strictObject({ scheduleCron: cron.optional(), scheduleOnce: time.optional(), request: requestShape })
    .refine(({ scheduleCron, scheduleOnce }) => (scheduleCron === undefined) !== (scheduleOnce === undefined), "give either scheduleCron or scheduleOnce")
    .transform(({ scheduleCron, scheduleOnce, request }): Definition => ({ type: "raw", cron: scheduleCron ?? null, once: scheduleOnce ?? null, request })),
  "drift/schedules": z
    .strictObject({ scheduleCron: cron, autoRemediate: z.boolean().default(false) })
    .transform(({ scheduleCron, autoRemediate: remediateIfDriftDetected }): Definition => ({
      type: "drift",
      cron: scheduleCron,
      once: null,
      request: { operation: "detect-drift", inheritSettings: true, operationContext: { options: { remediateIfDriftDetected } } },
    })),
  "ttl/schedules": z
    .strictObject({ timestamp: time, deleteAfterDestroy: z.boolean().default(false) })
    .transform(({ timestamp, deleteAfterDestroy }): Definition => ({
      type: "ttl",
      cron: null,
      once: timestamp,
      request: { operation: "destroy", inheritSettings: true, operationContext: { options: { deleteAfterDestroy } } },
    })),
};

function scheduleIn({ instance, stack, params }: StackCall): Promise<ScheduleRow> {
  return findSchedule(instance.database, stack, params.schedule ?? "");
}

/** A request's commands and variables are shown to those who may read the stored settings. */
async function describe({ instance, stack, role }: StackCall, rows: readonly ScheduleRow[]): Promise<object[]> {
  const sealer = await sealerOf(instance, stack);
  return rows.map((row) => {
    const schedule = describeSchedule(row, stack, sealer);
    if (allows(role, "read")) return schedule;
    const { operation, inheritSettings, operationContext: context } = schedule.definition.request;
    return { ...schedule, definition: { request: { operation, inheritSettings, operationContext: context && { options: context.options } } } };
  });
}

export const SCHEDULE_ROUTES: readonly Route[] = [
  onStack("view")("GET", `${RUNS}/schedules`, async (call) => ({
    schedules: await describe(call, await listSchedules(call.instance.database, call.stack)),
  })),

  ...Object.entries(DEFINITIONS).flatMap(([path, shape]) =>
    [path, `${path}/:schedule`].map((each) =>
      onStack("write")("POST", `${RUNS}/${each}`, (call, body) => {
        const definition = parse(shape, body);
        return changingSealed(call, async (locked, sealer) =>
          describeSchedule(await saveSchedule(locked, sealer, call.caller, definition, call.params.schedule), call.stack, sealer),
        );
      }),
    ),
  ),

  onStack("view")("GET", SCHEDULE, async (call) => (await describe(call, [await scheduleIn(call)]))[0]),
  onStack("view")("GET", `${SCHEDULE}/history`, async (call) => ({ scheduleHistoryEvents: historyOf(await scheduleIn(call)) })),

  ...["pause", "resume"].map((verb) =>
    onStack("write")("POST", `${SCHEDULE}/${verb}`, (call) =>
      done(changing(call, (locked) => pauseSchedule(locked, call.caller, call.params.schedule ?? "", verb === "pause"))),
    ),
  ),

  onStack("write")("DELETE", SCHEDULE, (call) =>
    done(changing(call, (locked) => removeSchedule(locked, call.caller, call.params.schedule ?? ""))),
  ),
];
