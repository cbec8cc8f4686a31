import fc from "fast-check";
import { type Box, boxesOf, fold, openAtFirst } from "../src/layout/folding.js";
import { copiedText, durationText, lastResult, readable, shorten, splitDifference } from "../src/layout/text.js";
import { rowsOf, treeOf, withAncestors } from "../src/layout/tree.js";

const all = (boxes: readonly Box[]): Box[] => boxes.flatMap((box) => [box, ...all(box.inside)]);

test("a tree shows open branches, and the ancestors of what a search finds", () => {
  // The last is its own parent, as only state that was forced in has it.
  const tree = treeOf([{}, { parent: 0 }, { parent: 0 }, { parent: 1 }, { parent: 4 }]);
  const shown = (...args: [(node: number) => boolean, Set<number>?]) =>
    rowsOf(tree, ...args)
      .map(({ node, depth }) => `${node}@${depth}`)
      .join(" ");
  expect([shown(() => true), shown((node) => node === 0), tree.sizes[0]]).toEqual([
    "0@0 1@1 3@2 2@1 4@0",
    "0@0 1@1 2@1 4@0",
    3,
  ]);
  expect(
    shown(
      () => true,
      withAncestors(tree, (node) => node === 3),
    ),
  ).toBe("0@0 1@1 3@2");
});

test("a closed box takes over the edges of what is inside it", () => {
  const nodes = [{}, { parent: 0 }, { parent: 0 }, { parent: 2, needs: [1] }].map((node) => ({ type: "t", ...node }));
  const edges = (...open: string[]) =>
    fold(nodes, boxesOf(nodes), new Set(open)).edges.map(({ from, to, isNeed }) => `${from}${isNeed ? ">" : "-"}${to}`);
  expect([edges(), edges("0"), edges("0", "2")]).toEqual([[], ["1>2", "0-1"], ["1>3", "0-1", "0-2", "2-3"]]);
});

test("any graph starts small, opens in small steps, and has each node once", () => {
  const shapes = fc.record({
    count: fc.integer({ min: 0, max: 1500 }),
    types: fc.integer({ min: 1, max: 90 }),
    parents: fc.integer({ min: 1, max: 40 }),
  });
  fc.assert(
    fc.property(shapes, ({ count, types, parents }) => {
      const nodes = Array.from({ length: count }, (_, at) => ({ type: `${at % types}`, parent: at % parents }));
      const roots = boxesOf(nodes);
      const boxes = all(roots);
      expect(fold(nodes, roots, openAtFirst(roots)).boxes.length).toBeLessThanOrEqual(32);
      expect(Math.max(...boxes.map(({ inside }) => inside.length))).toBeLessThanOrEqual(24);
      expect(new Set(boxes.map(({ key }) => key)).size).toBe(boxes.length);
      expect(boxes.flatMap(({ node }) => node ?? []).sort((a, b) => a - b)).toEqual([...nodes.keys()]);
    }),
    { seed: 1, numRuns: process.env.PURLIN_LONG ? 1000 : 15 },
  );
});

test("texts are split, shortened and laid out without loss", () => {
  expect([splitDifference("v1.0", "v12.0"), splitDifference("a😀", "a😁")]).toEqual([
    ["v1", "", "2", ".0"],
    ["a", "😀", "😁", ""],
  ]);
  expect([shorten("abcdefghij-42", 8), durationText(0.2), durationText(61), durationText(3720)]).toEqual([
    "ab…ij-42",
    "< 1 s",
    "1 min 1 s",
    "1 h 2 min",
  ]);
  expect(['{"a":1}', "[12345678901234567890]", "{"].map(readable)).toEqual([
    '{\n  "a": 1\n}',
    "[12345678901234567890]",
    "{",
  ]);
  expect(JSON.parse(copiedText({ entries: [["a", { items: [1, { special: "[secret]" }] }]] }))).toEqual({
    a: [1, "[secret]"],
  });
});

test("only a deployment that succeeds mends one that has failed", () => {
  const last = (...updates: string[]) =>
    lastResult({ updates: updates.map((text) => ({ kind: text.split(" ")[0], result: text.split(" ")[1] })) as never })
      ?.result;
  expect(last("update running", "refresh succeeded", "update failed")).toBe("failed");
  expect([last("update succeeded", "update failed"), last("import succeeded"), last()]).toEqual([
    "succeeded",
    "succeeded",
    undefined,
  ]);
});
