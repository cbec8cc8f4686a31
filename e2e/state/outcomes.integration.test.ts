// No outcome is dropped when the backend, the disk or the terminal goes away during an update.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { front } from "../server/support/front.js";
import { sandboxOn, serve, stopProcesses } from "../server/support/processes.js";
import { eventually, faults, filesUnder, FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { PYTHON } from "../support/terminal.js";

afterAll(removeSandboxes);
afterAll(stopProcesses);

const NAMES = ["a", "b", "c", "d"];
const IDS = NAMES.map((name) => `${name}-1`);
const PROGRAM = NAMES.map((name) => `new Thing("${name}", { password: pulumi.secret("hunter2") });`).join("\n");
const HELD = faults(Object.fromEntries(NAMES.map((name) => [`Create ${name}`, "until-released"])));
const UP = "up --yes --skip-preview";

const release = (box: Sandbox) => writeFileSync(join(box.cloud, ".released"), "");
const savedFiles = (box: Sandbox) => filesUnder(box.env.PULUMI_HOME!).filter((path) => path.endsWith(".outcomes"));
const idsPrinted = (output: string) => [...new Set(output.match(/(?<=\(ID )[\w-]+/g))].sort();

/** Starts four creates, and lets them finish once `fail` has run. */
async function createDuring(box: Sandbox, fail: () => void, leaseSeconds: number) {
  const started = box.program(PROGRAM).start(UP, { env: { ...HELD.env, PURLIN_LEASE_SECONDS: String(leaseSeconds) } });
  await eventually(() => box.objects().length === NAMES.length, "the creates are in flight");
  fail();
  release(box);
  return started;
}

/** Every write of the file store goes through this folder. */
function breakStore(box: Sandbox): () => void {
  const scratch = join(box.state, ".pulumi/purlin/.scratch");
  rmSync(scratch, { recursive: true });
  writeFileSync(scratch, "");
  return () => rmSync(scratch);
}

async function expectNoDuplicates(box: Sandbox, flags = ""): Promise<void> {
  const saved = savedFiles(box).map((path) => readFileSync(path, "latin1"));
  expect(saved).toEqual([expect.not.stringContaining("hunter2")]);
  box.calls();
  expect(idsPrinted((await box.ok(`${UP} ${flags}`.trim())).stderr)).toEqual(IDS);
  const state = await box.export();
  expect([box.mutations(), box.objects(), savedFiles(box), state.pending_operations]).toEqual([[], IDS, [], undefined]);
  expect(JSON.stringify(state)).not.toContain("hunter2");
}

test.concurrent("a store that stays down: the IDs are printed, and the next run takes the outcomes up", async () => {
  const box = await Sandbox.create();
  let mend = () => {};
  const { code, all } = await (await createDuring(box, () => (mend = breakStore(box)), 1)).done;
  expect([code, idsPrinted(all)]).toEqual([1, IDS]);
  mend();
  expect((await box.ok("stack export")).stderr).toContain("the state lacks the outcomes that are saved in");
  expect(await box.fails(UP, { env: { PULUMI_CONFIG_PASSPHRASE: "wrong" } })).toContain("PASSPHRASE_WRONG");
  await expectNoDuplicates(box);
});

test.concurrent("a kill while the store is waited for loses nothing either", async () => {
  const box = await Sandbox.create({ PURLIN_ISOLATE: "1" });
  let mend = () => {};
  const { child, done } = await createDuring(box, () => (mend = breakStore(box)), 600);
  let output = "";
  child.stderr?.on("data", (text) => (output += text));
  await eventually(() => output.includes("Trying again") && savedFiles(box).length > 0, "outcomes are saved");
  child.kill("SIGTERM");
  expect((await done).code).toBe(8);
  mend();
  await expectNoDuplicates(box, "--wait-for-lock 1m");
});

test.concurrent("a server that stays down, with the stack's key", async () => {
  let isDown = false;
  const proxy = await front([(await serve()).port], { fault: () => (isDown ? 502 : undefined) });
  try {
    const box = sandboxOn(proxy.url);
    await box.ok("stack init dev");
    const { code, all } = await (await createDuring(box, () => (isDown = true), 6)).done;
    expect([code, idsPrinted(all)]).toEqual([1, IDS]);
    isDown = false;
    await expectNoDuplicates(box, "--wait-for-lock 1m");
  } finally {
    proxy.close();
  }
});

test.concurrent("a file that the disk has room for only a part of stays as it was", async () => {
  const box = await Sandbox.create();
  const before = box.read("Pulumi.dev.yaml");
  const script = `ulimit -f 1; "$0" config set long ${"x".repeat(4000)}`;
  expect(await box.fails(["-c", script, box.tool], { tool: "/bin/sh" })).toContain("FILE_UNWRITABLE");
  expect(box.read("Pulumi.dev.yaml")).toBe(before);
});

const CHAIN = `new Thing("b", {}, { dependsOn: new Thing("a") });`;

test.concurrent("under nohup a hang-up changes nothing", async () => {
  const box = (await Sandbox.create()).program(CHAIN);
  const { child, done } = box.start([box.tool, ...UP.split(" ")], {
    tool: "nohup",
    env: { TEST_FAULTS: '{"Create a":"until-released"}' },
  });
  await eventually(() => box.objects().length > 0, "the create is in flight");
  child.kill("SIGHUP");
  release(box);
  expect([(await done).code, box.objects()]).toEqual([0, ["a-1", "b-1"]]);
});

test.concurrent(
  "a terminal that closes stops the update, but not before the create in flight is on record",
  async () => {
    const box = (await Sandbox.create()).program(CHAIN);
    const env = { ...box.env, ...faults({ "Create a": "until-cancel" }).env, TERM: "xterm" };
    const child = spawn(PYTHON, [join(FIXTURES, "hang-up.py"), box.tool, ...UP.split(" ")], { cwd: box.project, env });
    await eventually(() => box.objects().length > 0, "the create is in flight");
    child.stdin.write("\n");
    const [code] = await once(child, "exit");
    const { resources, pending_operations: pending } = await box.export();
    expect([code, box.objects(), resources?.at(-1)?.id, pending]).toEqual([8, ["a-1"], "a-1", undefined]);
  },
);
