import { planMigration } from "../src/stores/postgres-migration-plan.js";

/** Later keys are newer. `db/` is the prefix, and `~` stands for `.pulumi/`. */
function plan(...keys: string[]) {
  const rows = keys.map((key, modified) => ({ key: key.replace("~", ".pulumi/"), modified }));
  const { clashes, superseded } = planMigration(rows, "db/");
  return { clashes, superseded: [...superseded].map((key) => key.replace(".pulumi/", "~")).sort() };
}

test.each([
  ["~stacks/p/a.json", "db/~stacks/p/a.json", "p/a"],
  ["~stacks/p/a.json.gz", "db/~stacks/p/a.json.zst", "p/a"],
  ["~purlin/journals/p/a/00000001-00000000", "db/~stacks/p/a.json", "p/a"],
  ["~purlin/journals/@legacy/a/00000001-00000000", "db/~stacks/a.json", "a"],
])("%s and %s are two stacks of one name", (bare, prefixed, name) => {
  expect(plan(bare, prefixed).clashes).toEqual([name]);
});

test("stacks of different names all stay, and the layout's version is the prefixed one", () => {
  expect(plan("db/~meta.yaml", "db/~stacks/p/a.json", "~meta.yaml", "~stacks/p/b.json", "~stacks/q/a.json")).toEqual({
    clashes: [],
    superseded: ["~meta.yaml"],
  });
});

test("what a removed stack left behind gives way to the live stack of its name, on either side", () => {
  for (const [removed, live] of [
    ["", "db/"],
    ["db/", ""],
  ]) {
    const leftovers = [`${removed}~purlin/journals/p/a/00000009-00000003`, `${removed}~stacks/p/a.json.bak`];
    const own = ["stacks/p/a.json", "stacks/p/a.json.bak", "purlin/journals/p/a/00000002-00000001"];
    expect(plan(...leftovers, ...own.map((key) => `${live}~${key}`))).toEqual({ clashes: [], superseded: leftovers });
  }
});
