// Managed runs, with the test in the part of the runner.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { backUp, restore, rotateKey } from "../../src/maintenance.js";
import { MAX_LOG_CHARACTERS } from "../../src/runs/logs.js";
import { MAX_POOLS } from "../../src/runs/pools.js";
import { MAX_QUEUED_RUNS, RUNS_KEPT } from "../../src/runs/queueing.js";
import { MAX_SCHEDULES } from "../../src/runs/schedules.js";
import { openDatabase } from "../../src/settings.js";
import { describeApproval } from "./approval-suite.js";
import { describeAuthors } from "./authors-suite.js";
import { folder, Harness, keyOf, type NewDatabase, ROOT } from "./harness.js";
import { COMMIT, options, REPOSITORY, RunServer, RunStack, source, variables } from "./run-harness.js";
import { describeSchedules } from "./schedules-suite.js";

const SECRET = "hush-hush-hush";
const summary = (sequence: number, result: string) => ({
  sequence,
  summaryEvent: { result, resourceChanges: { create: 1 } },
});

export function describeRuns(newDatabase: NewDatabase): void {
  const server = new RunServer(newDatabase);
  describe("the queue", () => describeQueue(server));
  describe("a job", () => describeJobs(server));
  describe("a runner that dies", () => describeDeaths(server));
  describe("settings", () => describeSettings(server));
  describe("the authors of settings", () => describeAuthors(server));
  describe("limits", () => describeLimits(server));
  describe("approval", () => describeApproval(server));
  describe("schedules and drift", () => describeSchedules(server));

  test("runs, settings and schedules outlast a rename, a rotation and a backup, which repeats nothing", async () => {
    const first = await Harness.create(newDatabase);
    const stack = await RunStack.create(first, variables({ KEY: { secret: SECRET } }));
    await stack.ok("POST /ttl/schedules", { timestamp: "2999-01-01T00:00:00Z" });
    const done = await stack.queue();
    const job = await stack.start();
    await (await job.begin("update", "a")).complete();
    await job.finish();
    const waiting = await stack.queue();
    await first.ok(`POST ${stack.path}/rename`, { newName: "later" });
    const renamed = new RunStack(first, "/api/stacks/acme/p/later", stack.pool, ROOT);
    expect((await renamed.take())?.id).toBe(waiting.id);
    const queued = await renamed.queue();
    const overdue = await renamed.ok("POST /ttl/schedules", { timestamp: "2998-01-01T00:00:00Z" });
    await first.close();
    const database = await openDatabase(first.settings, { mayCreate: false });
    await database.db.updateTable("schedules").set({ next_time: 1 }).where("id", "=", overdue.id).execute();
    await database.close();
    await rotateKey(Harness.settingsFor(first.settings, `${keyOf(2)},${keyOf(1)}`));
    const file = join(mkdtempSync(join(folder, "backup-")), "backup.gz");
    await backUp(first.settings, file);
    const settings = Harness.settingsFor(await newDatabase(), keyOf(2));
    await restore(settings, file);
    const second = await new Harness(settings).start();
    try {
      const copy = new RunStack(second, "/api/stacks/acme/p/later", stack.pool, ROOT);
      for (const run of [waiting, queued])
        expect(await copy.state(run)).toMatchObject({
          state: "cancelled",
          reason: expect.stringContaining("restored"),
        });
      expect((await copy.ok("GET /schedules")).schedules).toMatchObject([{ paused: false }, { paused: true }]);
      await copy.queue();
      expect((await copy.start()).started).toMatchObject({
        stack: "acme/p/later",
        settings: variables({ KEY: SECRET }),
      });
      expect((await copy.ok(`GET /${done.id}`)).updates).toMatchObject([{ version: 1, result: "succeeded" }]);
    } finally {
      await second.close();
    }
  });
}

