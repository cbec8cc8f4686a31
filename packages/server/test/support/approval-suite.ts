// Approval, and the ways in which a requester might do without it.
import { authenticate } from "../../src/access/tokens.js";
import { decideRun } from "../../src/runs/approval.js";
import { lockStack } from "../../src/stacks/locking.js";
import { ROOT, stateOf } from "./harness.js";
import { COMMIT, options, REPOSITORY, type RunServer, source, variables } from "./run-harness.js";

export function describeApproval(server: RunServer): void {
  async function guarded(policy: object = {}) {
    const stack = await server.stack();
    await stack.ok("PUT /approval", { required: true, ...policy });
    return stack;
  }

  async function planned(operation = "update", policy: object = {}) {
    const stack = await guarded(policy);
    const run = await stack.queue(operation);
    await (await stack.start()).finish({ plan: "the-plan" });
    return { stack, run };
  }

  test("a run stops after its plan, somebody else approves, and one update applies that plan at that commit", async () => {
    const stack = await guarded();
    const run = await stack.queue();
    const planning = await stack.start();
    expect(planning.started.phase).toBe("plan");
    await expect(planning.begin()).rejects.toThrow("403");
    expect(await stack.refusal(`POST /${run.id}/approve`, {}, server.approver)).toMatch(/^409/);
    for (const lacking of [{ plan: "the-plan" }, { commit: COMMIT }])
      expect(await planning.status("finish", { status: "succeeded", ...lacking })).toBe(400);
    await planning.finish({ plan: "the-plan", resourceChanges: { create: 1 } });
    expect(await stack.state(run)).toMatchObject({ state: "awaiting-approval", resourceChanges: { create: 1 } });
    expect([await stack.take(), JSON.stringify(await server.harness.dump()).includes("the-plan")]).toEqual([
      undefined,
      false,
    ]);

    await stack.ok("POST /settings", source({ branch: "moved" }));
    for (let times = 0; times < 2; times++)
      await stack.ok(`POST /${run.id}/approve`, { comment: "Fine" }, server.approver);
    const applying = await stack.start();
    expect(applying.started).toMatchObject({ phase: "apply", plan: "the-plan" });
    expect(applying.started.settings.sourceContext).toEqual({ git: { repoUrl: REPOSITORY, commit: COMMIT } });
    expect(await applying.status("report", { commit: "b".repeat(40) })).toBe(409);
    await expect(applying.begin("destroy")).rejects.toThrow("approved for update");
    await (await applying.begin("update", "a")).complete();
    await expect(applying.begin()).rejects.toThrow("changed since");
    await applying.finish();
    expect(await stack.state(run)).toMatchObject({ state: "succeeded", decision: { by: "approver", comment: "Fine" } });
  });

  test("the requester cannot approve, whatever the role, and other writers only if the stack says so", async () => {
    const colleague = await server.harness.newUser("colleague", "write");
    const { stack, run } = await planned();
    for (const as of [server.writer, colleague])
      expect(await stack.refusal(`POST /${run.id}/approve`, {}, as)).toMatch(/^403 .*admin/);
    await stack.ok("PUT /approval", { required: true, approverRole: "write" });
    expect(await stack.refusal(`POST /${run.id}/approve`, {}, server.writer)).toMatch(/^403 .*somebody else/);
    await stack.ok(`POST /${run.id}/reject`, { comment: "Not today" }, colleague);
    expect(await stack.state(run)).toMatchObject({
      state: "rejected",
      reason: "colleague rejected the run: Not today",
    });
    expect(await stack.refusal(`POST /${run.id}/approve`)).toMatch(/^409/);

    const own = await stack.ok("POST /", { operation: "refresh" });
    await (await stack.start()).finish({ plan: "the-plan" });
    expect(await stack.refusal(`POST /${own.id}/approve`)).toMatch(/^403 .*somebody else/);
  });

  test("a CI job's token does not approve", async () => {
    const { stack, run } = await planned();
    const { id } = await server.harness.ok(`GET ${stack.path}`);
    const deciding = server.harness.server.instance.database.write(async (queries) => {
      const caller = {
        ...(await authenticate(queries, "root-token", "")),
        scope: { organization: "acme", issuerId: "ci" },
      };
      return decideRun(await lockStack(queries, id), { caller, role: "admin" }, run.id, {
        approved: true,
        comment: "",
      });
    });
    await expect(deciding).rejects.toThrow("approved by a person");
  });

  test("nobody changes the stack outside a run, not even an administrator", async () => {
    const { harness } = server;
    const stack = await guarded();
    for (const as of [server.writer, ROOT]) {
      for (const kind of ["update", "refresh", "destroy"])
        await expect(harness.begin(stack.path, { kind, as })).rejects.toThrow("requires approval");
      const statuses = [
        await harness.status(`POST ${stack.path}/import`, stateOf(), as),
        await harness.status(`POST ${stack.path}/rename`, { newName: "free" }, as),
        await harness.status(`DELETE ${stack.path}`, undefined, as),
      ];
      expect(statuses).toEqual([403, 403, 403]);
      await harness.begin(stack.path, { kind: "preview", as });
    }
    await stack.ok("DELETE /settings");
    await expect(harness.begin(stack.path)).rejects.toThrow("requires approval");
    await stack.ok("PUT /approval", { required: false });
    await harness.begin(stack.path);
  });

  test("a requester's own code, commands or variables do not run, by request, by schedule or by editing the settings", async () => {
    const { writer } = server;
    const stack = await guarded();
    const overrides = [
      source({ branch: "mine" }),
      source({ repoUrl: "https://git.example.com/mine.git" }),
      variables({ NODE_OPTIONS: "--require=./mine" }),
      { operationContext: { preRunCommands: ["./mine"] } },
      { executorContext: { executorImage: "mine" } },
      options({ shell: "./mine" }),
      options({ deleteAfterDestroy: true }),
    ];
    for (const override of [
      ...overrides,
      { inheritSettings: false, ...source({ repoUrl: REPOSITORY, branch: "main" }) },
    ]) {
      const request = { operation: "preview", ...override };
      expect(await stack.refusal("POST /", request, writer)).toMatch(/^403 .*stored settings/);
      expect(await stack.refusal("POST /schedules", { scheduleCron: "* * * * *", request }, writer)).toMatch(/^403/);
    }
    for (const method of ["PUT", "POST", "DELETE"])
      expect(await stack.refusal(`${method} /settings`, {}, writer)).toMatch(/^403/);
    await stack.queue("preview", source({ repoUrl: REPOSITORY, branch: "main" }));
    expect((await stack.start()).started.phase).toBe("whole");
  });

  test("runs from before the requirement do not get through", async () => {
    const stack = await server.stack();
    await stack.queue();
    const queued = await stack.queue();
    const job = await stack.start();
    await stack.ok("PUT /approval", { required: true });
    await expect(job.begin()).rejects.toThrow("requires approval");
    expect((await stack.state(queued)).state).toBe("cancelled");
  });

  test("while a run awaits approval, previews pass it and other changes wait, until it is too late", async () => {
    const { stack, run } = await planned();
    const [update, preview] = [await stack.queue(), await stack.queue("preview")];
    const passing = await stack.start();
    await passing.finish();
    expect([passing.id, await stack.take()]).toEqual([preview.id, undefined]);
    await server.expire(run);
    expect(await stack.state(run)).toMatchObject({ state: "failed", reason: "nobody approved the run within 7 days" });
    expect((await stack.take())?.id).toBe(update.id);
  });

  test.each(["before", "after"])("a plan is not applied to a stack that has changed %s the approval", async (when) => {
    const { stack, run } = await planned("destroy");
    if (when === "after") await stack.ok(`POST /${run.id}/approve`, {}, server.approver);
    await stack.ok("PUT /approval", { required: false });
    await server.harness.ok(`POST ${stack.path}/import`, stateOf());
    const { status } =
      when === "before"
        ? await stack.send(`POST /${run.id}/approve`, {}, server.approver)
        : { status: await (await stack.take())!.status("start", { attempt: "first" }) };
    expect([status, (await stack.state(run)).state]).toEqual([409, when === "before" ? "awaiting-approval" : "failed"]);
  });
}
