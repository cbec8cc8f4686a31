import { dieAfter, dieBefore } from "./support/cloud.js";
import type { Program } from "./support/program.js";
import { deployed, Stack, urnOf } from "./support/stack.js";

const db =
  (kind: string, inputs = {}) =>
  (p: Program) =>
    p.declare(`${kind} db`, inputs);

async function cutOff(source: (p: Program) => Promise<unknown>, fault = dieAfter, stack = new Stack()) {
  await stack.up(source, { faults: { "Create db": fault } });
  const [pending, ...others] = stack.state.pending_operations ?? [];
  expect(others).toEqual([]);
  return { stack, name: pending!.resource.inputs?.name as string };
}

describe("an object under a name that was drawn for its create", () => {
  test("is adopted by the next update, and by its preview", async () => {
    const { stack, name } = await cutOff(db("Auto", { value: 1 }));
    expect(await stack.preview(db("Auto", { value: 1 }))).toMatchObject({ steps: ["import db"], warnings: [] });
    expect(await stack.up(db("Auto", { value: 2 }))).toMatchObject({ mutations: [`Update ${name}`], warnings: [] });
    expect([stack.entries("db")[0]?.id, stack.state.pending_operations]).toEqual([name, undefined]);
  });

  test.each(["up", "destroy"] as const)("is deleted by %s once the program has dropped it", async (command) => {
    const { stack, name } = await cutOff(db("Auto"));
    expect((await stack[command]()).mutations).toEqual([`Delete ${name}`]);
  });

  test("does not displace the live object when the replacement is called off", async () => {
    const before = await deployed(db("Auto", { key: 1 }));
    const { ids } = before.cloud;
    const { stack, name } = await cutOff(db("Auto", { key: 2 }), dieAfter, before);
    expect([(await stack.up(db("Auto", { key: 1 }))).mutations, stack.cloud.ids]).toEqual([[`Delete ${name}`], ids]);
  });

  test("takes the place of one that was deleted first", async () => {
    const program = (key: number) => async (p: Program) =>
      p.dependent("b", await db("Auto", { key, deleteFirst: true })(p));
    const { stack, name } = await cutOff(program(2), dieAfter, await deployed(program(1)));
    expect([(await stack.up(program(2))).mutations, stack.cloud.ids]).toEqual([["Create b"], ["b-2", name]]);
  });

  test("is left alone by an update that does not target it", async () => {
    const { stack } = await cutOff(db("Auto"));
    const run = await stack.up(async (p) => [await db("Auto")(p), await p.declare("x")], { targets: ["**::x"] });
    expect([run.mutations, stack.state.pending_operations?.length]).toEqual([["Create x"], 1]);
  });
});

test.each(["Auto", "Unread"])(
  "a create that made nothing is repeated under the same name, which settles it (%s)",
  async (kind) => {
    const { stack, name } = await cutOff(db(kind), dieBefore);
    await stack.up(db(kind));
    expect([stack.cloud.ids, stack.state.pending_operations]).toEqual([[name], undefined]);
  },
);

test("a create that is repeated under a new URN with other inputs is not adopted a second time", async () => {
  const { stack, name } = await cutOff(db("Auto"), dieBefore);
  const renamed = (p: Program) => p.declare("Auto moved", { value: 1 }, { aliasURNs: [urnOf("db", "Auto")] });
  await stack.up(renamed);
  expect([(await stack.up(renamed)).steps, stack.cloud.ids, stack.state.pending_operations]).toEqual([
    [],
    [name],
    undefined,
  ]);
});

test("a provider that ignores the old inputs gets the seed on record", async () => {
  const handlers = () => ({
    check: ({ randomSeed }: { randomSeed: Uint8Array }) => ({
      inputs: { name: Buffer.from(randomSeed).toString("hex") },
    }),
  });
  const stack = new Stack();
  await stack.up(db("Unread"), { handlers, faults: { "Create db": dieAfter } });
  expect([(await stack.up(db("Unread"), { handlers })).message, stack.cloud.ids.length]).toEqual(["already exists", 1]);
});

test("where the provider cannot read by name, the object is not doubled, and the warning has the name", async () => {
  const { stack, name } = await cutOff(db("Unread"));
  const run = await stack.up(db("Unread"));
  expect([run.message, stack.cloud.ids, stack.entries("db")]).toEqual(["already exists", [name], []]);
  expect(run.warnings).toEqual([expect.stringContaining(`under the name "${name}"`)]);
});

test("an object under a name that the program chose is not adopted, since it may be somebody else's", async () => {
  const { stack } = await cutOff(db("Auto", { name: "prod" }), dieBefore);
  stack.cloud.objects.set("prod", { name: "prod" });
  const run = await stack.up(db("Auto", { name: "prod" }));
  expect([run.message, stack.entries("db"), run.warnings]).toEqual([
    "already exists",
    [],
    [expect.stringContaining('"prod"')],
  ]);
});

test("the doubt stays where the provider gives the IDs, and a later replacement draws a new name", async () => {
  let count = 0;
  const handlers = () => ({
    create: ({ properties }: { properties?: object }) => ({ id: `i-${++count}`, properties: { ...properties } }),
  });
  const { stack, name } = await cutOff(db("Auto", { key: 1 }), dieBefore);
  await stack.up(db("Auto", { key: 1 }), { handlers });
  expect([stack.entries("db")[0]?.inputs?.name, stack.state.pending_operations?.length]).toEqual([name, 1]);
  await stack.up(db("Auto", { key: 2 }), { handlers });
  expect(stack.entries("db")[0]?.inputs?.name).not.toBe(name);
});

test("a create whose outcome came too late for its update is adopted by its ID", async () => {
  const stack = await deployed(db("Thing", { v: 1 }));
  const [resource] = stack.entries("db");
  stack.state = {
    resources: stack.state.resources!.filter((other) => other !== resource),
    pending_operations: [{ type: "creating", resource: resource! }],
  };
  expect(await stack.up(db("Thing", { v: 1 }))).toMatchObject({ mutations: [], steps: ["import db"] });
});
