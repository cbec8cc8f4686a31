// The server's side of managed runs, against Pulumi's document and CLI, and across crashes. The test is the runner.
import { Harness, newSqlite } from "../../packages/server/test/support/harness.js";
import { REPOSITORY, RunStack, source, variables } from "../../packages/server/test/support/run-harness.js";
import { describeWithCorpus } from "../support/corpus.js";
import { checkAnswer, OPENAPI_FILE } from "../support/openapi.js";
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { eventually, removeSandboxes } from "../support/sandbox.js";
import { sandboxOn, startPostgres, stopProcesses } from "./support/processes.js";

const FAR = "2999-01-01T00:00:00Z";
let harness: Harness;
beforeAll(async () => void (harness = await Harness.create(newSqlite)));
afterAll(() => harness.close());
afterAll(stopProcesses);
afterAll(removeSandboxes);

describeWithCorpus("Pulumi's OpenAPI document", [OPENAPI_FILE], () => {
  test("allows every answer of the routes that it has", async () => {
    const stack = await RunStack.create(harness);
    const [D, ORG] = [`${stack.path}/deployments`, "/api/orgs/acme"];
    const check = async (call: string, body?: object) => checkAnswer(call, await harness.send(call, body));
    const settings = {
      ...source({ repoUrl: REPOSITORY, tag: "v1", gitAuth: { basicAuth: { userName: "me", password: "hush" } } }),
      ...variables({ A: "plain", B: { secret: "hush" } }),
      executorContext: { executorImage: "example.com/runner:1" },
      agentPoolID: stack.pool.id,
    };
    for (const method of ["PUT", "POST"]) await check(`${method} ${D}/settings`, settings);
    const drift = await check(`POST ${D}`, {
      operation: "detect-drift",
      operationContext: { options: { remediateIfDriftDetected: true } },
    });
    const detection = await stack.start();
    await detection.report({
      entries: [{ step: "Look", status: "running" }, { text: "a\nb\n" }],
      events: [{ sequence: 0 }],
    });
    await detection.finish({ resourceChanges: { update: 1 } });
    const remediation = await stack.start();
    await remediation.begin("update", "a");
    const queued = await check(`POST ${D}`, { operation: "destroy" });

    const schedules = {
      schedules: { scheduleOnce: FAR, request: { operation: "update", ...settings } },
      "drift/schedules": { scheduleCron: "0 0 29 2 *" },
      "ttl/schedules": { timestamp: FAR },
    };
    for (const [path, body] of Object.entries(schedules)) {
      const { id } = await check(`POST ${D}/${path}`, body);
      await check(`POST ${D}/${path}/${id}`, body);
      await harness.server.instance.database.db
        .updateTable("schedules")
        .set({ next_time: 1 })
        .where("id", "=", id)
        .execute();
      await eventually(
        async () => (await check(`GET ${D}/schedules/${id}/history`)).scheduleHistoryEvents.length,
        "it fires",
      );
      await check(`GET ${D}/schedules`);
      for (const call of ["GET @", "POST @/pause", "POST @/resume", "DELETE @"])
        await check(call.replace("@", `${D}/schedules/${id}`));
    }
    for (const { id, version } of [drift, remediation, queued])
      for (const path of [id, `version/${version}`, `${id}/logs`, `${id}/updates`]) await check(`GET ${D}/${path}`);
    for (const path of ["", "/settings", "/metadata", `/${drift.id}/logs?job=0&step=0&count=1`])
      await check(`GET ${D}${path}`);
    for (const path of ["status", "runs", `runs/${drift.id}`]) await check(`GET ${stack.path}/drift/${path}`);
    for (const path of [`${queued.id}/cancel`, "pause", "resume"]) await check(`POST ${D}/${path}`);
    await check(`DELETE ${D}/settings`);

    const pool = `${ORG}/agent-pools/${(await check(`POST ${ORG}/agent-pools`, { name: "more", description: "" })).id}`;
    await check(`PATCH ${pool}`, { name: "most", description: "Big machines" });
    for (const path of ["deployments/pause", "deployments/resume"]) await check(`POST ${ORG}/${path}`);
    for (const call of [`GET ${pool}`, `DELETE ${pool}`, `GET ${ORG}/agent-pools`]) await check(call);
    expect((await check(`GET ${ORG}/deployments`)).total).toBe(6);
  });
});

