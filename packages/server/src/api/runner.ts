// The routes that runners call. The protocol is described in @purlin/model's run-api.ts.
import { z } from "zod";
import { MIB, type Route, routes } from "../http/route.js";
import { Refusal } from "../refusal.js";
import { finishJob } from "../runs/finishing.js";
import { authenticateJob, startJob, withJob } from "../runs/jobs.js";
import { authenticatePool, markSeen } from "../runs/pools.js";
import { recordReport } from "../runs/reports.js";
import { takeJob } from "../runs/taking.js";
import { mapOf, natural, parse } from "../shapes.js";
import type { Event } from "../stacks/events.js";

const MAX_REPORT_BYTES = 16 * MIB;
const MAX_RESULT_BYTES = 64 * MIB;

const label = z.string().regex(/^[^\p{Cc}]{1,200}$/u, "expected one line of 1 to 200 characters");
const commit = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/, "expected a commit's full hash").optional();
const taking = z.object({ runner: label, leaseSeconds: z.number().min(5).max(900).default(60) });
const report = z.object({
  sequence: natural.optional(),
  entries: z
    .array(z.union([z.object({ text: z.string() }), z.object({ step: label, status: z.enum(["running", "failed", "succeeded"]) })]))
    .max(10_000)
    .optional(),
  events: z.array(z.custom<Event>((event) => z.object({ sequence: natural }).safeParse(event).success, "expected an event")).optional(),
  commit,
});
const result = z.object({
  status: z.enum(["succeeded", "failed", "cancelled"]),
  reason: z.string().optional(),
  commit,
  plan: z.string().optional(),
  resourceChanges: mapOf(natural).refine((counts) => JSON.stringify(counts).length < 4096, "too many kinds of step").optional(),
});

const forPools = routes(async (call) => ({ ...call, pool: await authenticatePool(call.instance.database, call.token) }));
const forJobs = routes(async (call) => ({ ...call, job: await authenticateJob(call.instance.database, call.token) }));

export const RUNNER_ROUTES: readonly Route[] = [
  forPools("POST", "/api/runner/take", async ({ instance: { database }, pool }, body) => {
    const taker = parse(taking, body);
    await markSeen(database, pool.id);
    return takeJob(database, pool.id, taker);
  }),

  forJobs("POST", "/api/runner/start", async ({ instance, job }, body) => {
    const { attempt } = parse(z.object({ attempt: label }), body);
    const started = await withJob(instance, job, (held) => startJob(held, attempt));
    if (started instanceof Refusal) throw started;
    return started;
  }),

  forJobs(
    "POST",
    "/api/runner/report",
    ({ instance, job }, body) => {
      const given = parse(report, body);
      return withJob(instance, job, (held) => recordReport(held, given));
    },
    MAX_REPORT_BYTES,
  ),

  forJobs(
    "POST",
    "/api/runner/finish",
    ({ instance, job }, body) => {
      const given = parse(result, body);
      return withJob(instance, job, (held) => finishJob(held, given));
    },
    MAX_RESULT_BYTES,
  ),
];