function describeQueue(server: RunServer): void {
  test("runners that ask at once get one job of each stack, in order, and only of their pool", async () => {
    const [stack, foreign] = [await server.stack(), await server.stack()];
    const sibling = await server.stack({ agentPoolID: stack.pool.id });
    const runs = [await stack.queue(), await stack.queue("preview"), await sibling.queue()];
    expect(await stack.log(runs[1]!)).toContain("Run 1 is ahead of this one.");
    expect(await foreign.take()).toBeUndefined();
    const jobs = (await Promise.all(Array.from({ length: 6 }, () => stack.take()))).filter((job) => job !== undefined);
    expect(jobs.map(({ id }) => id).sort()).toEqual([runs[0]!.id, runs[2]!.id]);
    await jobs.find(({ id }) => id === runs[0]!.id)!.finish({ status: "failed" });
    expect((await stack.take())?.id).toBe(runs[1]!.id);
    expect(await stack.ok("GET ?pageSize=1&page=2")).toMatchObject({
      total: 2,
      deployments: [{ version: 1, status: "failed" }],
    });
  });

  test("a run waits for a pause to end, and for somebody's own update", async () => {
    const { harness } = server;
    const stack = await server.stack();
    await stack.ok("POST /pause");
    const run = await stack.queue();
    expect([await stack.take(), (await stack.ok(`GET /${run.id}`)).paused]).toEqual([undefined, true]);
    await stack.ok("POST /resume");
    await harness.ok("POST /api/orgs/acme/deployments/pause");
    expect([await stack.take(), (await stack.ok("GET /metadata")).organizationPaused]).toEqual([undefined, true]);
    await harness.ok("POST /api/orgs/acme/deployments/resume");
    const update = await harness.begin(stack.path);
    expect(await stack.take()).toBeUndefined();
    await harness.expire(update.id);
    expect((await stack.take())?.id).toBe(run.id);
  });

  test("a repeated request makes one run, and the queue has a limit", async () => {
    const stack = await server.stack();
    const send = () => stack.send("POST /", { operation: "update" }, ROOT, { "idempotency-key": "same" });
    const [first, second] = await Promise.all([send(), send()]);
    expect([first.status, first.text]).toEqual([202, second.text]);
    const { db } = server;
    const row = await db
      .selectFrom("runs")
      .selectAll()
      .where("id", "=", JSON.parse(first.text).id)
      .executeTakeFirstOrThrow();
    const copies = Array.from({ length: MAX_QUEUED_RUNS - 1 }, (_, index) => ({
      ...row,
      id: `${row.id}${index}`,
      version: index + 2,
    }));
    await db.insertInto("runs").values(copies).execute();
    expect(await stack.refusal("POST /", { operation: "update" })).toMatch(/^409 .*100 queued runs/);
    await server.harness.ok(`DELETE ${stack.path}`);
  });

  test("skipIntermediateDeployments skips only queued runs of the same operation and branch", async () => {
    const stack = await server.stack(options({ skipIntermediateDeployments: true }));
    const runs = [
      await stack.queue(),
      await stack.queue("refresh"),
      await stack.queue("update", source({ branch: "next" })),
      await stack.queue(),
    ];
    const states = await Promise.all(runs.map(async (run) => (await stack.state(run)).state));
    expect(states).toEqual(["skipped", "queued", "queued", "queued"]);
  });

  test("a pool's token can be replaced, and a pool that runs wait for is removed only by force", async () => {
    const { harness } = server;
    const stack = await server.stack();
    const pool = `/api/orgs/acme/agent-pools/${stack.pool.id}`;
    await harness.ok(`PATCH ${pool}`, { isDefault: true });
    await stack.ok("POST /settings", { agentPoolID: null });
    const run = await stack.queue();
    expect((await stack.ok(`GET /${run.id}`)).agentPool.id).toBe(stack.pool.id);
    await harness.ok(`POST ${pool}/token`);
    await expect(stack.take()).rejects.toThrow("401");
    expect(await harness.status(`DELETE ${pool}`)).toBe(409);
    await harness.ok(`DELETE ${pool}?force=true`);
    await server.keepUp();
    expect(await stack.state(run)).toMatchObject({
      state: "failed",
      reason: expect.stringContaining("has been removed"),
    });
    expect(await stack.refusal("POST /", { operation: "update" })).toMatch(/^400 .*no default runner pool/);
  });

  test("a writer cannot move a stack's runs to another team's pool", async () => {
    const [stack, { pool }] = [await server.stack(), await server.stack()];
    const request = { operation: "preview", agentPoolID: pool.id };
    for (const [call, body] of Object.entries({
      "POST /": request,
      "POST /settings": { agentPoolID: pool.id },
      "POST /schedules": { scheduleCron: "0 0 29 2 *", request },
    }))
      expect(await stack.refusal(call, body, server.writer)).toMatch(/^403 .*administrator of acme/);
    await stack.ok("POST /settings", { agentPoolID: pool.id }, server.approver);
    await stack.ok("PUT /settings", await stack.ok("GET /settings"), server.writer);
    await stack.ok("POST /", request, server.writer);
  });

  test("a run does not start for a requester who has lost the role", async () => {
    const stack = await server.stack();
    const as = await server.harness.newUser("leaver", "write", stack.path);
    const run = await stack.ok("POST /", { operation: "preview" }, as);
    await server.harness.ok(`PUT ${stack.path}/roles/leaver`, { role: "read" });
    expect(await (await stack.take())!.status("start", { attempt: "first" })).toBe(409);
    expect(await stack.state(run)).toMatchObject({ state: "failed", reason: expect.stringContaining("no longer has") });
  });
}

