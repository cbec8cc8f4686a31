// A generated program is deployed, edited and deployed again: once in one stack, and once split across three.
import fc from "fast-check";
import { type Declared, Estate } from "./estate.js";

const PROJECTS = ["low", "middle", "high"];
const [FIRST_SEED, CASES] = process.env.PURLIN_LONG ? [Math.floor(Math.random() * 2 ** 30), 500] : [1, 8];

/** Returns a program, and the same after some edits. A resource refers only to those before it. */
function programsOf(seed: number): Declared[][] {
  const draws = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 200 });
  const below = (limit: number) => draws.pop()! % limit;
  const levels = Array.from({ length: 7 }, () => below(3)).sort();
  const input = (earlier: Declared[]) =>
    earlier.length > 0 && below(3) > 0 ? `@${earlier[below(earlier.length)]!.name}` : `text${below(9)}`;
  const [before, after]: Declared[][] = [[], []];
  for (const [index, level] of levels.entries()) {
    const first = { name: `r${index}`, project: PROJECTS[level]!, key: input(before), value: input(before) };
    const edited = (text: string) =>
      below(5) === 0 || (text.startsWith("@") && !after.some(({ name }) => `@${name}` === text)) ? input(after) : text;
    const second = { ...first, key: edited(first.key), value: edited(first.value) };
    if (below(8) > 0) before.push(first);
    if (below(8) > 0) after.push(second);
  }
  return [before, after];
}

let [whole, split]: Estate[] = [];
beforeAll(async () => void ([whole, split] = [await Estate.create("one"), await Estate.create(...PROJECTS)]));

test.each(Array.from({ length: CASES }, (_, index) => FIRST_SEED + index))(
  "the seed %i gives the same steps either way",
  async (seed) => {
    async function stepsOf(estate: Estate, operation: "previewAll" | "upAll" | "destroyAll") {
      const { stacks, steps } = await estate.run(operation, { parallelStacks: 1 + (seed % 3) });
      // The cloud refuses a step that is out of order.
      expect(stacks.filter(({ result }) => result !== "succeeded")).toEqual([]);
      return [steps.map((step) => step.replace("undecided", "delete")).sort(), estate.mutations.toSorted()];
    }
    for (const program of programsOf(seed)) {
      [whole.resources, split.resources] = [program.map((each) => ({ ...each, project: "one" })), program];
      for (const operation of ["previewAll", "upAll"] as const)
        expect(await stepsOf(split, operation)).toEqual(await stepsOf(whole, operation));
    }
    expect(await stepsOf(split, "destroyAll")).toEqual(await stepsOf(whole, "destroyAll"));
    expect(split.objects.size).toBe(0);
  },
);
