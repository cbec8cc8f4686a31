import { faults, removeSandboxes, Sandbox, urnOf } from "../support/sandbox.js";

afterAll(removeSandboxes);

describe("a program that does not get to its end deletes nothing", () => {
  let box: Sandbox;
  beforeAll(async () => {
    box = await Sandbox.create();
    await box.up(`new Thing("a"); new Thing("b");`);
  });

  test.each([
    ["throws", `throw new Error("boom")`, "boom"],
    ["rejects in an apply", `a.id.apply(() => { throw new Error("boom"); })`, "boom"],
    ["is killed", `a.id.apply(() => process.kill(process.pid, "SIGKILL"))`, "killed by SIGKILL"],
    ["exits 0 at once", `process.exit(0)`, "nothing is deleted"],
    [
      "exits 0 with a registration outstanding",
      `a.id.apply(() => { new Thing("b"); setImmediate(() => process.exit(0)); })`,
      "nothing is deleted",
    ],
    [
      "exits 0 from a function that nothing awaits",
      `(async () => { await new Promise((done) => a.id.apply(() => setTimeout(done, 300))); process.exit(0); new Thing("b"); })()`,
      "by a call of `process.exit`",
    ],
    [
      "stops its work on a signal",
      `const timer = setTimeout(() => new Thing("b"), 600_000);
      process.on("SIGTERM", () => clearTimeout(timer)).kill(process.pid);`,
      "received SIGTERM",
    ],
    [
      "swallows a rejection and resets its exit code",
      `process.removeAllListeners("unhandledRejection").on("unhandledRejection", () => {});
      process.on("exit", () => (process.exitCode = 0));
      Promise.reject(new Error("boom")).then(() => new Thing("b"));`,
      "nothing is deleted",
    ],
    [
      "only prints why its main function failed",
      `(async () => { throw new Error("boom"); })().then(() => new Thing("b")).catch(console.error)`,
      "passed an exception to console.error",
    ],
    ["waits in its entry point", `module.exports = async () => { await never; new Thing("b"); }`, "entry point"],
    ["waits in an export", `exports.x = never`, "exports"],
    ["waits in an input", `new Thing("b", { value: never })`, "still waiting"],
    ["waits inside an apply", `a.id.apply(async () => { await never; new Thing("b"); })`, "`apply` was still waiting"],
    ["waits before an apply", `pulumi.output(never).apply(() => new Thing("b"))`, "`apply` was still waiting"],
    ["declares a URN twice", `new Thing("a")`, `declares ${urnOf("a")} twice`],
    [
      "needs a plugin that is missing",
      `new pulumi.CustomResource("nope:index:X", "x", {}, { version: "2.1.0" })`,
      'no resource plugin "nope" at version 2.1.0',
    ],
    ["has inputs that the provider refuses", `new Thing("c", { invalid: true })`, "invalid: must not be set"],
    ["has a malformed option", `new Thing("c", {}, { customTimeouts: { create: "soon" } })`, "not a duration"],
  ])("one that %s", async (_, source, message) => {
    expect(await box.program(`const a = new Thing("a");\n${source}`).fails("up --skip-preview")).toContain(message);
    expect(box.mutations()).toEqual([]);
  });

  test("not even when it is kept waiting for its delete hooks", async () => {
    const hooked = await Sandbox.create();
    const hook = `const hook = new pulumi.ResourceHook("h", () => {}); const a = new Thing("a");`;
    await hooked.up(`${hook} new Thing("b", {}, { hooks: { beforeDelete: [hook] } });`);
    expect(await hooked.program(`${hook} a.id.apply(() => never);`).fails("up --skip-preview")).toContain(
      "still waiting",
    );
    expect(hooked.objects()).toEqual(["a-1", "b-1"]);
  });
});

test("a plugin that prints no port, or something else, gets its own message", async () => {
  const box = (await Sandbox.create({ PURLIN_PLUGIN_START_TIMEOUT: "3" })).program(
    `new pulumi.CustomResource("odd:index:X", "x", {});`,
  );
  for (const [script, message] of [
    ["echo no licence >&2; exit 4", /exited with code 4 before it printed a port\s+no licence/],
    ["echo hello; exec sleep 600", /printed "hello" where its port should be/],
    ["exec sleep 600", /printed no port within 3 s/],
  ] as const) {
    box.write(`${box.root}/.pulumi/plugins/resource-odd-v1.0.0/pulumi-resource-odd`, `#!/bin/sh\n${script}\n`, 0o755);
    expect(await box.fails("preview")).toMatch(message);
  }
});

test("a provider that dies leaves its create in doubt, until the user settles it", async () => {
  const box = (await Sandbox.create()).program(`new Thing("a"); `);
  expect(await box.fails("up --skip-preview", faults({ "Create a": "die" }))).toContain(
    'the provider "test" exited with code 3 during Create',
  );
  expect((await box.ok("refresh --yes --skip-preview --skip-pending-creates")).all).toContain(
    `the create of ${urnOf("a")} was cut off`,
  );
  await box.ok(`refresh --skip-preview --import-pending-creates ${urnOf("a")} a-1`);
  expect(await box.up()).toEqual([]);

  await box.program(`new Thing("a"); new Thing("b");`).fails("up --skip-preview", faults({ "Create b": "die" }));
  await box.ok("refresh --skip-preview --clear-pending-creates");
  expect((await box.export()).pending_operations).toBeUndefined();
});
