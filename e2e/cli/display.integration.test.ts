import { readFileSync } from "node:fs";
import { eventually, faults, removeSandboxes, Sandbox, urnOf } from "../support/sandbox.js";
import { inTerminal } from "../support/terminal.js";

afterAll(removeSandboxes);

const NETWORK = (cidr: string, level: string) => `
  const main = new Thing("main", { replaceCidr: "${cidr}" });
  const app = new Group("app");
  const subnet = new Thing("subnet", { replaceVpc: main.computed }, { parent: app });
  new Thing("server", { replaceSubnet: subnet.computed }, { parent: app });
  new Thing("settings", { policy: JSON.stringify({ id: 1, level: "${level}" }), script: "a\\nb\\nc\\nlevel: ${level}\\n" });`;

test("on a terminal, a preview is a tree that says why, and ends with what it deletes", async () => {
  const box = await Sandbox.create();
  await box.up(NETWORK("10.0", "low"));
  const session = inTerminal(box.program(NETWORK("10.1", "high")), "up --event-log events.jsonl");
  await session.until(/Perform this update\?/);
  const text = session.lines().join("\n");
  expect(text).toMatch(
    /± replace +├─ test:index:Thing main\n +replaced because `replaceCidr` changed \(index\.js:\d+\)\n +~ replaceCidr: "10\.0" => "10\.1" \(forces replacement\)/,
  );
  expect(text).toMatch(/[│ ] {2}└─ test:index:Thing server/);
  expect(text.replace(/\n +/g, " ")).toContain(
    "because its `replaceSubnet` comes from `subnet`, which is replaced because its `replaceVpc` comes from `main`, which is replaced because `replaceCidr` changed",
  );
  expect(text).toMatch(
    /~ policy \(JSON\):[^]*- +"level": "low"\n +\+ +"level": "high"[^]*~ script:\n +b\n +c\n +- level: low\n +\+ level: high/,
  );
  expect(text).toMatch(/This deletes 3 objects:\n( +± replace .*\n){3}\nPerform this update\?/);
  session.type("n\r");
  expect([await session.exited, box.mutations()]).toEqual([1, []]);

  const { steps } = JSON.parse((await box.ok("preview --json")).stdout);
  expect(steps.find(({ op, urn }) => op === "replace" && urn.endsWith("::server")).why.chain).toEqual([
    expect.objectContaining({ property: "replaceSubnet" }),
    expect.objectContaining({ property: "replaceVpc" }),
    { urn: urnOf("main"), op: "replace", property: "replaceCidr", source: "index.js:3" },
  ]);
  const replayed = (await box.ok("replay-events update events.jsonl --show-replacement-steps --urns")).stdout;
  expect(replayed).toMatch(/^Previewing[^]*\+ create new +urn:pulumi[^]*3 to replace/);
});

test("the live tree fits the screen, follows a resize, and leaves nothing behind", async () => {
  const box = await Sandbox.create();
  const names = Array.from({ length: 40 }, (_, index) => `${"長".repeat(30)}${index}`);
  box.program(
    `const group = new Group("g"); for (const name of ${JSON.stringify(names)}) new Thing(name, {}, { parent: group });`,
  );
  const session = inTerminal(
    box,
    "up --skip-preview -p 50",
    faults(Object.fromEntries(names.map((name) => [`Create ${name}`, "until-cancel"]))).env,
  );
  await session.until(/40 running/);
  expect(session.lines().length).toBeLessThanOrEqual(24);
  expect(session.lines()).toContainEqual(
    expect.stringMatching(/^ {2}\+ creating {7}├─ test:index:Thing 長+… {2}\d+ s$/),
  );
  session.resize(44, 12);
  await session.until(/\n {2}\+ creating {7}├─ test:index:Thi\S*… {2}\d+ s\n/);
  expect(
    session
      .lines()
      .join("\n")
      .match(/running/g),
  ).toHaveLength(1);
  // A step is shown before its call is made, and an interrupt between the two would stop it.

  await eventually(
    () => readFileSync(box.env.TEST_CALLS!, "utf8").split(`"Create"`).length > names.length,
    "the provider has every call",
  );
  session.type("\x03");
  expect(await session.exited).toBe(8);
  expect(session.lines().join("")).not.toMatch(/running|creating/);
  expect(session.lines().join("")).toContain("Update cancelled. Resources until then: 42 created");
  expect(session.raw().lastIndexOf("\x1b[?25h")).toBeGreaterThan(session.raw().lastIndexOf("\x1b[?25l"));
});

