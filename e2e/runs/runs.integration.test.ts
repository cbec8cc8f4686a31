import { readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { eventually } from "../support/sandbox.js";
import { stopAll, Team } from "./support.js";

const withFaults = (faults: object, variables = {}) => ({
  operationContext: { environmentVariables: { ...variables, TEST_FAULTS: JSON.stringify(faults) } },
});
const CHAIN =
  'const a = new Thing("a", {}); const b = new Thing("b", { after: a.id }); new Thing("c", { after: b.id });';

const long = process.env.PURLIN_LONG ? test : test.skip;

let team: Team;
let token: string;
beforeEach(async () => {
  team = await Team.create();
  token = await team.prepare();
});
afterEach(stopAll);

async function recorded() {
  const { deployment } = await team.api("GET", "stacks/admin/p/dev/export");
  return {
    ids: deployment.resources.filter(({ type }) => type === "test:index:Thing").map(({ id }) => id),
    pending: (deployment.pending_operations ?? []).length,
  };
}

test("the published RemoteWorkspace deploys through the shim", async () => {
  const { box } = team;
  team.commit('exports.id = new Thing("a", {}).id; console.log("with " + process.env.HIDDEN + process.env.SHOWN);');
  team.startRunner(token);
  await box.ok("shim ../shim");
  box.write(
    "../remote.cjs",
    `const { RemoteWorkspace } = require("@pulumi/pulumi/automation");
    (async () => {
      const stack = await RemoteWorkspace.createOrSelectStack(
        { stackName: "admin/p/other", url: ${JSON.stringify(team.repository)}, branch: "refs/heads/main" },
        { envVars: { HIDDEN: { secret: "hunter2" }, SHOWN: "!" }, skipInstallDependencies: true },
      );
      const events = [];
      const { changeSummary } = await stack.preview();
      const { outputs, summary, stdout } = await stack.up({ onEvent: (event) => events.push(event) });
      const destroyed = (await stack.destroy()).summary;
      console.log(JSON.stringify({ changeSummary, outputs, summary, stdout, events, destroyed }));
    })();`,
  );
  const PATH = [join(box.root, "shim"), box.env.PATH].join(delimiter);
  const { stdout } = await box.ok(["../remote.cjs"], { tool: process.execPath, env: { PATH } });
  expect(JSON.parse(stdout)).toMatchObject({
    changeSummary: { create: 2 },
    outputs: { id: { value: "a-1" } },
    summary: { kind: "update", result: "succeeded" },
    stdout: expect.stringContaining("with [secret]!"),
    events: expect.arrayContaining([
      expect.objectContaining({ summaryEvent: expect.objectContaining({ result: "succeeded" }) }),
    ]),
    destroyed: { kind: "destroy", result: "succeeded" },
  });
  expect([stdout.includes("hunter2"), box.objects()]).toEqual([false, []]);
});

test("the password in a variable's URL is masked in the run's log and in the update's events", async () => {
  team.commit(`for (const name of ["TEST_OF_RUNNER", "OF_SETTINGS", "OF_COMMAND"])
    console.log(name, "has", decodeURIComponent(new URL(process.env[name]).password));`);
  const urlWith = (word: string) => `postgres://me:${word}%40hush@db.example.com/app`;
  team.box.env.TEST_OF_RUNNER = urlWith("first");
  team.startRunner(token);
  await team.queue("update", {
    operationContext: {
      environmentVariables: { OF_SETTINGS: { secret: urlWith("second") } },
      preRunCommands: [`echo OF_COMMAND=${urlWith("third")} >> $PULUMI_ENV`],
    },
  });
  const { status, updates } = await team.settled(1);
  expect(status).toBe("succeeded");
  const events = JSON.stringify(await team.api("GET", `stacks/admin/p/dev/update/${updates[0].updateID}/events`));
  for (const text of [events, (await team.box.ok("deployment log 1 --all")).stdout])
    expect(new Set(text.match(/\w+ has [^\s\\]+/g))).toEqual(
      new Set(["TEST_OF_RUNNER has [secret]", "OF_SETTINGS has [secret]", "OF_COMMAND has [secret]"]),
    );
});

long("a cancelled run finishes the step in flight, and gives up one that takes too long", async () => {
  team.commit(CHAIN);
  team.startRunner(token, "--stop-timeout=4s");
  await team.queue("update", withFaults({ "Create a": "until-cancel" }));
  await team.untilCreated("a-1");
  const following = team.box.run("deployment log 1 --follow");
  await team.box.ok("deployment cancel 1 --yes");
  expect(await following).toMatchObject({ code: 8, stderr: expect.stringContaining("run 1 was cancelled") });
  expect(await recorded()).toEqual({ ids: ["a-1"], pending: 0 });

  await team.queue("update", withFaults({ "Create b": "hang" }));
  await team.untilCreated("b-1");
  await team.runs("POST", `/${(await team.settled(2, "running")).id}/cancel`);
  expect((await team.settled(2)).purlin.state).toBe("cancelled");
  expect([await recorded(), team.box.objects()]).toEqual([{ ids: ["a-1"], pending: 1 }, ["a-1", "b-1"]]);
});

test("a runner that is killed loses no recorded step, and the next one removes its folder", async () => {
  const folders = () => readdirSync(join(team.box.root, ".pulumi/runner/runs"));
  team.commit(CHAIN);
  const { child } = team.startRunner(token, "--lease=10s");
  // The run ends only when the update's lease has run out too.
  await team.queue("update", withFaults({ "Create b": "until-released" }, { PURLIN_LEASE_SECONDS: "10" }));
  await team.untilCreated("b-1");
  child.kill("SIGKILL");
  expect((await team.settled(1)).purlin).toMatchObject({ state: "failed", reason: expect.stringContaining("runner") });
  expect([await recorded(), folders().length]).toEqual([{ ids: ["a-1"], pending: 1 }, 1]);
  team.startRunner(token);
  await eventually(() => folders().length === 0, "the folder is removed");
});

long("drift is remediated, an approved plan holds the program to it, and a time to live ends the stack", async () => {
  const { box } = team;
  team.commit(`new Thing(require("fs").existsSync(process.env.TEST_CLOUD + "/.changed") ? "other" : "a", {});`);
  team.startRunner(token);
  await team.settled(await team.queue("update"));
  rmSync(join(box.cloud, "a-1.json"));
  await team.queue("detect-drift", { operationContext: { options: { remediateIfDriftDetected: true } } });
  expect(await team.settled(3)).toMatchObject({ pulumiOperation: "remediate-drift", status: "succeeded" });
  expect(box.objects()).toEqual(["a-2"]);

  const reviewer = await team.addUser("reviewer", "admin");
  const approve = async (version) =>
    team.runs("POST", `/${(await team.settled(version, "awaiting-approval")).id}/approve`, {}, reviewer);
  await team.runs("PUT", "/approval", { required: true, approverRole: "admin" });
  await team.settled(await team.queue("update"), "awaiting-approval");
  box.write("../cloud/.changed", "");
  await approve(4);
  expect((await team.settled(4)).purlin).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("the plan has no create"),
  });
  expect(box.objects()).toEqual(["a-2"]);

  await team.runs("POST", "/ttl/schedules", { timestamp: new Date(Date.now() + 2000).toISOString() });
  await approve(5);
  expect([await team.settled(5), box.objects()]).toMatchObject([
    { pulumiOperation: "destroy", status: "succeeded" },
    [],
  ]);
});
