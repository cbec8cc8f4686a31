// What providers say during their steps, and what is shown when those fail.
import { join } from "node:path";
import { eventually, faults, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { inTerminal } from "../support/terminal.js";

afterAll(removeSandboxes);

const ROLLOUT = `
  const image = pulumi.secret("registry/hush-hush");
  new Thing("web", { image, says: ["warning: cannot pull registry/hush-hush", "Waiting for 0/1 Pods"] });`;
const REASONS = /not ready\n +- Minimum number of live Pods was not attained\n +- no image \[secret\]/;

test("a terminal has a rollout's latest status beside its step, and its warnings and reasons at the end", async () => {
  const box = (await Sandbox.create()).program(ROLLOUT);
  const session = inTerminal(box, "up --skip-preview", faults({ "Create web": "rollout-until-released" }).env);
  await session.until(/\+ creating +└─ test:index:Thing web: Waiting for 0\/1 Pods +\d+ s/);
  box.write(join(box.cloud, ".released"), "");
  expect(await session.exited).toBe(1);
  const text = session.lines().join("\n");
  expect(text).toContain("warning: test:index:Thing web: cannot pull [secret]");
  expect(text).toMatch(REASONS);
  expect([text.includes("Waiting"), session.raw().includes("hush")]).toEqual([false, false]);

  expect((await box.ok("preview")).stdout).toMatch(/did not become ready last time.*\n +not ready\n +Minimum number/);
  const log = await box.fails("up --skip-preview", faults({ "Update web": "rollout" }));
  expect(log).toMatch(
    /warning: test:index:Thing web: cannot pull \[secret\]\n +test:index:Thing web: Waiting for 0\/1/,
  );
  expect(log).toMatch(REASONS);
});

test("a command's output is streamed while it runs, unless it may be a secret", async () => {
  const box = (await Sandbox.create()).program(`
    const build = new Thing("build", { says: ["step 1", "step 2"] });
    new Thing("token", { says: ["minted-hush"] }, { additionalSecretOutputs: ["computed"], dependsOn: build });`);
  const { child, done } = box.start(
    "up --skip-preview --event-log events -v 3 --logtostderr",
    faults({ "Create build": "until-released" }),
  );
  let stdout = "";
  child.stdout!.on("data", (text) => (stdout += text));
  await eventually(
    () => stdout.includes("test:index:Thing build: step 1\n  test:index:Thing build: step 2\n"),
    "both lines are there",
  );
  box.write(join(box.cloud, ".released"), "");
  const { all } = await done;
  expect(all).toContain("test:index:Thing token: its status messages are hidden");
  expect(all).not.toMatch(/token: minted-hush/);
  expect(box.read("events")).not.toContain('"message":"minted-hush');
});

test("a preview shows the outputs that change, and none of their secrets", async () => {
  const box = await Sandbox.create();
  await box.up(
    `module.exports = { gone: 1, key: pulumi.secret({ "hush-a": 1 }), same: pulumi.secret({ a: 1, b: 2 }), bare: "hush-b" };`,
  );
  box.program(
    `module.exports = { key: pulumi.secret({ "hush-c": 1 }), same: pulumi.secret({ a: 1, b: 2 }), bare: pulumi.secret("hush-d"), id: new Thing("a").id };`,
  );
  const { stdout } = await box.ok("preview --event-log events");
  const lines = /Outputs:\n([^]*?)\n\n/.exec(stdout)![1]!.split("\n");
  expect(lines.sort()).toEqual(
    [
      "    same: [secret]",
      "  + id: [unknown]",
      "  - gone: 1",
      "  ~ bare: [secret] => [secret]",
      "  ~ key: [secret] => [secret]",
    ].sort(),
  );
  // The first event of the stack comes before the program has made `bare` a secret.
  expect(stdout + box.read("events")).not.toMatch(/hush-[acd]/);
  expect((await box.ok("destroy --yes --skip-preview")).stdout).toContain("  - gone: 1");
});

test("a component's children are at its line of the program, and a failure beside it blames no provider", async () => {
  const box = await Sandbox.create();
  await box.up(`const pair = new Pair("pair", { value: 1 });\nnew Thing("own", {}, { parent: pair });`);
  const lines = (await box.export()).resources!.map(({ urn, sourcePosition }) => [
    urn.split("::").at(-1),
    /index\.js#(\d+)|$/.exec(sourcePosition ?? "")![1],
  ]);
  expect(Object.fromEntries(lines)).toMatchObject({ pair: "2", "pair-left": "2", "pair-right": "2", own: "3" });

  box.program(`for (const name of ["pair", "b", "c"]) new Pair(name, { value: 2 });`);
  const output = await box.fails("up --skip-preview", faults({ "Update pair-left": "error" }));
  expect(output.match(/\[[A-Z_]+\]/g)).toEqual(["[PROVIDER_ERROR]", "[PROVIDER_ERROR]"]);
});

test("the comment of a crashed program names the stack, and starts with the cause", async () => {
  const box = (await Sandbox.create()).program(
    `new Thing("a").urn.apply(() => { throw new Error("no such region"); });`,
  );
  const { stdout } = await box.run("preview --output markdown");
  expect(stdout.split("<details")[0]).toMatch(/^### Preview of `p\/dev` failed\n[^]*no such region/);
});