test("5,000 resources are replayed on a terminal, without colour if that is asked for", async () => {
  const box = new Sandbox();
  const metadata = (index: number) => ({
    op: "create",
    urn: urnOf(`r${index}`),
    type: "test:index:Thing",
    logical: true,
    new: { custom: true },
  });
  const steps = ["resourcePreEvent", "resOutputsEvent"].flatMap((kind) =>
    Array.from({ length: 5000 }, (_, index) => ({ [kind]: { metadata: metadata(index) } })),
  );
  const events = [...steps, { summaryEvent: { resourceChanges: { create: 5000 }, durationSeconds: 75 } }];
  box.write(
    "events.jsonl",
    events.map((event, sequence) => JSON.stringify({ sequence, timestamp: 1, ...event })).join("\r\n"),
  );
  const session = inTerminal(box, "replay-events update events.jsonl", { NO_COLOR: "1" });
  expect(await session.exited).toBe(0);
  expect([session.lines().length, session.lines().at(-1)]).toEqual([5004, "Resources: 5000 created (1 min 15 s)"]);
  expect(session.raw()).not.toContain("\x1b[32m");
  box.write("events.jsonl", '{}\n{"resourcePreEvent": 1}\n');
  expect(await box.fails("replay-events update events.jsonl")).toContain("events.jsonl:2");
});

test("the aliases that a preview offers keep the objects", async () => {
  const box = await Sandbox.create();
  await box.up(
    `new Thing("web", { size: 1 }); new Thing("db", { size: 2 }); new Thing("cache", { size: 3 }, { parent: new Group("old") }); new Thing("gone", { size: 4 });`,
  );
  const program = (options: Record<string, string> = {}) => `
    const group = new Group("data", {}, "my:index:Data"); new Thing("site", { size: 1 }, { ${options.site ?? ""} }); new Thing("other", { size: 5 });
    new Thing("db", { size: 2 }, { parent: group, ${options.db ?? ""} }); new Thing("memory", { size: 3 }, { ${options.memory ?? ""} });`;
  const { diagnostics } = JSON.parse((await box.program(program()).ok("preview --json")).stdout);
  expect(diagnostics.map(({ message }) => message.split(".")[0]).sort()).toEqual([
    'it looks like "cache", renamed and moved',
    'it looks like "db", moved',
    'it looks like "web", renamed',
  ]);
  const options = Object.fromEntries(
    diagnostics.map(({ urn, hint }) => [urn.split("::").at(-1), hint.split("option: ")[1]]),
  );
  expect(await box.up(program(options))).toEqual(["Create other", "Delete gone-1"]);
});

test("names and output stay text, on a terminal and in Markdown", async () => {
  const box = await Sandbox.create();
  const hostile = "\x1b]0;title\x07\n```\n</details><img src=x>";
  await box.up(`new Thing("doomed", { n: 1 });`);
  box.program(`const text = ${JSON.stringify(hostile)}; console.log(text); new Thing(text, { [text]: text });`);
  const plain = (await box.ok("preview --diff")).all;
  expect([plain.includes("\x1b"), plain.includes("\x07"), /^```/m.test(plain)]).toEqual([false, false, false]);
  const { stdout } = await box.ok("preview --diff --output markdown");
  expect(stdout.replace(/^(`{3,})diff\n[^]*?\n\1$/gm, "FENCE")).toBe(
    "### Preview of `p/dev`: 1 to create, 1 to delete, 1 unchanged\n\nFENCE\n\n<details open>\n<summary>Steps</summary>\n\nFENCE\n\n</details>\n",
  );
  expect(stdout).toMatch(/^This deletes 1 object:\n- - delete +test:index:Thing doomed$/m);
});

test("a closed pipe does not harm a deployment", async () => {
  const box = await Sandbox.create();
  const { child, done } = box.program(`console.log("x".repeat(1e6)); new Thing("a");`).start("up --yes");
  for (const pipe of [child.stdout, child.stderr]) pipe?.destroy();
  expect([(await done).code, box.objects()]).toEqual([0, ["a-1"]]);
});

test("output to a file that can take only a part fails the command", async () => {
  const script = `trap "" XFSZ; ulimit -f 1; "$0" stack export > export.json`;
  const box = await Sandbox.create();
  await box.program(`new Thing("a"); new Thing("b");`).up();
  const { code, stderr } = await box.run(["-c", script, box.tool], { tool: "/bin/sh" });
  expect([code, stderr]).toEqual([1, expect.stringContaining("the output is cut short")]);
});

test("new asks its questions on a terminal", async () => {
  const box = new Sandbox();
  const session = inTerminal(box, "new --dir ../made --offline");
  for (const [question, answer] of [
    [/template:[^]*name \(typescript\):/, "python"],
    [/name \(made\):/, ""],
    [/description/, "Mine"],
    [/stack \(dev\):/, "prod"],
    [/3\. uv/, "3"],
  ] as const) {
    await session.until(question);
    session.type(`${answer}\r`);
  }
  expect(await session.exited).toBe(0);
  expect(box.read("../made/Pulumi.yaml")).toBe(
    "name: made\ndescription: Mine\nruntime:\n  name: python\n  options:\n    toolchain: uv\npackages:\n  machine: machine\n",
  );
  expect((await box.ok("stack --show-name -C ../made")).stdout).toBe("prod\n");
});