function describeJobs(server: RunServer): void {
  test("starts once, reports in order, and leaves its update, its steps and an audit trail", async () => {
    const { harness } = server;
    const stack = await server.stack();
    const run = await stack.queue();
    const job = await stack.start();
    expect(await job.ok("start", { attempt: "first" })).toEqual(job.started);
    expect(await job.status("start", { attempt: "second" })).toBe(409);
    const first = {
      sequence: 1,
      entries: [{ step: "Clone", status: "running" }, { text: "one\ntwo\n" }, { step: "Update", status: "running" }],
    };
    for (let times = 0; times < 2; times++) await job.ok("report", first);
    const update = await job.begin("update", "a");
    await job.ok("report", { sequence: 2, entries: [{ text: "created\0\n" }] });
    expect(await harness.status(`POST ${stack.path}/rename`, { newName: "x" })).toBe(409);
    await update.complete();
    expect(await harness.status(`DELETE ${stack.path}?force=true`)).toBe(409);
    const { nextToken } = await stack.ok(`GET /${run.id}/logs`);
    expect(await stack.ok(`GET /${run.id}/logs?continuationToken=${nextToken}`)).toMatchObject({
      lines: [],
      nextToken,
    });
    for (let times = 0; times < 2; times++) await job.finish();

    expect(await stack.log(run)).toMatch(
      /runner one\.\n\[Clone\]\none\ntwo\n\[Update\]\n\[pulumi update\]\ncreated\0\n$/,
    );
    expect((await stack.ok(`GET /${run.id}/logs`)).nextToken).toBeUndefined();
    expect(await stack.ok(`GET /${run.id}/logs?job=0&step=0&count=1`)).toMatchObject({
      lines: [{ line: "one\n" }],
      nextOffset: 1,
    });
    expect(await stack.ok("GET /version/1")).toMatchObject({
      status: "succeeded",
      requestedBy: { name: "writer" },
      jobs: [
        {
          status: "succeeded",
          steps: [
            { name: "Clone", status: "succeeded" },
            { name: "Update", status: "succeeded" },
          ],
        },
      ],
      updates: [{ updateID: update.id, version: 1 }],
      purlin: { commit: COMMIT, resourceChanges: { create: 1 } },
    });
    expect([await harness.status(`GET ${stack.path}`, undefined, job.token), await job.status("report")]).toEqual([
      401, 409,
    ]);
    const audit = await server.db
      .selectFrom("audit")
      .selectAll()
      .where("action", "like", "run.%")
      .orderBy("id")
      .execute();
    expect(audit.slice(-3).map(({ action }) => action)).toEqual(["run.create", "run.start", "run.end"]);
  });

  test("a preview cannot write, and its events end with the run's result", async () => {
    const { harness } = server;
    const stack = await server.stack();
    const run = await stack.queue("preview");
    const job = await stack.start();
    await expect(job.begin()).rejects.toThrow("403");
    await job.report({
      events: [{ sequence: 0, preludeEvent: {} }, summary(1, "succeeded"), { sequence: 2, cancelEvent: {} }],
    });
    const [{ updateID }] = await stack.ok(`GET /${run.id}/updates`);
    const events = `GET ${stack.path}/update/${updateID}/events`;
    expect(await harness.ok(events)).toEqual({ events: [{ sequence: 0, preludeEvent: {} }], continuationToken: "1" });
    expect(await stack.log(run)).toContain("[pulumi preview]");
    await job.finish({ status: "failed", reason: "the disk is full" });
    const last = await harness.ok(`${events}?continuationToken=1`);
    expect(last.continuationToken).toBeUndefined();
    expect(last.events).toMatchObject([
      { diagnosticEvent: { message: "the disk is full\n" } },
      summary(2, "failed"),
      { cancelEvent: {} },
    ]);
  });

  test("cannot succeed while its update has not", async () => {
    const stack = await server.stack();
    const run = await stack.queue();
    const job = await stack.start();
    await job.begin("update", "a");
    await job.finish();
    expect(await stack.state(run)).toMatchObject({ state: "failed", reason: "update 1 did not succeed" });
    expect(await server.harness.ids(stack.path)).toEqual(["a"]);
  });

  test("is cancelled at once in the queue, and otherwise keeps the stack until it has stopped", async () => {
    const stack = await server.stack();
    const [running, queued, forced] = [await stack.queue(), await stack.queue(), await stack.queue()];
    const job = await stack.start();
    const update = await job.begin("update", "a");
    for (const run of [queued, running, running]) await stack.ok(`POST /${run.id}/cancel`);
    expect([await job.ok("report"), await stack.take()]).toEqual([{ cancel: true }, undefined]);
    await update.complete("cancelled");
    await job.finish({ status: "failed" });
    for (const run of [running, queued])
      expect(await stack.state(run)).toMatchObject({ state: "cancelled", reason: "admin cancelled the run" });

    const stubborn = await stack.start();
    const { complete } = await stubborn.begin("update", "b");
    await stack.ok(`POST /${forced.id}/cancel?force=true`);
    await expect(complete()).rejects.toThrow("403");
    expect([await stubborn.status("report"), (await server.harness.ids(stack.path)).sort()]).toEqual([409, ["a", "b"]]);
  });

  test("output beyond the limit is left out, and the job goes on", async () => {
    const stack = await server.stack();
    const run = await stack.queue();
    const job = await stack.start();
    const { db } = server;
    const { details } = await db
      .selectFrom("runs")
      .select("details")
      .where("id", "=", run.id)
      .executeTakeFirstOrThrow();
    const nearlyFull = JSON.stringify({ ...JSON.parse(details), logCharacters: MAX_LOG_CHARACTERS - 100 });
    await db.updateTable("runs").set({ details: nearlyFull }).where("id", "=", run.id).execute();
    await job.report({ entries: ["fits\n", "does not\n", "nor this\n"].map((text) => ({ text })) });
    await job.finish();
    expect(await stack.log(run)).toMatch(/fits\nThe log has reached 16 MiB[^\n]*\n$/);
  });
}

