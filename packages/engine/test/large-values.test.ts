// Large properties are in memory several times while they travel, so few of them may travel at once.
import { setTimeout } from "node:timers/promises";
import type { StoredJournalEntry } from "@purlin/model";
import { DeployRequest, Operation } from "@purlin/protocol/purlin/v1/deployment";
import { readOptions } from "../src/context/settings.js";
import { deployed, type Source } from "./support/stack.js";

const NAMES = ["a", "b", "c"];
const withText =
  (length: number): Source =>
  (p) =>
    Promise.all(NAMES.map((name) => p.declare(name, { text: name.repeat(length) })));

async function unchangedUp(length: number) {
  const stack = await deployed(withText(length));
  const seen = { open: 0, mostOpen: 0, largestWrite: 0 };
  async function diff() {
    seen.mostOpen = Math.max(seen.mostOpen, ++seen.open);
    await setTimeout(20);
    seen.open--;
    return { changes: 1 };
  }
  async function beforeWrite(entries: readonly StoredJournalEntry[]) {
    seen.largestWrite = Math.max(seen.largestWrite, entries.filter(({ state }) => state?.inputs?.text).length);
  }
  const { code, steps } = await stack.up(withText(length), { handlers: () => ({ diff }), beforeWrite });
  expect([code, steps]).toEqual([undefined, []]);
  return seen;
}

test("small resources are compared together, and share a write", async () => {
  expect(await unchangedUp(10)).toMatchObject({ mostOpen: 3, largestWrite: 3 });
});

test("large resources are compared in turn, and are not all kept for the last write", async () => {
  const { mostOpen, largestWrite } = await unchangedUp(2.5e6);
  expect(mostOpen).toBe(1);
  expect(largestWrite).toBeLessThan(3);
});

test("a refresh reads at least 32 objects at once, unless --parallel says otherwise", () => {
  const parallelOf = (parallel: number) =>
    readOptions(DeployRequest.fromPartial({ operation: Operation.OPERATION_REFRESH, options: { parallel } })).parallel;
  expect(parallelOf(0)).toBeGreaterThanOrEqual(32);
  expect(parallelOf(2)).toBe(2);
});
