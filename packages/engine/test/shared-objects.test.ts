import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import { refuse } from "./support/cloud.js";
import { type Program, ROOT } from "./support/program.js";
import { deployed, gate, Stack, urnOf } from "./support/stack.js";

describe.each(["Named", "Echo"])("a create that overwrites (%s)", (kind) => {
  const policy =
    (name: string, inputs = {}, options = {}) =>
    (p: Program) =>
      p.declare(`${kind} ${name}`, { name: "bucket", ...inputs }, options);

  test.each([{}, { value: 2 }, { key: 2 }])("a rename keeps the object, also with %j", async (change) => {
    const stack = await deployed(policy("old", { key: 1, value: 1 }));
    const run = await stack.up(policy("new", { key: 1, value: 1, ...change }));
    expect(run).toMatchObject({ code: undefined, mutations: ["Create new"], changes: { create: 1, discard: 1 } });
    expect(run.step("discard", "old")?.reason).toEqual({ kind: "shared-object", urn: urnOf("new", kind) });
    expect([stack.cloud.ids, stack.entries("old")]).toEqual([["bucket"], []]);
  });

  test("so does a replacement that gives the same ID", async () => {
    const stack = await deployed(policy("a", { key: 1 }));
    expect((await stack.up(policy("a", { key: 2 }))).mutations).toEqual(["Create a"]);
    expect(stack.entries("a")).toHaveLength(1);
  });

  test("the same name in two regions is two objects", async () => {
    const program = (regions: string[]) => async (p: Program) => {
      for (const region of ["east", "west"]) {
        const provider = await p.provider(region, { region });
        if (regions.includes(region)) await policy(region, {}, { provider })(p);
      }
    };
    const stack = await deployed(program(["east", "west"]));
    expect((await stack.up(program(["west"]))).mutations).toEqual(["Delete east/bucket"]);
  });
});

test("an old object that an earlier update left behind is not deleted either, if it is the live one", async () => {
  const stack = await deployed((p) => p.declare("Named a", { name: "n" }));
  stack.state = { ...stack.state, resources: [...stack.state.resources!, { ...stack.entries("a")[0]!, delete: true }] };
  expect((await stack.up((p) => p.declare("Named a", { name: "n" }))).mutations).toEqual([]);
  expect(stack.entries("a")).toHaveLength(1);
});

test("in a destroy the live entry deletes such an object, so that a failure leaves the state true", async () => {
  const stack = await deployed((p) => p.declare("Named a", { name: "n" }));
  stack.state = { ...stack.state, resources: [...stack.state.resources!, { ...stack.entries("a")[0]!, delete: true }] };
  expect(await stack.destroy()).toMatchObject({ mutations: ["Delete n"], steps: ["discard-replaced a", "delete a"] });
});

test("a constant ID does not keep an object from being deleted, after an import too", async () => {
  const stack = new Stack();
  stack.cloud.objects.set("outside", { key: "outside" });
  const imported = (p: Program) => p.declare("Fixed kept", { key: "outside" }, { importId: "outside" });
  await stack.up(async (p) => [await imported(p), await p.declare("Fixed a", { key: "one" })]);
  expect(stack.state.resources?.filter(({ id }) => id === "none")).toHaveLength(2);
  expect(await stack.up(imported)).toMatchObject({ mutations: ["Delete one"], changes: { delete: 1 } });
});

test("an import of another object with the same constant ID replaces what is deletedWith the old one", async () => {
  const program = (key: string, importId?: string) => async (p: Program) =>
    p.declare("inner", {}, { deletedWith: (await p.declare("Fixed a", { key }, { importId })).urn });
  const stack = await deployed(program("one"));
  stack.cloud.objects.set("two", { key: "two" });
  expect((await stack.up(program("two", "two"))).mutations).toEqual(["Create inner", "Delete one"]);
});

test("a read of the same ID in another region does not give up the stack's own object", async () => {
  const stack = await deployed((p) => p.declare("Named a", { name: "n", value: 1 }));
  stack.cloud.objects.set("west/n", { name: "n", value: 2 });
  const run = await stack.up(async (p) => {
    const provider = await p.provider("west", { region: "west" });
    await p.monitor.readResource({ type: "t:index:Named", name: "a", id: "n", parent: ROOT, provider });
  });
  expect(run.mutations).toEqual(["Delete n"]);
});

test("a move to a provider in another region replaces, whatever that provider's own ignoreChanges", async () => {
  const stack = await deployed((p) => p.declare("a"));
  const handlers = () => ({
    diffConfig: ({ olds, news, ignoreChanges }: { olds?: object; news?: object; ignoreChanges: string[] }) =>
      "region" in { ...news } && !("region" in { ...olds }) && ignoreChanges.length === 0
        ? { changes: 2, replaces: ["region"] }
        : { changes: 1 },
  });
  const source = async (p: Program) => {
    const { urn, id } = await p.declare(
      "p",
      { region: "west" },
      { type: "pulumi:providers:t", ignoreChanges: ["region"] },
    );
    await p.declare("a", {}, { provider: `${urn}::${id}` });
  };
  expect((await stack.up(source, { handlers })).mutations).toEqual(["Create a", "Delete a-1"]);
});