function describeDeaths(server: RunServer): void {
  test("before the start: the run is queued again, but not for ever", async () => {
    const stack = await server.stack();
    const run = await stack.queue();
    for (let takes = 0; takes < 4; takes++) {
      const job = (await stack.take())!;
      await server.expire(run);
      expect(await job.status("start", { attempt: "late" })).toBe(takes < 3 ? 401 : 409);
    }
    expect(await stack.state(run)).toMatchObject({
      state: "failed",
      reason: expect.stringContaining("did not start it"),
    });
  });

  test("during an update: the run fails with every recorded step, and is not tried again", async () => {
    const { harness } = server;
    const stack = await server.stack();
    const [run, next] = [await stack.queue(), await stack.queue()];
    const job = await stack.start();
    const update = await job.begin("update", "a", "b");
    await server.expire(run);
    // Its CLI still has the update's lease.
    expect([(await stack.state(run)).state, await stack.take()]).toEqual(["running", undefined]);
    await harness.expire(update.id);
    await server.expire(run);
    expect(await stack.state(run)).toMatchObject({
      state: "failed",
      reason: expect.stringMatching(/runner one has not reported.*Update 1 is recorded/),
    });
    expect(await harness.ids(stack.path)).toEqual(["a", "b"]);
    expect((await harness.ok(`GET ${update.path}/events`)).events).toMatchObject([
      {},
      { summaryEvent: { result: "failed" } },
      {},
    ]);
    expect([await job.status("report"), await job.status("finish", { status: "succeeded" })]).toEqual([409, 409]);
    await expect(job.begin()).rejects.toThrow("401");
    expect((await stack.take())?.id).toBe(next.id);
  });
}

