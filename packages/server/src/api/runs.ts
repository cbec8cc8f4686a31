import type { CreatedRun, RunQueue } from "@purlin/model";
import { z } from "zod";
import { requesterOf } from "../access/requesters.js";
import { hashOf } from "../access/tokens.js";
import { Answer, type Call, changing, onOrganization, onStack, type Route, STACK, type StackCall } from "../http/route.js";
import { decideRun } from "../runs/approval.js";
import { describeDriftRun, driftStatus, listDriftRuns } from "../runs/drift.js";
import { cancelRun } from "../runs/ending.js";
import { readLogs, readStepLogs } from "../runs/logs.js";
import { pauseOrganization, pausesOf, pauseStack } from "../runs/pauses.js";
import { findByOrigin, prepareRun, queueRun } from "../runs/queueing.js";
import { findRun, findRunVersion, pathOfRun, type RunRecord } from "../runs/rows.js";
import { listSchedules } from "../runs/schedules.js";
import { requestShape } from "../runs/setting-shapes.js";
import { describerOf, describeRunUpdate, listRuns, updatesOfRun, userInfo } from "../runs/views.js";
import { parse } from "../shapes.js";
import { changingSealed, count, done, RUNS } from "./run-call.js";

const RUN = `${RUNS}/:run`;
const ORGANIZATION_RUNS = "/api/orgs/:organization/deployments";

const paging = z.object({ page: count(1, 1_000_000).default(1), pageSize: count(1, 100).default(10) });
const listing = paging.extend({
  sort: z.enum(["created", "modified", "version"]).default("created"),
  asc: z.stringbool().default(false),
});
const logRange = z
  .object({
    continuationToken: z.union([z.literal("").transform(() => undefined), count(0)]).optional(),
    job: count(0).optional(),
    step: count(0).optional(),
    offset: count(0).optional(),
    count: count(1, 499).optional(),
  })
  .refine((query) => query.job !== undefined || (query.step ?? query.offset ?? query.count) === undefined, "step, offset and count need a job");
const decision = z.strictObject({ comment: z.string().regex(/^[^\p{Cc}]{0,1000}$/u, "expected one line of at most 1000 characters").default("") });

function runIn({ instance, stack, params }: StackCall): Promise<RunRecord> {
  return findRun(instance.database, stack, params.run ?? "");
}

function baseUrl({ instance, isSecure, headers }: Call): string {
  return instance.outbound.publicUrl ?? `${isSecure ? "https" : "http"}://${headers.host}`;
}

async function createRun(call: StackCall, body: unknown): Promise<Answer> {
  const { caller, headers, query } = call;
  const request = parse(requestShape, body);
  const given = headers["idempotency-key"];
  const key = given === undefined ? undefined : hashOf(JSON.stringify([caller.name, given]));
  const initiator = /^[\w-]{1,40}$/.exec(String(headers["x-pulumi-deployment-initiator"] ?? query.initiator ?? ""))?.[0] ?? "api";
  const run = await changingSealed(call, async (locked, sealer) => {
    const repeated = key === undefined ? undefined : await findByOrigin(locked, key);
    if (repeated) return repeated;
    const prepared = await prepareRun(locked, sealer, requesterOf(caller), request);
    return queueRun(locked, sealer, prepared, { actor: caller, initiator, key });
  });
  const created: CreatedRun = { id: run.id, version: run.version, consoleUrl: baseUrl(call) + pathOfRun(call.stack, run) };
  return new Answer(JSON.stringify(created), { "content-type": "application/json" }, 202);
}

export const RUN_ROUTES: readonly Route[] = [
  onStack("write")("POST", RUNS, createRun),

  onStack("view")("GET", RUNS, ({ instance, stack, query }) => {
    const page = parse(listing, query, "the query");
    return instance.database.read((queries) => listRuns(queries, stack, page));
  }),

  onOrganization("view")("GET", ORGANIZATION_RUNS, ({ instance, organization, query }) => {
    const page = parse(listing, query, "the query");
    return instance.database.read((queries) => listRuns(queries, organization, page));
  }),

  onStack("view")("GET", RUN, async (call) => (await describerOf(call.instance.database, call.stack))(await runIn(call))),

  onStack("view")("GET", `${RUNS}/version/:runVersion`, async ({ instance: { database }, stack, params }) =>
    (await describerOf(database, stack))(await findRunVersion(database, stack, params.runVersion ?? "")),
  ),

  // A program can print anything, so its output is for those who may see the stack's secrets.
  onStack("read")("GET", `${RUN}/logs`, async (call) => {
    const { database } = call.instance;
    const { continuationToken: from, job, step, offset = 0, count: lines = 100 } = parse(logRange, call.query, "the query");
    const run = await runIn(call);
    if (job === undefined) return { __type: "DeploymentLogs", ...(await readLogs(database, run, from)) };
    return { __type: "DeploymentLogsStep", ...(await readStepLogs(database, run, { job, step, offset: from ?? offset, count: lines })) };
  }),

  onStack("view")("GET", `${RUN}/updates`, async (call) =>
    (await updatesOfRun(call.instance.database, await runIn(call))).map((update) => {
      const info = describeRunUpdate(update);
      return {
        updateID: update.id,
        version: info.version,
        latestVersion: call.stack.version,
        requestedBy: userInfo(update.author),
        info: { ...info, config: {}, resourceChanges: JSON.parse(update.changes) as unknown },
      };
    }),
  ),

  onStack("write")("POST", `${RUN}/cancel`, (call) =>
    done(changing(call, (locked) => cancelRun(locked, call.caller, call.params.run ?? "", call.query.force === "true"))),
  ),

  ...["approve", "reject"].map((verb) =>
    onStack("write")("POST", `${RUN}/${verb}`, (call, body) => {
      const given = { ...parse(decision, body), approved: verb === "approve" };
      return done(changing(call, (locked) => decideRun(locked, call, call.params.run ?? "", given)));
    }),
  ),

  ...["pause", "resume"].flatMap((verb) => [
    onStack("admin")("POST", `${RUNS}/${verb}`, (call) => done(changing(call, (locked) => pauseStack(locked, call.caller, verb === "pause")))),
    onOrganization("admin")("POST", `${ORGANIZATION_RUNS}/${verb}`, ({ instance, caller, organization }) =>
      done(instance.database.write((queries) => pauseOrganization(queries, caller, organization, verb === "pause"))),
    ),
  ]),

  onStack("view")("GET", `${RUNS}/metadata`, async ({ instance: { database }, stack }): Promise<RunQueue> => ({
    ...(await pausesOf(database, stack)),
    hasSchedules: (await listSchedules(database, stack)).length > 0,
    drift: await driftStatus(database, stack),
  })),

  onStack("view")("GET", `${STACK}/drift/status`, ({ instance, stack }) => driftStatus(instance.database, stack)),
  onStack("view")("GET", `${STACK}/drift/runs`, ({ instance, stack, query }) =>
    listDriftRuns(instance.database, stack, parse(paging, query, "the query")),
  ),
  onStack("view")("GET", `${STACK}/drift/runs/:run`, async (call) => describeDriftRun(call.instance.database, call.stack, await runIn(call))),
];
