import { refuse } from "./support/cloud.js";
import type { Program } from "./support/program.js";
import { deployed, gate, urnOf } from "./support/stack.js";

async function chain(p: Program, key: number) {
  const a = await p.declare("a", { key, deleteFirst: true });
  await p.dependent("c", await p.dependent("b", a));
}
const later = () => new Promise((resolve) => setTimeout(resolve, 20));

test("the preview says which replacements delete first", async () => {
  const program = (key: number) => (p: Program) => Promise.all([chain(p, key), p.declare("x", { key })]);
  const { step } = await (await deployed(program(1))).preview(program(2));
  expect(["a", "b", "x"].map((name) => step("replace", name)?.deletesFirst)).toEqual([true, true, undefined]);
});

describe("a dependent that is deleted first, and that the program no longer has", () => {
  const withoutIt = (p: Program) => p.declare("a", { key: 2, deleteFirst: true });
  const before = async (p: Program) => p.dependent("b", await p.declare("a", { key: 1, deleteFirst: true }));

  test("is shown and counted as a deletion, in the preview too", async () => {
    const stack = await deployed(before);
    for (const run of [await stack.preview(withoutIt), await stack.up(withoutIt)]) {
      expect([run.changes.delete, run.step("delete", "b")?.logical, run.gone]).toEqual([1, true, []]);
    }
    expect(stack.cloud.mutations).toEqual(["Delete b-1", "Delete a-1", "Create a"]);
  });

  test("is listed by a preview whose other deletions are withheld", async () => {
    const stack = await deployed(before);
    const program = async (p: Program) => [await withoutIt(p), await p.declare("skipped")];
    const run = await stack.preview(program, { excludes: [urnOf("skipped")] });
    expect([run.code, run.gone]).toEqual([undefined, ["b"]]);
  });
});

test.each(["Delete c", "Delete a", "Create a"])(
  "a failure elsewhere during %s does not stop the replacements",
  async (call) => {
    const stack = await deployed((p) => chain(p, 1));
    const [reached, failed] = [gate(), gate()];
    const faults = {
      [call]: () => (reached.open(), failed.then(later)),
      "Create x": () => (failed.open(), refuse(() => 0)),
    };
    const run = await stack.up((p) => Promise.all([chain(p, 2), reached.then(() => p.declare("x"))]), { faults });
    expect([run.code, run.gone, stack.cloud.ids]).toEqual(["PROVIDER_ERROR", [], ["a-2", "b-2", "c-2"]]);
  },
);

test("the run stops once they are done, and starts no other delete meanwhile", async () => {
  const other = (p: Program, key: number) => p.declare("other", { key, deleteFirst: true });
  const stack = await deployed(async (p) => [await chain(p, 1), await other(p, 1)]);
  const [reached, tried] = [gate(), gate()];
  const faults = { "Create a": () => (reached.open(), tried), "Create x": refuse };
  await stack.up(
    (p) =>
      Promise.all([
        chain(p, 2).then(() => p.declare("last")),
        reached.then(async () => [await p.declare("x"), await other(p, 2), tried.open()]),
      ]),
    { faults },
  );
  expect(stack.cloud.ids).toEqual(["a-2", "b-2", "c-2", "other-1"]);
});

test("when the program crashes, what it has declared is created, and the summary has the rest", async () => {
  const stack = await deployed((p) => chain(p, 1));
  const reached = gate();
  const faults = { "Delete a": () => (reached.open(), later()) };
  const run = await stack.up(
    (p) => Promise.all([chain(p, 2), reached.then(() => Promise.reject(new Error("crash")))]),
    { faults },
  );
  expect([run.code, run.gone, stack.cloud.ids]).toEqual(["PROGRAM_FAILED", ["b", "c"], ["a-2"]]);
});

test("an interrupt stops it, and the next update creates what is gone despite a failure elsewhere", async () => {
  const stack = await deployed((p) => chain(p, 1));
  const interrupted = await stack.up((p) => chain(p, 2), { faults: { "Delete a": () => stack.deployer.interrupt() } });
  expect(interrupted.gone).toEqual(["a", "b", "c"]);
  const run = await stack.up(async (p) => [await p.declare("x"), await chain(p, 2)], {
    faults: { "Create x": refuse },
  });
  expect([run.code, run.gone, stack.cloud.ids]).toEqual(["PROVIDER_ERROR", [], ["a-2", "b-2", "c-2"]]);
});

test("a replacement that fails itself stops the run", async () => {
  const stack = await deployed((p) => chain(p, 1));
  const run = await stack.up(async (p) => [await chain(p, 2), await p.declare("x")], {
    faults: { "Create a": refuse },
  });
  expect([run.gone, stack.cloud.ids]).toEqual([["a", "b", "c"], []]);
});
