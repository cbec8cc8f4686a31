import { readdirSync, readFileSync, rmSync } from "node:fs";
import { eventually, faults, removeSandboxes, Sandbox, urnOf } from "../support/sandbox.js";

afterAll(removeSandboxes);

test("a plan fixes drawn names, hides secrets, and refuses what it does not have", async () => {
  const box = await Sandbox.create();
  const program = (size: number) =>
    `new Thing("b", { size: ${size}, from: new Thing("a", { autonamed: true, key: pulumi.secret("hush-hush") }).computed });`;
  const digest = JSON.parse((await box.program(program(1)).ok("preview --json --save-plan plan.json")).stdout);
  expect(box.read("plan.json")).not.toContain("hush-hush");
  expect(await box.program(`${program(1)} new Thing("c");`).fails("up --yes --plan plan.json")).toContain(
    `the plan has no create of ${urnOf("c")}`,
  );
  expect(await box.program(program(2)).fails("up --yes --plan plan.json")).toContain(
    "differs from the plan in inputs.size",
  );
  expect(box.objects()).toEqual([]);

  box.write("plan.json", `\uFEFF${box.read("plan.json").replaceAll("\n", "\r\n")}`);
  expect(await box.up(program(1), "--plan plan.json")).toEqual(["Create a", "Create b"]);
  expect((await box.resource("a")).inputs?.replaceName).toBe(digest.steps[1].newState.inputs.replaceName);
  expect(await box.fails("up --yes --plan plan.json")).toContain("the stack's state has changed");
  await box.ok("preview --save-plan plan.json");
  expect(await box.program("").fails("up --skip-preview --plan plan.json")).toContain("the plan has no delete");
  expect(box.objects()).toEqual(["a-1", "b-1"]);
});

test("drift reports and writes nothing, and refresh records", async () => {
  const box = await Sandbox.create();
  await box.up(`new Thing("a", { tags: { team: "x" }, size: 1 }); new Thing("b");`);
  expect((await box.ok("drift")).stdout).toContain("Nothing has drifted");
  const before = readFileSync(box.checkpoint, "utf8");
  box.write(`${box.cloud}/a-1.json`, '{"tags": {"team": "x", "scanned": "today"}, "size": 1}');
  expect(await box.fails("drift", { code: 7 })).toContain('+ tags.scanned: "today"');
  await box.ok("drift --ignore tags.*");
  rmSync(`${box.cloud}/b-1.json`);
  expect(JSON.parse((await box.run("drift --json --ignore tags.scanned")).stdout).drifted).toEqual([
    { urn: urnOf("b"), kind: "deleted", properties: [] },
  ]);
  expect(readFileSync(box.checkpoint, "utf8")).toBe(before);
  expect((await box.ok("refresh --yes")).stdout).toContain("1 gone, 1 changed");
  await box.ok("drift");
});

test("import from a file, with parents that come later in it", async () => {
  const box = await Sandbox.create();
  box.write(`${box.cloud}/found.json`, '{"size": 1, "noise": 2}');
  const resources = [
    { type: "test:index:Thing", name: "a", id: "found", parent: "group", properties: ["size"] },
    { type: "my:index:Group", name: "group", component: true },
  ];
  box.write("import.json", `\uFEFF${JSON.stringify({ resources })}`);
  await box.ok("import --file import.json --yes");
  expect(await box.resource("a")).toMatchObject({
    urn: urnOf("a", "my:index:Group$test:index:Thing"),
    id: "found",
    protect: true,
    inputs: { size: 1 },
  });
  expect(await box.fails("import test:index:Thing b missing --yes")).toContain('with the ID "missing"');
  expect(await box.fails("destroy --yes")).toContain("protected");
  await box.ok("state unprotect --all --yes");
  await box.ok("destroy --skip-preview");
  expect(box.objects()).toEqual([]);
});

test("hideDiffs names a change and hides its values, and untaint takes a taint back", async () => {
  const box = await Sandbox.create();
  const program = (text: string) => `new Thing("a", { script: "${text}" }, { hideDiffs: ["script"] });`;
  await box.up(program("first-text"));
  const { stdout } = await box.program(program("second-text")).ok("preview --diff");
  expect(stdout).toContain("~ script (hidden)");
  expect(stdout).not.toContain("-text");
  await box.ok("state taint a --yes");
  await box.ok("state untaint a --yes");
  expect(await box.up()).toEqual(["Update a-1"]);
});

describe.each(["0", "1"])("interrupts with PURLIN_ISOLATE=%s", (isolate) => {
  async function interrupt(fault: string, ...signals: NodeJS.Signals[]) {
    const box = (await Sandbox.create({ PURLIN_ISOLATE: isolate })).program(
      `new Thing("b", {}, { dependsOn: new Thing("a") });`,
    );
    const { child, done } = box.start("up --skip-preview", faults({ "Create a": fault }));
    await eventually(() => box.objects().length > 0, "the create has begun");
    for (const signal of signals) child.kill(signal);
    expect((await done).code).toBe(8);
    expect(box.objects()).toEqual(["a-1"]);
    expect(readdirSync(`${box.state}/.pulumi/locks/organization/p/dev`)).toEqual([]);
    return JSON.parse(readFileSync(box.checkpoint, "utf8")).checkpoint.latest;
  }

  test("the first cancels providers, records what finishes and starts nothing", async () => {
    const state = await interrupt("until-cancel", "SIGINT");
    expect([state.resources.at(-1).id, state.pending_operations]).toEqual(["a-1", undefined]);
  });

  test.each([[["SIGTERM"]], [["SIGINT", "SIGTERM"]]] as NodeJS.Signals[][][])(
    "a call that does not end is given up after %j, and stays on record",
    async (signals) => {
      expect((await interrupt("hang", ...signals)).pending_operations).toMatchObject([
        { type: "creating", resource: { urn: urnOf("a") } },
      ]);
    },
  );
});