describe("however the other entry came to stand for the object", () => {
  const db = { key: 1, password: "one" };

  test("by the import option, though the two differ in what no read gives", async () => {
    const stack = await deployed((p) => p.declare("db", db));
    const source = (p: Program) => p.declare("moved", { ...db, password: "two" }, { importId: "db-1" });
    expect((await stack.preview(source)).steps).toContain("discard db");
    expect((await stack.up(source)).mutations).toEqual(["Update db-1"]);
  });

  test("by the import command", async () => {
    const stack = await deployed((p) => p.declare("db", { key: 1 }));
    const imports = [{ type: "t:index:Thing", name: "moved", id: "db-1" }];
    await stack.run(Operation.OPERATION_IMPORT, async () => undefined, { request: { imports } });
    expect(await stack.up((p) => p.declare("moved", { key: 1 }))).toMatchObject({
      mutations: [],
      steps: ["discard db"],
    });
  });

  test("by a read, which does not stop a destroy", async () => {
    const both = async (p: Program) => [await p.declare("db", db), await p.get("seen", "db-1")];
    const [first, second] = [await deployed(both), await deployed(both)];
    expect((await first.up((p) => p.get("seen", "db-1"))).mutations).toEqual([]);
    expect((await second.destroy(undefined, { targets: [urnOf("db")] })).mutations).toEqual(["Delete db-1"]);
  });
});

test("a value that changes by itself does not tell two entries apart", async () => {
  let reads = 0;
  const handlers = () => ({ read: ({ id }: { id: string }) => ({ id, properties: { name: id, uptime: ++reads } }) });
  const stack = await deployed((p) => p.declare("Named old", { name: "n" }));
  expect((await stack.up((p) => p.declare("Named new", { name: "n" }), { handlers })).mutations).toEqual([
    "Create new",
  ]);
});

test("nor does one that the provider takes from the request", async () => {
  const handlers = () => ({
    read: ({ id, urn }: { id: string; urn: string }) => ({ id, properties: { name: id, owner: urn } }),
  });
  const stack = await deployed((p) => p.declare("Named old", { name: "n" }));
  expect((await stack.up((p) => p.declare("Named new", { name: "n" }), { handlers })).mutations).toEqual([
    "Create new",
  ]);
});

test("where the provider cannot say, nothing is deleted or forgotten", async () => {
  const stack = await deployed((p) => p.declare("Named old", { name: "n" }));
  const run = await stack.up((p) => p.declare("Named new", { name: "n" }), { faults: { "Read old": refuse } });
  expect(run).toMatchObject({ code: "OBJECT_AMBIGUOUS", mutations: ["Create new"] });
  expect(stack.entries("old")).toHaveLength(1);
});

test("the delete hooks of a forgotten entry do not run, and what is deletedWith it is deleted by itself", async () => {
  const stack = await deployed(async (p) => {
    const old = await p.declare(
      "Named old",
      { name: "n" },
      { hooks: { beforeDelete: await p.hook("empty") } as never },
    );
    await p.declare("inner", {}, { deletedWith: old.urn });
  });
  const run = await stack.up(async (p) => [await p.hook("empty"), await p.declare("Named new", { name: "n" })]);
  expect(run).toMatchObject({ mutations: ["Create new", "Delete inner-1"], hookCalls: [] });
});

test("an owner is not deleted while its contents are imported under another name", async () => {
  const program = (key: number, name: string, importId?: string) => async (p: Program) => {
    const owner = await p.declare("owner", { key });
    await p.declare(name, {}, { deletedWith: owner.urn, importId });
  };
  const stack = await deployed(program(1, "inner"));
  expect(await stack.up(program(2, "moved", "inner-1"))).toMatchObject({
    code: "REPLACEMENT_BLOCKED",
    mutations: ["Create owner"],
  });
});

test("what is deletedWith a retained owner is shown as forgotten", async () => {
  const stack = await deployed(async (p) => {
    const owner = await p.declare("owner", {}, { retainOnDelete: true });
    await p.declare("inner", {}, { deletedWith: owner.urn });
  });
  expect(await stack.up()).toMatchObject({ mutations: [], steps: ["discard inner", "delete owner"] });
});

describe("a name that passes from a delete-before-replace to a new resource", () => {
  const a = (p: Program, name: string) => p.declare("Named a", { name, deleteFirst: true });
  const b = (p: Program) => p.declare("Named b", { name: "first" });

  test("the new resource comes first", async () => {
    const stack = await deployed((p) => a(p, "first"));
    expect((await stack.up(async (p) => [await b(p), await a(p, "second")])).mutations).toEqual([
      "Create b",
      "Create a",
    ]);
  });

  test("its create runs beside the delete", async () => {
    const stack = await deployed((p) => a(p, "first"));
    const [deleting, created] = [gate(), gate()];
    const faults = { "Delete a": () => (deleting.open(), created), "Create b": () => void setImmediate(created.open) };
    const run = await stack.up((p) => Promise.all([a(p, "second"), deleting.then(() => b(p))]), { faults });
    expect(run.mutations.slice(0, 2)).toEqual(["Create b", "Delete first"]);
    expect([run.code, stack.cloud.ids, stack.entries("b").length]).toEqual([undefined, ["first", "second"], 1]);
  });
});

test("a saved plan that deletes an entry allows forgetting it", async () => {
  const stack = await deployed((p) => p.declare("Named old", { name: "n" }));
  const source = (p: Program) => p.declare("Named new", { name: "n" });
  const { planJson } = await stack.preview(source, { generatePlan: true });
  expect(await stack.up(source, { planJson })).toMatchObject({ code: undefined, mutations: ["Create new"] });
});
