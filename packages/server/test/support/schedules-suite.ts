// Schedules, drift and a stack's time to live.
import { options, type RunServer, type RunStack, variables } from "./run-harness.js";

const LEAP_DAYS = "0 0 29 2 *";
const FAR = "2999-01-01T00:00:00.000Z";

export function describeSchedules(server: RunServer): void {
  /** Lets the schedule's time come, with several rounds of upkeep at once. */
  async function fire({ id }: { id: string }): Promise<void> {
    await server.db.updateTable("schedules").set({ next_time: 1 }).where("id", "=", id).execute();
    await Promise.all([1, 2, 3].map(() => server.keepUp()));
  }

  async function results(stack: RunStack, { id }: { id: string }): Promise<string[]> {
    return (await stack.ok(`GET /schedules/${id}/history`)).scheduleHistoryEvents.map(
      ({ result }: { result: string }) => result,
    );
  }

  async function detect(stack: RunStack, resourceChanges: object, request = {}) {
    const run = await stack.queue("detect-drift", request);
    await (await stack.start()).finish({ resourceChanges });
    return run;
  }

  test("a schedule fires once, in its author's name, and not again while its run is open or it is paused", async () => {
    const stack = await server.stack();
    const request = { operation: "refresh", ...variables({ KEY: { secret: "hush-hush" } }) };
    const schedule = await stack.ok("POST /schedules", { scheduleCron: LEAP_DAYS, request }, server.writer);
    expect([schedule.nextExecution, JSON.stringify(schedule).includes("hush")]).toEqual([
      expect.stringMatching(/-02-29T00:00:00.000Z$/),
      false,
    ]);
    await stack.ok(
      `POST /schedules/${schedule.id}`,
      { scheduleCron: LEAP_DAYS, request: schedule.definition.request },
      server.writer,
    );
    await fire(schedule);
    await fire(schedule);
    expect(await results(stack, schedule)).toEqual(["skipped: run 1 has not ended", "queued"]);
    expect(await stack.ok("GET /")).toMatchObject({
      total: 1,
      deployments: [{ initiator: "schedule", requestedBy: { name: "writer" } }],
    });
    const job = await stack.start();
    expect(job.started).toMatchObject({ operation: "refresh", settings: variables({ KEY: "hush-hush" }) });
    await job.finish();

    await stack.ok(`POST /schedules/${schedule.id}/pause`);
    await fire(schedule);
    await stack.ok(`POST /schedules/${schedule.id}/resume`);
    await server.keepUp();
    expect(await stack.take()).toBeUndefined();
    await stack.ok("DELETE /settings");
    await fire(schedule);
    expect((await results(stack, schedule))[0]).toMatch(/^failed: a run needs a git repository/);
    expect((await stack.ok(`GET /schedules/${schedule.id}`)).nextExecution).toBe(schedule.nextExecution);
  });

  test("a time that is malformed, past or never is refused", async () => {
    const stack = await server.stack();
    for (const scheduleCron of ["", "often", "* * * * * *", "0 0 31 2 *", "61 * * * *", FAR])
      expect(await stack.refusal("POST /drift/schedules", { scheduleCron })).toMatch(/^400 .*scheduleCron/);
    expect(await stack.refusal("POST /ttl/schedules", { timestamp: "2020-01-01T00:00:00Z" })).toMatch(
      /^400 .*in the past/,
    );
    expect(await stack.refusal("POST /ttl/schedules", { timestamp: "tomorrow" })).toMatch(/^400 .*expected a time/);
    expect(
      await stack.refusal("POST /schedules", {
        scheduleCron: LEAP_DAYS,
        scheduleOnce: FAR,
        request: { operation: "update" },
      }),
    ).toMatch(/^400 .*either/);
  });

  test("drift stays until a later detection finds none, or a refresh accepts it", async () => {
    const { harness } = server;
    const stack = await server.stack();
    const isDrifted = async () => (await harness.ok(`GET ${stack.path}/drift/status`)).driftDetected;
    await detect(stack, { same: 1, update: 1 });
    expect([await isDrifted(), await stack.take()]).toEqual([true, undefined]);
    await stack.queue("detect-drift");
    await (await stack.start()).finish({ status: "failed" });
    expect(await isDrifted()).toBe(true);
    await detect(stack, { same: 2 });
    expect(await isDrifted()).toBe(false);
    await detect(stack, { delete: 1 });
    const { path, lease } = await harness.begin(stack.path, { kind: "refresh" });
    await harness.ok(`POST ${path}/complete`, { status: "succeeded" }, lease);
    expect(await isDrifted()).toBe(false);
  });

  test("a drift schedule remediates in a run of its own, and webhooks hear of each part", async () => {
    const { harness } = server;
    const stack = await server.stack();
    await harness.ok(`POST ${stack.path}/hooks`, {
      displayName: "All",
      payloadUrl: server.hookUrl,
      groups: ["deployments"],
    });
    await fire(await stack.ok("POST /drift/schedules", { scheduleCron: LEAP_DAYS, autoRemediate: true }));
    await (await stack.start()).finish({ resourceChanges: { update: 1 } });
    expect(await harness.ok(`GET ${stack.path}/drift/status`)).toMatchObject({
      driftDetected: true,
      runInProgress: true,
    });
    const job = await stack.start();
    expect(job.started).toMatchObject({ operation: "remediate-drift", phase: "whole" });
    const update = await job.begin();
    await update.complete();
    await job.finish();
    expect(await harness.ok(`GET ${stack.path}/drift/status`)).toMatchObject({
      driftDetected: false,
      runInProgress: false,
    });
    expect((await harness.ok(`GET ${stack.path}/drift/runs`)).driftRuns).toMatchObject([
      {
        status: "succeeded",
        driftDetected: true,
        detectUpdate: { resourceChanges: { update: 1 } },
        remediateUpdate: { updateId: update.id },
      },
    ]);
    const deliveries = await server.db.selectFrom("webhook_deliveries").select("event").orderBy("id").execute();
    const lifeOfRun = ["deployment_queued", "deployment_started", "deployment_succeeded"];
    expect(deliveries.map(({ event }) => JSON.parse(event).name)).toEqual([
      ...lifeOfRun,
      "drift_detected",
      ...lifeOfRun,
      "drift_remediation_succeeded",
    ]);
  });

  test("remediation waits for approval, and is not queued a second time meanwhile", async () => {
    const stack = await server.stack();
    await stack.ok("PUT /approval", { required: true });
    await server.harness.ok(`POST ${stack.path}/hooks`, {
      name: "approvers",
      payloadUrl: server.hookUrl,
      filters: ["deployment_planned"],
    });
    await detect(stack, { update: 1 }, options({ remediateIfDriftDetected: true }));
    const job = await stack.start();
    expect(job.started).toMatchObject({ operation: "remediate-drift", phase: "plan" });
    await job.finish({ plan: "the-plan" });
    await detect(stack, { update: 1 }, options({ remediateIfDriftDetected: true }));
    expect((await stack.ok("GET /")).total).toBe(3);
    const told = await server.db
      .selectFrom("webhook_deliveries")
      .select("event")
      .where("event", "like", "%deployment_planned%")
      .execute();
    expect(told.map(({ event }) => JSON.parse(event).fields)).toEqual([
      { version: 2, operation: "remediate-drift", status: "running" },
    ]);
  });

  test("a schedule whose author has lost the role leaves a failed run, of which webhooks hear", async () => {
    const { harness } = server;
    const stack = await server.stack();
    const author = await harness.newUser("departed", "write");
    const hook = { name: "failures", payloadUrl: server.hookUrl, filters: ["drift_detection_failed"] };
    await harness.ok(`POST ${stack.path}/hooks`, hook);
    const schedule = await stack.ok("POST /drift/schedules", { scheduleCron: LEAP_DAYS }, author);
    await harness.ok("DELETE /api/admin/users/departed");
    await fire(schedule);
    const reason = expect.stringContaining("no longer has the role write");
    expect((await stack.ok("GET /")).deployments).toMatchObject([
      { status: "failed", initiator: "schedule", requestedBy: { name: "departed" }, purlin: { reason } },
    ]);
    const told = server.db.selectFrom("webhook_deliveries").select("id");
    expect(await told.where("event", "like", "%drift_detection_failed%").execute()).toHaveLength(1);

    await stack.ok(`POST /drift/schedules/${schedule.id}`, { scheduleCron: LEAP_DAYS }, server.writer);
    await fire(schedule);
    expect(await results(stack, schedule)).toEqual(["queued", reason]);
  });

  test("extending or removing a time to live cancels the destroy that it has queued, unless that has started", async () => {
    const stack = await server.stack();
    const schedule = await stack.ok("POST /ttl/schedules", { timestamp: FAR });
    const extend = (year: number) =>
      stack.ok(`POST /ttl/schedules/${schedule.id}`, { timestamp: `${year}-01-01T00:00:00Z` });
    await fire(schedule);
    await extend(3000);
    expect(await stack.take()).toBeUndefined();
    await fire(schedule);
    const job = await stack.start();
    await extend(3001);
    await job.finish();
    await fire(schedule);
    await stack.ok(`DELETE /schedules/${schedule.id}`);
    expect((await stack.ok("GET /?sort=version&asc=true")).deployments).toMatchObject([
      { purlin: { state: "cancelled", reason: "admin moved its schedule" } },
      { purlin: { state: "succeeded" } },
      { purlin: { state: "cancelled", reason: "admin removed its schedule" } },
    ]);
  });

  test("a time to live destroys once, and removes the stack only if it is empty and has no further use", async () => {
    const { harness } = server;
    const cases: [string, (stack: RunStack) => Promise<unknown>, string[]][] = [
      ["", async () => undefined, []],
      ["still contains resources", async () => undefined, ["protected"]],
      ["run 2 is to update it", (stack) => stack.queue(), []],
      ["it has been updated since", (stack) => harness.begin(stack.path), []],
    ];
    for (const [reason, meanwhile, left] of cases) {
      const stack = await server.stack();
      const schedule = await stack.ok("POST /ttl/schedules", { timestamp: FAR, deleteAfterDestroy: true });
      await fire(schedule);
      expect(await stack.ok(`GET /schedules/${schedule.id}`)).toMatchObject({ scheduleOnce: FAR, nextExecution: "" });
      const job = await stack.start();
      await (await job.begin("destroy", ...left)).complete();
      await job.finish();
      await meanwhile(stack);
      await server.expire(job);
      expect(await harness.status(`GET ${stack.path}`)).toBe(reason ? 200 : 404);
      if (reason) expect(await stack.log(job)).toContain(reason);
    }
  });
}
