import { refuse } from "./support/cloud.js";
import type { Options, Program } from "./support/program.js";
import { deployed, gate, Stack, urnOf } from "./support/stack.js";

const one =
  (key: number, options: Options = {}) =>
  (p: Program) =>
    p.declare("a", { key }, options);
const FIRST = { deleteBeforeReplace: true };

describe("aliases", () => {
  const parentAlias = (urn: string | undefined, name = "") =>
    ({
      alias: {
        $case: "spec",
        value: { name, parent: urn ? { $case: "parentUrn", value: urn } : { $case: "noParent", value: true } },
      },
    }) as never;

  test.each([
    ["db", "g", "db"],
    ["g-db", "h", "h-db"],
  ])("%s leaves a parent that moves in the same update, and is then called %s", async (before, group, after) => {
    const stack = await deployed(async (p) => p.declare(before, {}, { parent: (await p.group("g")).urn }));
    const run = await stack.up(async (p) => {
      const top = await p.group("top", { type: "my:index:Top" });
      const moved = await p.group(group, { parent: top.urn, aliases: [parentAlias(undefined, "g")] });
      await p.declare(after, {}, { parent: top.urn, aliases: [parentAlias(moved.urn)] });
    });
    expect(run).toMatchObject({ code: undefined, mutations: [] });
  });
});

describe("the import option", () => {
  const importing = async (source: (p: Program) => Promise<unknown>) => {
    const stack = new Stack();
    stack.cloud.objects.set("prod-db", { key: 1 });
    expect((await stack.up(source)).code).toBeUndefined();
    return stack;
  };
  const imported = { importId: "prod-db" };

  test.each([
    ["a new key", one(2, imported), {}],
    ["a new key, deleting first", one(2, { ...imported, ...FIRST }), {}],
    ["--replace", one(1, imported), { replaces: [urnOf("a")] }],
    [
      "another provider",
      async (p: Program) => one(1, { ...imported, provider: await p.provider("p", { region: "x" }) })(p),
      {},
    ],
  ])("refuses a replacement for %s", async (_, source, options) => {
    const stack = await importing(one(1, imported));
    expect((await stack.preview(source, options)).code).toBe("IMPORT_WOULD_REPLACE");
    expect(await stack.up(source, options)).toMatchObject({ code: "IMPORT_WOULD_REPLACE", mutations: [] });
  });

  test("without the option the replacement goes ahead", async () => {
    const stack = await importing(one(1, imported));
    expect((await stack.up(one(2))).mutations).toEqual(["Create a", "Delete prod-db"]);
  });

  test.each([{}, FIRST])(
    "keeps the object from going along with its owner (%j), until it is removed",
    async (order) => {
      const program = (key: number, options: Options) => async (p: Program) =>
        one(1, { ...options, deletedWith: (await p.declare("owner", { key }, order)).urn })(p);
      const stack = await importing(program(1, imported));
      expect(await stack.up(program(2, imported))).toMatchObject({ code: "IMPORT_WOULD_REPLACE", mutations: [] });
      await stack.up(program(1, {}));
      expect((await stack.up(program(2, {}))).code).toBeUndefined();
    },
  );

  test("a preview only warns while the value is unknown", async () => {
    const stack = await importing(one(1, imported));
    const run = await stack.preview(async (p) => p.dependent("a", await p.declare("b"), imported));
    expect([run.code, run.warnings]).toEqual([undefined, [expect.stringContaining("which the update will refuse")]]);
  });
});

describe("an option that protects takes effect in the update that adds it", () => {
  test.each([{}, FIRST])("retainOnDelete with a replacement (%j)", async (order) => {
    const stack = await deployed(one(1));
    expect((await stack.up(one(2, { ...order, retainOnDelete: true }))).mutations).toEqual(["Create a"]);
  });

  test("retainOnDelete with an import of another object", async () => {
    const stack = await deployed(one(1));
    stack.cloud.objects.set("other", { key: 1 });
    expect((await stack.up(one(1, { importId: "other", retainOnDelete: true }))).mutations).toEqual([]);
  });

  test("retainOnDelete after a replacement whose delete has failed", async () => {
    const stack = await deployed(one(1));
    await stack.up(one(2), { faults: { "Delete a": refuse } });
    await stack.up(one(2, { retainOnDelete: true }));
    expect([stack.cloud.ids, stack.entries("a").length]).toEqual([["a-1", "a-2"], 1]);
  });

  test("protect with a replacement", async () => {
    const stack = await deployed(one(1));
    expect(await stack.up(one(2, { protect: true }))).toMatchObject({ code: "RESOURCE_PROTECTED", mutations: [] });
  });

  test.each([{ protect: true }, { retainOnDelete: true }])(
    "%j on a dependent that would go first stops the preview",
    async (option) => {
      const program = (key: number, options: Options) => async (p: Program) =>
        p.dependent("b", await one(key, FIRST)(p), options);
      const stack = await deployed(program(1, {}));
      expect((await stack.preview(program(2, option))).code).toBe("RESOURCE_PROTECTED");
    },
  );
});

test("a protected resource keeps its live owner, also where only a replaced entry of that owner comes before it", async () => {
  const stack = await deployed(async (p) =>
    p.declare("inner", {}, { deletedWith: (await p.declare("a")).urn, protect: true }),
  );
  const [owner] = stack.entries("a");
  const withOldFirst = stack.state.resources!.map((entry) =>
    entry === owner ? { ...entry, id: "a-0", delete: true } : entry,
  );
  stack.state = { ...stack.state, resources: [...withOldFirst, owner!] };
  await stack.destroy(undefined, { excludeProtected: true });
  expect(stack.cloud.ids).toEqual(["a-1", "inner-1"]);
});

test("an owner is not replaced while its untargeted contents are being read for the program", async () => {
  const stack = await deployed(async (p) => p.declare("inner", {}, { deletedWith: (await one(1)(p)).urn }));
  const [reading, tried] = [gate(), gate()];
  const faults = { "Read inner": () => (reading.open(), tried) };
  const replace = (p: Program) => (setTimeout(tried.open, 50), one(2)(p));
  const run = await stack.up((p) => Promise.all([p.get("inner", "inner-1"), reading.then(() => replace(p))]), {
    targets: [urnOf("a")],
    faults,
  });
  expect(run).toMatchObject({ code: "TARGET_HAS_DEPENDENTS", mutations: [] });
});

describe("a pattern that matches nothing", () => {
  test("is a warning when another target matches", async () => {
    const stack = await deployed(one(1));
    const run = await stack.up(one(2), { targets: ["**::a", "**::optional-*"] });
    expect(run).toMatchObject({ code: undefined, mutations: ["Create a", "Delete a-1"] });
    expect(run.warnings).toEqual(["--target **::optional-* matches no resource\n"]);
    expect((await stack.destroy(undefined, { targets: ["**::a", urnOf("b")] })).mutations).toEqual(["Delete a-2"]);
  });

  test("is an error when none does", async () => {
    const stack = await deployed(one(1));
    expect(await stack.up(one(2), { targets: ["**::b"] })).toMatchObject({ code: "TARGET_NOT_FOUND", mutations: [] });
  });

  test("after --exclude it ends the replacements, deletes nothing else, and fails", async () => {
    const stack = await deployed(async (p) => [await one(1)(p), await p.declare("db")]);
    const run = await stack.up(one(2), { excludes: [urnOf("bd")] });
    expect(run).toMatchObject({ code: "TARGET_NOT_FOUND", mutations: ["Create a", "Delete a-1"] });
    expect(run.withheld).toEqual({ db: expect.stringContaining("--exclude") });
  });
});
