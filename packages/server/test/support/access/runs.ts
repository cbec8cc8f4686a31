import { type AccessTable, type Row, T } from "../access-table.js";
import { S } from "../harness.js";

const D = `${T}/deployments`;
const ORG = "/api/orgs/:organization";
const POOLS = "/api/orgs/acme/agent-pools";
const SOURCE = { sourceContext: { git: { repoUrl: "https://git.example.com/infra.git" } } };
const YEARLY = { scheduleCron: "0 0 29 2 *" };
const SCHEDULES = {
  schedules: { ...YEARLY, request: { operation: "preview" } },
  "drift/schedules": YEARLY,
  "ttl/schedules": { timestamp: "2999-01-01T00:00:00Z" },
};

export const table: AccessTable = {
  rows: [
    [`POST ${D}`, "stack write", 202, { operation: "preview" }],
    [`GET ${D}`, "stack view", 200],
    [`GET ${D}/:run`, "stack view", 200],
    [`GET ${D}/version/:runVersion`, "stack view", 200],
    [`GET ${D}/:run/logs`, "stack read", 200],
    [`GET ${D}/:run/updates`, "stack view", 200],
    [`POST ${D}/:run/cancel`, "stack write", 200],
    [`POST ${D}/:run/approve`, "stack admin", 409],
    [`POST ${D}/:run/reject`, "stack admin", 409],
    [`GET ${D}/approval`, "stack view", 200],
    [`PUT ${D}/approval`, "stack admin", 200, { required: false }],
    [`POST ${D}/pause`, "stack admin", 200],
    [`POST ${D}/resume`, "stack admin", 200],
    [`GET ${D}/metadata`, "stack view", 200],
    [`GET ${D}/settings`, "stack read", 200],
    [`PUT ${D}/settings`, "stack write", 200, SOURCE],
    [`POST ${D}/settings`, "stack write", 200, SOURCE],
    [`DELETE ${D}/settings`, "stack write", 200],
    [`GET ${T}/drift/status`, "stack view", 200],
    [`GET ${T}/drift/runs`, "stack view", 200],
    [`GET ${T}/drift/runs/:run`, "stack view", 200],
    ...Object.entries(SCHEDULES).flatMap(([path, body]): Row[] => [
      [`POST ${D}/${path}`, "stack write", 200, body],
      [`POST ${D}/${path}/:schedule`, "stack write", 200, body],
    ]),
    [`GET ${D}/schedules`, "stack view", 200],
    [`GET ${D}/schedules/:schedule`, "stack view", 200],
    [`GET ${D}/schedules/:schedule/history`, "stack view", 200],
    [`POST ${D}/schedules/:schedule/pause`, "stack write", 200],
    [`POST ${D}/schedules/:schedule/resume`, "stack write", 200],
    [`DELETE ${D}/schedules/:schedule`, "stack write", 200],
    [`GET ${ORG}/deployments`, "organization view", 200],
    [`POST ${ORG}/deployments/pause`, "organization admin", 200],
    [`POST ${ORG}/deployments/resume`, "organization admin", 200],
    [`GET ${ORG}/agent-pools`, "organization view", 200],
    [`POST ${ORG}/agent-pools`, "organization admin", 409, { name: "spare" }],
    [`GET ${ORG}/agent-pools/:pool`, "organization view", 200],
    [`PATCH ${ORG}/agent-pools/:pool`, "organization admin", 200, { description: "For nothing" }],
    [`POST ${ORG}/agent-pools/:pool/token`, "organization admin", 200],
    [`DELETE ${ORG}/agent-pools/:pool`, "organization admin", 204],
    ["POST /api/runner/take", "only pool", 204, { runner: "one" }],
    ["POST /api/runner/start", "only job", 200, { attempt: "first" }],
    ["POST /api/runner/report", "only job", 200],
    ["POST /api/runner/finish", "only job", 204, { status: "failed" }],
  ],

  async prepare(harness) {
    for (const name of ["main", "spare"]) await harness.send(`POST ${POOLS}`, { name });
    if ((await harness.status(`GET ${S}/deployments/settings`)) === 404)
      await harness.ok(`PUT ${S}/deployments/settings`, SOURCE);
    const [run] = (await harness.ok(`GET ${S}/drift/runs`)).driftRuns;
    const [schedule] = (await harness.ok(`GET ${S}/deployments/schedules`)).schedules;
    return {
      pool: "spare",
      runVersion: "1",
      run: (run ?? (await harness.ok(`POST ${S}/deployments`, { operation: "detect-drift" }))).id,
      schedule: (schedule ?? (await harness.ok(`POST ${S}/deployments/drift/schedules`, YEARLY))).id,
    };
  },

  async callers(harness) {
    const pool = `token ${(await harness.ok(`POST ${POOLS}`, { name: "own" })).tokenValue}`;
    const request = { ...SOURCE, operation: "preview", agentPoolID: "own" };
    await harness.ok(`POST ${await harness.newStack("with-job")}/deployments`, request);
    const { jobToken } = await harness.ok("POST /api/runner/take", { runner: "one", leaseSeconds: 900 }, pool);
    return { pool, job: `token ${jobToken}` };
  },
};
