import { faults, removeSandboxes, Sandbox, urnOf } from "../support/sandbox.js";

afterAll(removeSandboxes);

const deleteFirst = (zone: string) => `new Thing("a", { replaceZone: "${zone}" }, { deleteBeforeReplace: true });`;

test("delete-before-replace: a failed create is made good, and a failed delete is tried again", async () => {
  const box = await Sandbox.create();
  await box.up(deleteFirst("x"));
  await box.program(deleteFirst("y")).fails("up --skip-preview", faults({ "Create a": "error" }));
  expect(box.mutations()).toEqual(["Delete a-1", "Create a"]);
  expect(await box.up(deleteFirst("x"))).toEqual(["Create a"]);

  await box.program(deleteFirst("y")).fails("up --skip-preview", faults({ "Delete a": "error" }));
  expect(box.mutations()).toEqual(["Delete a-2"]);
  expect(await box.up()).toEqual(["Delete a-2", "Create a"]);
});

test("what is deletedWith a replaced resource is replaced, even if the run is cut off between the two", async () => {
  const box = await Sandbox.create();
  const program = (zone: string) => `new Thing("b", {}, { deletedWith: new Thing("a", { replaceZone: "${zone}" }) });`;
  await box.up(program("x"));
  expect(await box.up(program("y"))).toEqual(["Create a", "Create b", "Delete a-1"]);
  await box.program(program("z")).fails("up --skip-preview", faults({ "Create b": "error" }));
  expect(await box.up()).toEqual(["Create b", "Delete b-2", "Delete a-2"]);
  await box.fails("destroy --skip-preview", faults({ "Delete a": "error" }));
  expect((await box.resource("b")).id).toBe("b-3");
});

test("--continue-on-error skips all that hangs on a failure, by whatever link", async () => {
  const box = (await Sandbox.create()).program(`
    const bad = new Thing("bad");
    new Thing("child", {}, { parent: bad });
    new Thing("rider", {}, { deletedWith: bad });
    const user = new Thing("user", { value: bad.computed });
    new Thing("indirect", {}, { dependsOn: user });
    new Thing("free", { value: new Thing("first").computed });`);
  const output = await box.fails("up --skip-preview --continue-on-error", faults({ "Create bad": "error" }));
  expect(output.match(/skipped, because/g)).toHaveLength(4);
  expect(box.objects()).toEqual(["first-1", "free-1"]);
  expect((await box.up()).sort()).toEqual(
    ["bad", "child", "indirect", "rider", "user"].map((name) => `Create ${name}`),
  );
});

describe("an error names the URN and the way out", () => {
  let box: Sandbox;
  const base = (zone: string) => `
    const a = new Thing("a", { replaceZone: "${zone}" }, { deleteBeforeReplace: true });
    new Thing("guarded", { replaceOn: a.computed }, { protect: true });`;
  beforeAll(async () => {
    box = await Sandbox.create();
    await box.up(base("x"));
    box.write(`${box.cloud}/found.json`, '{"replaceZone": "there", "size": 1}');
  });

  test.each([
    ["a target that matches nothing", base("x"), `--target ${urnOf("typo")}`, [urnOf("typo"), "stack export"]],
    [
      "a target that needs an untargeted create",
      `${base("x")} new Thing("c", {}, { dependsOn: new Thing("b") });`,
      `--target ${urnOf("c")}`,
      [urnOf("c"), `--target '${urnOf("b")}'`],
    ],
    [
      "two resources with one alias",
      `for (const n of ["x", "y"]) new Thing(n, { replaceZone: "x" }, { aliases: [{ name: "a" }] });`,
      "--preview-only",
      [urnOf("x"), urnOf("y"), "Remove the alias"],
    ],
    [
      "an import that would be replaced",
      `${base("x")} new Thing("i", { replaceZone: "here" }, { import: "found" });`,
      "",
      [urnOf("i"), "replaceZone", "ignoreChanges"],
    ],
    ["a protected resource in a replacement chain", base("y"), "", [urnOf("guarded"), "state unprotect"]],
    ["a protected resource that is removed", "", "", [urnOf("guarded"), "state unprotect"]],
  ])("for %s", async (_, source, flags, parts) => {
    const output = await box.program(source).fails(`up --yes ${flags}`.trim());
    for (const part of parts) expect(output).toContain(part);
    expect(box.mutations()).toEqual([]);
  });

  test("but an import whose inputs merely differ is imported and updated", async () => {
    expect(
      await box.up(`${base("x")} new Thing("i", { replaceZone: "there", size: 2 }, { import: "found" });`),
    ).toEqual(["Update found"]);
    expect(
      await box.up(`${base("x")} new Thing("renamed", { replaceZone: "there", size: 2 }, { import: "found" });`),
    ).toEqual([]);
    expect(box.objects()).toContain("found");
  });
});

test("a limit with a unit is refused before anything is changed, and leaves no lock", async () => {
  const box = (await Sandbox.create()).program('new Thing("a", {});');
  for (const name of ["PURLIN_LEASE_SECONDS", "PURLIN_MAX_STATE_MIB", "PURLIN_PLUGIN_START_TIMEOUT"]) {
    const { code, all } = await box.run("up --yes --skip-preview", { env: { [name]: "5m" } });
    expect([code === 0, all]).toEqual([false, expect.stringContaining(`${name} is "5m", and not a number`)]);
    expect(box.mutations()).toEqual([]);
  }
  expect(await box.up()).toEqual(["Create a"]);
});
