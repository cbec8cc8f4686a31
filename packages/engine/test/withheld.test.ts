import { refuse } from "./support/cloud.js";
import { type Program, UNKNOWN } from "./support/program.js";
import { deployed, urnOf } from "./support/stack.js";

const pair = async (p: Program) => {
  await p.declare("a", { key: 1 });
  p.outputs = { b: (await p.declare("b")).id };
};

describe("after a logged error", () => {
  test("deletions are withheld and the run fails, while replacements end and outputs stay", async () => {
    const stack = await deployed(pair);
    const run = await stack.up(async (p) => [await p.declare("a", { key: 2 }), await p.logError("main threw")]);
    expect(run).toMatchObject({ code: "PROGRAM_INCOMPLETE", mutations: ["Create a", "Delete a-1"] });
    expect([run.withheld, stack.outputs]).toEqual([
      { b: expect.stringContaining("an error was logged") },
      { b: "b-1" },
    ]);
  });

  test("a replaced object stays if a `get` that was not reached has it, until a whole run decides", async () => {
    const replaced = (p: Program) => p.declare("a", { key: 2 });
    for (const [ending, mutations] of [
      [(p: Program) => p.get("seen", "a-1"), []],
      [async () => undefined, ["Delete a-1"]],
    ] as const) {
      const stack = await deployed(async (p) => p.get("seen", (await p.declare("a", { key: 1 })).id));
      expect(await stack.up(async (p) => [await replaced(p), await p.logError("main threw")])).toMatchObject({
        code: "PROGRAM_INCOMPLETE",
        mutations: ["Create a"],
        withheld: { a: expect.stringContaining("an error was logged") },
      });
      expect(await stack.up(async (p) => [await replaced(p), await ending(p)])).toMatchObject({
        code: undefined,
        mutations,
      });
    }
  });

  test("a run with nothing to delete succeeds", async () => {
    const stack = await deployed(pair);
    expect((await stack.up(async (p) => [await p.logError("noise"), await pair(p)])).code).toBeUndefined();
  });

  test("a destroy that runs the program deletes nothing, since a protect may be missing", async () => {
    const stack = await deployed(pair);
    expect(await stack.destroy((p) => p.logError("main threw"))).toMatchObject({
      code: "PROGRAM_INCOMPLETE",
      mutations: [],
    });
  });
});

test.each([{ excludes: [urnOf("outer")] }, { targets: [urnOf("inner")] }])(
  "a resource inside the apply of a skipped create is not deleted (%j)",
  async (options) => {
    const stack = await deployed((p) => p.declare("inner"));
    const run = await stack.up(async (p) => (await p.declare("outer")).id !== UNKNOWN && p.declare("inner"), options);
    expect(run).toMatchObject({
      code: undefined,
      mutations: [],
      withheld: { inner: expect.stringContaining("`outer` is left out") },
    });
  },
);

test("a targeted update that skips no create deletes its target", async () => {
  const stack = await deployed(pair);
  expect((await stack.up((p) => p.declare("a", { key: 2 }), { targets: [urnOf("b")] })).mutations).toEqual([
    "Delete b-1",
  ]);
});

describe("the summary says which deletions are withheld, and why", () => {
  test("under --continue-on-error", async () => {
    const stack = await deployed(pair);
    const source = async (p: Program) => [await p.declare("x"), await p.declare("a", { key: 1 })];
    const run = await stack.up(source, { continueOnError: true, faults: { "Create x": refuse } });
    expect(run.withheld).toEqual({ b: expect.stringContaining("after a failure") });
  });

  test("behind a deletion that fails", async () => {
    const stack = await deployed(async (p) => p.dependent("b", await p.declare("a")));
    const run = await stack.destroy(undefined, { continueOnError: true, faults: { "Delete b": refuse } });
    expect(run.withheld).toEqual({ a: "`b` is not deleted, and refers to it" });
  });

  test("of a replaced object, when the update stops", async () => {
    const stack = await deployed(pair);
    const source = async (p: Program) => [await p.declare("a", { key: 2 }), await p.declare("x")];
    expect((await stack.up(source, { faults: { "Create x": refuse } })).withheld).toEqual({
      a: expect.stringContaining("it is replaced"),
    });
  });
});
