// The outcome of one step and the intent of the next share a write, and no guarantee is weaker for it.
import { setTimeout } from "node:timers/promises";
import type { StoredDeployment } from "@purlin/model";
import { refuse } from "./support/cloud.js";
import { deployed, type RunOptions, type Source, Stack, urnOf } from "./support/stack.js";

const NAMES = Array.from({ length: 40 }, (_, at) => `r${at}`);
const PARALLEL = 4;
const all =
  (size: number): Source =>
  (p) =>
    Promise.all(NAMES.map((name) => p.declare(name, { size })));
const OPERATIONS = {
  Create: (stack: Stack, options: RunOptions) => stack.up(all(1), options),
  Update: (stack: Stack, options: RunOptions) => stack.up(all(2), options),
  Delete: (stack: Stack, options: RunOptions) => stack.destroy(undefined, options),
};

describe.each(Object.entries(OPERATIONS))("%s", (method, operate) => {
  const open = async () => (method === "Create" ? new Stack() : deployed(all(1)));

  test("takes one write for each round of steps, with no more than --parallel in doubt", async () => {
    const writes: string[][] = [];
    const unannounced: string[] = [];
    const faults = Object.fromEntries(
      NAMES.map((name) => [`${method} ${name}`, () => writes.at(-1)?.includes(urnOf(name)) || unannounced.push(name)]),
    );
    const afterWrite = ({ pending_operations: pending = [] }: StoredDeployment) =>
      void writes.push(pending.map(({ resource }) => resource.urn));
    const run = await operate(await open(), { parallel: PARALLEL, faults, afterWrite });
    expect([run.code, run.mutations.length, unannounced]).toEqual([undefined, NAMES.length, []]);
    expect(Math.max(...writes.map(({ length }) => length))).toBe(PARALLEL);
    expect(writes.length).toBeLessThanOrEqual(NAMES.length / PARALLEL + 3);
  });

  test("leaves nothing in doubt when it is interrupted during such a write", async () => {
    const stack = await open();
    const beforeWrite = async () => {
      if (stack.cloud.mutations.length > 0) stack.deployer.interrupt();
      await setTimeout(1);
    };
    const run = await operate(stack, { parallel: PARALLEL, beforeWrite });
    expect(run.mutations).toHaveLength(PARALLEL);
    expect(stack.state.pending_operations).toBeUndefined();
  });

  test("starts no call after one that has failed", async () => {
    let calls = 0;
    const faults = Object.fromEntries(NAMES.map((name) => [`${method} ${name}`, () => ++calls === 3 && refuse(Date)]));
    const stack = await open();
    await operate(stack, { parallel: 1, faults });
    expect([calls, stack.state.pending_operations]).toEqual([3, undefined]);
  });
});
