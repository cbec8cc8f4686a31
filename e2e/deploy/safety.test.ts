// What keeps objects from being deleted or given wrong values, with the published Node SDK and as the CLI shows it.
// The engine's own tests have the full tables.
import { faults, removeSandboxes, Sandbox, urnOf } from "../support/sandbox.js";

afterAll(removeSandboxes);

const UP = "up --yes --skip-preview";

test.concurrent(
  "a child that leaves a moving parent, and a renamed resource that overwrites, keep their objects",
  async () => {
    const box = await Sandbox.create();
    const policy = (name: string) => `new Thing("${name}", { idIsName: true, replaceName: "policy" });`;
    await box.up(
      `new Thing("db", {}, { parent: new Group("g") }); new Thing("kept", {}, { retainOnDelete: true });${policy("old")}`,
    );
    box.program(`
    const top = new Group("top", {}, "my:index:Top");
    const g = new Group("g", { parent: top, aliases: [{ parent: pulumi.rootStackResource }] });
    new Thing("db", {}, { parent: top, aliases: [{ parent: g }] });${policy("new")}`);
    const { stdout } = await box.ok(UP);
    expect([box.mutations(), box.objects()]).toEqual([["Create new"], ["db-1", "kept-1", "policy"]]);
    expect(stdout).toMatch(/forgot +test:index:Thing old \(the object stays, as that of test:index:Thing new\)/);
    expect(stdout).toMatch(/forgot +test:index:Thing kept \(the object is retained\)/);
    expect(stdout).not.toContain("deleted");
  },
);

test.concurrent(
  "a transform that changes nothing changes nothing, and a failure elsewhere does not stop a delete-before-replace",
  async () => {
    const box = await Sandbox.create();
    const program = (key: number, rest = "") => `
    pulumi.runtime.registerResourceTransform(({ props, opts }) => ({ props, opts }));
    const same = { transforms: [({ props, opts }) => ({ props, opts })] };
    const a = new Thing("a", { replaceKey: ${key}, deleteFirst: true });
    const b = new Thing("b", { replaceKey: a.computed, nested: { open: "yes", pw: pulumi.secret("hunter2") } }, same);
    new Thing("c", { replaceKey: b.computed });${rest}`;
    await box.up(program(1));
    expect((await box.resource("b")).inputs?.nested).toMatchObject({ open: "yes", pw: expect.any(Object) });
    expect((await box.program(program(2)).ok("preview")).stdout).toMatch(
      /replace +test:index:Thing a \(deletes first\)/,
    );

    box.program(program(2, `a.id.apply(() => new Thing("x"));`)).calls();
    await box.fails(UP, faults({ "Create x": "error" }));
    expect(box.mutations().filter((call) => call !== "Create x")).toEqual([
      ...["Delete c-1", "Delete b-1", "Delete a-1"],
      ...["Create a", "Create b", "Create c"],
    ]);
    expect(await box.program(program(3)).fails(UP, faults({ "Create b": "error" }))).toMatch(
      /Deleted, and not created again.*\n {2}test:index:Thing b\n {2}test:index:Thing c\n/,
    );
  },
);

test.concurrent("a program that logs its own failure, or is left out of an apply, deletes nothing", async () => {
  const box = await Sandbox.create();
  await box.up(`new Thing("a"); new Thing("inner"); exports.url = "old";`);
  box.program(
    `async function main() { new Thing("a"); throw new Error("no"); } main().catch((e) => pulumi.log.error(e.message));`,
  );
  expect(await box.fails(UP)).toMatch(/Not deleted, because an error was logged.*\n {2}test:index:Thing inner\n/);

  box.program(`
    new Thing("a");
    const outer = new Thing("outer");
    outer.id.apply(() => new Thing("inner"));
    exports.url = outer.computed.apply((host) => "https://" + host.toUpperCase());`);
  const { stdout } = await box.ok([...UP.split(" "), "--exclude", urnOf("outer")]);
  expect(stdout).toMatch(/Not deleted, because `outer` is left out.*\n {2}test:index:Thing inner\n/);
  expect([box.objects(), (await box.ok("stack output url")).stdout]).toEqual([["a-1", "inner-1"], "old\n"]);
});

test.concurrent("a destroy that runs the program can be run again after it has failed midway", async () => {
  const box = await Sandbox.create();
  await box.up(`const a = new Thing("a"); exports.b = new Thing("b", { v: a.id }).computed.apply((id) => id.length);`);
  const destroy = "destroy --yes --skip-preview --run-program";
  await box.fails(destroy, faults({ "Delete a": "error" }));
  await box.ok(destroy);
  expect(box.objects()).toEqual([]);
});

test.concurrent(
  "a secret of another stack that cannot be decrypted is not deployed, and its plain outputs are",
  async () => {
    const box = await Sandbox.create();
    const other = { env: { PULUMI_CONFIG_PASSPHRASE: "another one" } };
    await box.ok("stack init net --no-select", other);
    await box.up(
      `exports.host = "db.internal"; exports.pw = pulumi.secret({ text: "hunter2" });`,
      "--stack net",
      other,
    );
    const using = (value: string) =>
      `const ref = new pulumi.StackReference("organization/p/net"); new Thing("app", { value: ${value} });`;
    for (const value of ['pulumi.interpolate`pw=${ref.getOutput("pw")}`', 'ref.getOutput("pw").apply((pw) => pw.text)'])
      expect(await box.program(using(value)).fails(UP)).toContain("STACK_SECRET_UNREADABLE");
    expect(box.objects()).toEqual([]);
    expect(await box.up(using('pulumi.interpolate`${pulumi.secret("own")}@${ref.getOutput("host")}`'))).toEqual([
      "Create app",
    ]);
  },
);

test.concurrent("after a kill, an object under a generated name is adopted and not made again", async () => {
  const box = await Sandbox.create();
  await box
    .program(`new Thing("db", { autonamed: true, idIsName: true });`)
    .run(UP, faults({ "Create db": "kill-engine" }));
  const objects = box.objects();
  expect([await box.up(), objects.length]).toEqual([[], 1]);
  expect([(await box.resource("db")).id, (await box.export()).pending_operations]).toEqual([objects[0], undefined]);
});