function describeLimits(server: RunServer): void {
  test("a job is asked to stop after 24 hours, and loses the stack an hour later", async () => {
    const stack = await server.stack();
    const run = await stack.queue();
    const job = await stack.start();
    async function reportAfter(hours: number) {
      const row = await server.db.selectFrom("runs").selectAll().where("id", "=", run.id).executeTakeFirstOrThrow();
      const details = JSON.parse(row.details);
      details.jobs[0].started = new Date(Date.now() - hours * 3600_000).toISOString();
      await server.db
        .updateTable("runs")
        .set({ details: JSON.stringify(details) })
        .where("id", "=", run.id)
        .execute();
      return [(await job.report({})).cancel, (await stack.state(run)).state];
    }
    expect(await reportAfter(23.5)).toEqual([false, "running"]);
    expect(await reportAfter(24.5)).toEqual([true, "running"]);
    expect(await reportAfter(25.5)).toEqual([true, "cancelled"]);
    expect([(await stack.state(run)).reason, await job.status("report")]).toEqual([
      expect.stringContaining("24 hours"),
      409,
    ]);
  });

  test("a stack keeps its latest runs, and older ones only while they are open", async () => {
    const stack = await server.stack();
    const [open, dropped, kept, latest] = [
      await stack.queue(),
      await stack.queue(),
      await stack.queue(),
      await stack.queue(),
    ];
    for (const { id } of [dropped, kept]) await stack.ok(`POST /${id}/cancel`);
    await server.db
      .updateTable("runs")
      .set({ version: RUNS_KEPT + 1 })
      .where("id", "=", latest.id)
      .execute();
    await stack.queue();
    const { deployments } = await stack.ok("GET /?sort=version&asc=true");
    expect(deployments.map(({ version }: { version: number }) => version)).toEqual([
      open.version,
      kept.version,
      RUNS_KEPT + 1,
      RUNS_KEPT + 2,
    ]);
    expect(await server.db.selectFrom("run_logs").selectAll().where("run_id", "=", dropped.id).execute()).toEqual([]);
  });

  test("a stack's schedules have a limit, at which they can still be changed", async () => {
    const stack = await server.stack();
    const body = { timestamp: "2999-01-01T00:00:00Z" };
    const { id } = await stack.ok("POST /ttl/schedules", body);
    const row = await server.db.selectFrom("schedules").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
    const copies = Array.from({ length: MAX_SCHEDULES - 2 }, (_, at) => ({ ...row, id: `${id}-${at}` }));
    await server.db.insertInto("schedules").values(copies).execute();
    await stack.ok("POST /ttl/schedules", body);
    expect(await stack.refusal("POST /ttl/schedules", body)).toMatch(/^400 .*50 schedules/);
    await stack.ok(`POST /ttl/schedules/${id}`, body);
  });

  test("an organization's pools have a limit", async () => {
    const { harness } = server;
    await harness.ok("POST /api/admin/organizations", { name: "crowded" });
    const add = (name: string) => harness.send("POST /api/orgs/crowded/agent-pools", { name });
    await add("first");
    const pools = server.db.selectFrom("runner_pools").selectAll();
    const row = await pools.where("organization", "=", "crowded").executeTakeFirstOrThrow();
    const names = Array.from({ length: MAX_POOLS - 2 }, (_, at) => `copy-${at}`);
    await server.db
      .insertInto("runner_pools")
      .values(names.map((name) => ({ ...row, id: name, name, token_hash: name })))
      .execute();
    expect([await add("last"), await add("beyond")]).toMatchObject([
      { status: 200 },
      { status: 400, text: expect.stringContaining("100 runner pools") },
    ]);
  });
}