(PEER_MINOR >= 260 ? describe : describe.skip)("Pulumi's CLI", () => {
  async function open() {
    const stack = await RunStack.create(harness);
    const name = stack.path.replace("/api/stacks/", "");
    const box = sandboxOn(harness.server.url, { PULUMI_ACCESS_TOKEN: "root-token", PULUMI_EXPERIMENTAL: "true" });
    const start = (args: string, ...more: string[]) =>
      box.run([...args.split(" "), ...more, "--stack", name], asPeer(box));
    async function pulumi(args: string, ...more: string[]): Promise<string> {
      const { code, stdout, all } = await start(args, ...more);
      expect([args, code && all]).toEqual([args, 0]);
      return stdout;
    }
    return {
      stack,
      start,
      pulumi,
      json: async (args: string, ...more: string[]) => JSON.parse(await pulumi(args, ...more, "--output=json")),
    };
  }

  test("edits settings and schedules, and lists, reads and cancels runs", async () => {
    const { stack, start, pulumi, json } = await open();
    await pulumi(
      "deployment settings edit --env A=plain --env GONE=1 --secret-env B=hush --folder infra --pre-run-command true",
    );
    await pulumi("deployment settings edit --remove-env GONE --commit abcdef0");
    const shown = await pulumi("deployment settings get");
    expect([/infra/.test(shown), /abcdef0/.test(shown), /hush|GONE|main/.test(shown)]).toEqual([true, true, false]);
    expect((await start("deployment settings edit --github-repo a/b")).all).toContain(
      "this server does not have that setting",
    );

    const raw = await json("stack schedule new --kind raw --operation destroy --cron", "0 0 29 2 *");
    const drift = await json("stack schedule new --kind drift --cron", "0 0 29 2 *");
    const ttl = await json(`stack schedule new --kind ttl --once ${FAR}`);
    expect([raw.type, drift.type, ttl.type]).toEqual(["raw", "drift", "ttl"]);
    expect(await json(`stack schedule edit ${raw.id} --operation refresh`)).toMatchObject({
      settings: "pulumi refresh",
    });
    expect(await json(`stack schedule edit ${drift.id} --auto-remediate`)).toMatchObject({
      settings: "detect + auto-remediate",
    });
    expect(await json(`stack schedule edit ${ttl.id} --delete-after-destroy`)).toMatchObject({
      settings: "destroy + delete stack",
    });
    await pulumi(`stack schedule remove ${raw.id} --yes`);
    expect(await pulumi("stack schedule list")).not.toContain(raw.id);

    await pulumi("deployment run detect-drift --suppress-stream-logs");
    const job = await stack.start();
    expect(job.started.settings.operationContext.environmentVariables).toEqual({ A: "plain", B: "hush" });
    await job.report({ entries: [{ step: "Look", status: "running" }, { text: "found\n" }] });
    await job.finish({ resourceChanges: { update: 1 } });
    expect(await json("stack drift status")).toMatchObject({ driftDetected: true });
    expect(await pulumi("stack drift list")).toMatch(/succeeded.*yes/);
    expect(await pulumi("deployment log 1 --all")).toContain("[Look]\nfound\n");
    const queued = await stack.queue();
    await pulumi(`deployment cancel ${queued.id} --yes`);
    expect(await pulumi("deployment get 2")).toContain("failed");
    expect(await pulumi("deployment list --sort created --asc")).toMatch(/succeeded.*failed/s);
    await pulumi("deployment settings destroy --yes");
    expect((await stack.send("GET /settings")).status).toBe(404);
  });

  test("follows a run through its approval, and fails if its runner dies in the update", async () => {
    const { stack, start } = await open();
    const approver = await harness.newUser("approver", "admin");
    await stack.ok("PUT /approval", { required: true });
    for (const survives of [true, false]) {
      const following = start("up --yes --remote --remote-inherit-settings");
      let early: string | undefined;
      void following.then(({ all }) => (early = all));
      await eventually(
        async () => early ?? (await stack.ok("GET /")).deployments[0]?.status === "not-started",
        "a run is queued",
      );
      expect(early).toBeUndefined();
      const planning = await stack.start();
      await planning.report({ entries: [{ text: "the preview\n" }], events: [{ sequence: 0, cancelEvent: {} }] });
      await planning.finish({ plan: "plan" });
      await stack.ok(`POST /${planning.id}/approve`, {}, approver);
      const job = await stack.start();
      const update = await job.begin("update");
      const events = [{ sequence: 0, diagnosticEvent: { message: "the update\n", severity: "info", color: "never" } }];
      await harness.ok(`POST ${update.path}/events/batch`, { events }, update.lease);
      await job.ok("report");
      const { db } = harness.server.instance.database;
      if (survives) await update.complete().then(() => job.finish());
      else {
        await db.updateTable("updates").set({ lease_expires: 1 }).where("id", "=", update.id).execute();
        await db.updateTable("runs").set({ due: 1 }).where("id", "=", job.id).execute();
      }
      const { code, all } = await following;
      expect(all).toMatch(/the preview.*awaits approval.*approver approved.*the update/s);
      expect([code === 0, all.includes("has not reported")]).toEqual([survives, !survives]);
    }
  });
});

test("on two instances a schedule fires once, and a run outlasts a crash of PostgreSQL and the end of an instance", async () => {
  const postgres = await startPostgres();
  const database = await postgres.createDatabase();
  const first = await Harness.create(async () => ({ database }));
  const second = await new Harness(first.settings).start();
  const open = [first, second];
  try {
    const stack = await RunStack.create(first);
    await stack.ok("POST /schedules", { scheduleOnce: new Date().toISOString(), request: { operation: "update" } });
    await eventually(async () => (await stack.ok("GET /")).total > 0, "the schedule fires");
    const job = await stack.start();
    await job.report({ entries: [{ text: "before\n" }] });
    const update = await job.begin("update", "a");
    await postgres.crash();
    await open.shift()!.close();
    Object.assign(stack, { harness: second });
    await eventually(async () => (await job.status("report")) === 200, "the other instance has the database again");
    expect(await job.status("start", { attempt: "second" })).toBe(409);
    await second.ok(`POST ${update.path}/complete`, { status: "succeeded" }, update.lease);
    await job.finish();
    expect(await stack.ok("GET /")).toMatchObject({
      total: 1,
      deployments: [{ status: "succeeded", updates: [{ version: 1 }] }],
    });
    expect([await second.ids(stack.path), await stack.log(job)]).toEqual([["a"], expect.stringContaining("before\n")]);
  } finally {
    for (const instance of open) await instance.close();
  }
});