function describeSettings(server: RunServer): void {
  test("git credentials that are sent back masked stay with their repository", async () => {
    const credentials = (accessToken: string, repoUrl?: string) => source({ repoUrl, gitAuth: { accessToken } });
    const other = "https://other.example.com/infra.git";
    const stack = await server.stack(credentials("git-hush"));
    for (const [repoUrl, gitAuth] of [
      [REPOSITORY, { accessToken: "git-hush" }],
      [other, undefined],
    ] as const) {
      await stack.queue("preview", credentials("[secret]", repoUrl));
      const job = await stack.start();
      expect(job.started.settings.sourceContext?.git?.gitAuth).toEqual(gitAuth);
      await job.finish();
    }

    const schedule = (git: object) => ({
      scheduleOnce: "2999-01-01T00:00:00Z",
      request: { operation: "preview", ...git },
    });
    const { id } = await stack.ok("POST /schedules", schedule(credentials("git-hush", REPOSITORY)));
    const moved = await stack.ok(`POST /schedules/${id}`, schedule(credentials("[secret]", other)));
    expect(moved.definition.request.sourceContext).toEqual({ git: { repoUrl: other } });
    expect(await stack.refusal("POST /schedules", schedule(credentials("git-hush")))).toMatch(/^400 .*repoUrl/);

    for (const [method, repoUrl] of [
      ["POST", other],
      ["PUT", other],
      ["PUT", undefined],
    ]) {
      await stack.ok("PUT /settings", credentials("git-hush", REPOSITORY));
      expect(JSON.stringify(await stack.ok(`${method} /settings`, credentials("[secret]", repoUrl)))).not.toContain(
        "gitAuth",
      );
    }
  });

  test("secrets are stored encrypted, shown to the job alone, and masked in all that it reports", async () => {
    const { harness } = server;
    const stack = await server.stack({
      ...variables({ KEY: { secret: SECRET }, secret: "plain" }),
      ...source({ gitAuth: { accessToken: "git-hush" } }),
    });
    const shown = await stack.ok("GET /settings");
    expect(shown.operationContext.environmentVariables).toMatchObject({
      KEY: { isSecret: true },
      secret: { value: "plain" },
    });
    expect(await stack.ok("PUT /settings", shown)).toEqual(shown);
    const run = await stack.queue("update", variables({ MORE: { secret: "more-hush" } }));
    const job = await stack.start();
    expect(job.started.settings).toMatchObject({
      ...variables({ KEY: SECRET, secret: "plain", MORE: "more-hush" }),
      ...source({ gitAuth: { accessToken: "git-hush" } }),
    });

    const leak = `${SECRET} more-hush git-hush ${job.started.stackToken}`;
    const events = [{ sequence: 0, diagnosticEvent: { message: leak, severity: "info" } }];
    await job.report({ entries: [{ step: SECRET, status: "running" }, { text: `${leak}\n` }], events });
    const update = await job.begin();
    await harness.ok(`POST ${update.path}/events/batch`, { events }, update.lease);
    const { sealed_settings: ciphertext } = await server.db
      .selectFrom("runs")
      .selectAll()
      .where("id", "=", run.id)
      .executeTakeFirstOrThrow();
    expect(await harness.status(`POST ${stack.path}/decrypt`, { ciphertext })).toBe(400);
    const during = await harness.dump();
    await job.finish({ status: "failed", reason: leak });
    expect(await stack.log(run)).toContain("[secret] [secret] [secret] [secret]\n");
    const everything = [during, await harness.dump(), shown, await stack.ok("GET /")];
    for (const { updateID } of await stack.ok(`GET /${run.id}/updates`))
      everything.push(await harness.ok(`GET ${stack.path}/update/${updateID}/events`));
    expect(everything).toHaveLength(6);
    expect(JSON.stringify(everything)).not.toMatch(new RegExp(`hush|${job.started.stackToken}`));
  });

  test("a request wins over the stored settings, which a queued run no longer follows", async () => {
    const stack = await server.stack({
      operationContext: { preRunCommands: ["true"], environmentVariables: { A: "stored", B: "stored" } },
      ...source({ gitAuth: { accessToken: "git-hush" } }),
    });
    // As Pulumi's client writes what is not given.
    await stack.queue("update", {
      executorContext: { workingDirectory: "" },
      sourceContext: { git: { repoUrl: "", branch: "", commit: COMMIT } },
      operationContext: { preRunCommands: [], operation: "", environmentVariables: { B: "", C: {} } },
      agentPoolID: null,
    });
    await stack.queue("update", source({ repoUrl: "git@example.com:other.git" }));
    await stack.ok("DELETE /settings");
    const first = await stack.start();
    expect(first.started.settings).toEqual({
      agentPoolID: stack.pool.id,
      ...source({ repoUrl: REPOSITORY, commit: COMMIT, gitAuth: { accessToken: "git-hush" } }),
      operationContext: { preRunCommands: ["true"], environmentVariables: { A: "stored", B: "", C: "" } },
    });
    await first.finish();
    expect((await stack.start()).started.settings.sourceContext).toEqual({
      git: { repoUrl: "git@example.com:other.git", branch: "main" },
    });
    expect(await stack.refusal("POST /", { operation: "update" })).toMatch(/^400 .*needs a git repository/);
  });

  test("what is malformed or not honoured is refused, and changes nothing", async () => {
    const stack = await server.stack();
    const before = await stack.ok("GET /settings");
    const refused: [object, string][] = [
      [{ gitHub: { repository: "a/b" } }, "gitHub: this server does not have"],
      [{ cacheOptions: { enable: true } }, "cacheOptions"],
      [{ operationContext: { oidc: { aws: { roleArn: "x" } } } }, "environment"],
      [{ executorContext: { executorImage: { reference: "x", credentials: { username: "u" } } } }, "pull secret"],
      [{ approval: false }, "Unrecognized"],
      [{ agentPoolID: "absent" }, "no runner pool"],
      ...["--upload-pack=x", "ext::sh -c x", "https://me:hush@example.com/a", "ssh://-x/a", "a\nb"].map(
        (repoUrl): [object, string] => [source({ repoUrl }), "repoUrl"],
      ),
      [source({ branch: "--force" }), "branch"],
      [source({ commit: "HEAD" }), "commit"],
      [source({ repoDir: "a/../.." }), "repoDir"],
      [source({ branch: "a", tag: "b" }), "only one"],
      [source({ gitAuth: { sshAuth: { password: "hush" } } }), "needs sshPrivateKey"],
      [variables({ "KEY=hush": "" }), "names"],
      [variables({ PULUMI_BACKEND_URL: "file://." }), "reserved"],
      [variables({ KEY: "hush\0" }), "NUL"],
      [variables({ KEY: { ciphertext: "AAAA" } }), "KEY"],
      [variables({ KEY: { secret: "[secret]" } }), "no secret is stored"],
    ];
    for (const [settings, words] of refused) {
      for (const answer of [
        await stack.refusal("POST /settings", settings),
        await stack.refusal("POST /", { operation: "update", ...settings }),
      ])
        expect([answer.slice(0, 3), answer, answer.includes("hush")]).toEqual([
          "400",
          expect.stringContaining(words),
          false,
        ]);
    }
    expect([await stack.ok("GET /settings"), (await stack.ok("GET /")).total]).toEqual([before, 0]);
  });
}
