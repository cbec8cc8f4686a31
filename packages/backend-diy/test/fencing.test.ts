// A holder is paused before each of its store calls in turn, while a successor does things that leave no version to fence it.
import { setTimeout as sleep } from "node:timers/promises";
import { jest } from "@jest/globals";
import { isPurlinError } from "@purlin/model";
import { SUFFIXES } from "../src/checkpoint/compression.js";
import { acquireLease } from "../src/lease/acquire.js";
import { thisHolder } from "../src/lease/holder.js";
import { describeSupport } from "../src/lease/takeover.js";
import type { StackLocation } from "../src/location.js";
import { createStack, removeStack, withUpdate } from "../src/stacks.js";
import { Conflict, FULL_SUPPORT, type Store } from "../src/stores/store.js";
import { describeFaultSweep, ENCRYPTION_NAMES, PLAIN_NAMES } from "./support/fault-sweep.js";
import { createThings, expireLocks, intercepted, namesIn, stackOn, thing } from "./support/harness.js";
import { memoryStore } from "./support/memory-store.js";

type Action = (stack: StackLocation) => Promise<unknown>;

const gzip = (stack: StackLocation, value: boolean) => ({
  ...stack,
  env: { ...stack.env, PULUMI_DIY_BACKEND_GZIP: String(value) },
});
const settle: Action = async (stack) => withUpdate(stack, { exists: Boolean(await namesIn(stack)) }, () => undefined);
const remove: Action = async (stack) => (await namesIn(stack)) && removeStack(stack, true);

/** The one thing that a paused holder may add is a report of its create, as one in doubt. */
const settledNames = async (stack: StackLocation) => (await namesIn(stack))?.filter((name) => name !== "x?");

const HOLDERS: Record<string, Action> = {
  updates: (stack) => createThings(stack, ["x"]),
  compresses: (stack) => createThings(gzip(stack, true), ["x"]),
  creates: (stack) => createStack(stack, { resources: [thing("late")] }),
  removes: (stack) => removeStack(stack, true),
};
const SUCCESSORS: Record<string, Action> = {
  "removes the stack": remove,
  "makes it anew": (stack) => remove(stack).then(() => createStack(stack, { resources: [thing("new")] })),
  "makes it anew, compressed": (stack) => remove(stack).then(() => createStack(gzip(stack, true), {})),
};

describe("a bucket", () => describeFaultSweep(async () => memoryStore(), 1, 0, PLAIN_NAMES));
// e2e/state/encryption.integration.test.ts stops these at more calls, and with PURLIN_LONG=1 at all.
describe("a bucket, with keys", () => describeFaultSweep(async () => memoryStore(), 29, 17, ENCRYPTION_NAMES));

describe.each(["strict", "minio"] as const)("on a %s bucket", (kind) => {
  const cases = Object.keys(HOLDERS).flatMap((holder) => Object.keys(SUCCESSORS).map((next) => [holder, next]));
  // Each reading of the clock is a later one, so a short lease is always stale and every run makes the same calls.
  beforeAll(() => {
    let clock = 0;
    jest.spyOn(Date, "now").mockImplementation(() => (clock = Math.max(clock + 1, new Date().getTime())));
  });
  afterAll(() => void jest.restoreAllMocks());

  test.concurrent.each(cases)("a paused holder that %s cannot undo a successor that %s", async (holder, successor) => {
    let refusals = 0;
    for (let stopAt = 2; ; stopAt++) {
      const stack = stackOn(memoryStore(kind), "p", "a", { PURLIN_LEASE_SECONDS: "0.0001" });
      if (holder !== "creates") await createStack(stack, { resources: [thing("old")] });
      let [calls, reach, resume] = [0, () => {}, () => {}];
      const reached = new Promise<void>((resolve) => (reach = resolve));
      const store = intercepted(stack.store, () =>
        ++calls === stopAt ? new Promise<void>((resolve) => ((resume = resolve), reach())) : undefined,
      );
      // A holder that is paused before it has the lock would take a new turn, which is not the case under test.
      const put: Store["put"] = (key, ...rest) =>
        calls >= stopAt && key.includes("/locks/") ? Promise.reject(new Error("locked")) : store.put(key, ...rest);
      const ended = HOLDERS[holder]!({ ...stack, store: { ...store, put } }).catch(() => undefined);
      await Promise.race([reached, ended]);
      if (calls < stopAt) break;
      // Within one millisecond, the two would write the very same checkpoint.
      await sleep(2);

      const refusal = await settle(stack).catch((error) => error);
      if (refusal) {
        expect(refusal).toMatchObject({ code: "STACK_LOCKED", hint: expect.stringContaining("about to delete") });
        refusals++;
        continue;
      }
      await SUCCESSORS[successor]!(stack);
      // What Pulumi would read.
      const objects = () => Promise.all(SUFFIXES.map((suffix) => stack.store.get(stack.keys.checkpoint + suffix)));
      const [names, before] = [await namesIn(stack), await objects()];
      resume();
      await ended;
      expect([stopAt, await settledNames(stack)]).toEqual([stopAt, names]);
      if (kind === "strict") expect(await objects()).toEqual(before);
      if (!names) await createStack(stack, {});
      await createThings(stack, ["next"]);
      expect(await settledNames(stack)).toEqual([...(names ?? []), "next"].sort());
      expect((await objects()).filter(Boolean)).toHaveLength(1);
    }
    expect(refusals > 0).toBe(kind === "minio" && ["compresses", "removes"].includes(holder));
  });
});

test.each([
  ["has expired", thisHolder(0.0001)],
  ["belongs to a dead process", { ...thisHolder(60), purlin: { ...thisHolder(60).purlin, processStart: "0" } }],
])("without conditional writes, a lock that %s stays until it is cancelled", async (_, holder) => {
  const support = { conditionalWrites: false, conditionalDeletes: false, notes: ["If-Match is ignored"] };
  const stack = stackOn({ ...memoryStore(), support: async () => support }, "p", "a");
  await stack.store.put(`${stack.keys.locks}other.json`, Buffer.from(JSON.stringify(holder)));
  await expect(acquireLease(stack, 0)).rejects.toMatchObject({ hint: expect.stringMatching(/no conditional.*cancel/) });
  await expireLocks(stack);
  await createStack(stack, {});
  expect(describeSupport(support).join("\n")).toMatch(/If-Match is ignored\n.*none is taken over/);
  expect(describeSupport(FULL_SUPPORT).join("\n")).toContain("its holder can write nothing more");
});

test.each([
  ["the checkpoint", /stacks\/p\/a\.json$/, 20],
  ["the journal", /journals\/.*-\d+$/, 10],
])("a store that refuses every write of %s ends recovery with an error", async (_, refused, mostObjects) => {
  const stack = stackOn(memoryStore(), "p", "a");
  await createStack(stack, {});
  let isBroken = false;
  const put: Store["put"] = (key, ...rest) =>
    isBroken && refused.test(key) ? Promise.reject(new Conflict(key)) : stack.store.put(key, ...rest);
  const broken = { ...stack, store: { ...stack.store, put } };
  await expect(createThings(broken, ["x"], () => (isBroken = true))).rejects.toMatchObject({ code: "LEASE_LOST" });
  const error = await settle(broken).catch((failure) => failure);
  expect(isPurlinError(error, "STORE_FAILED") && error.hint).toContain("purlin doctor");
  expect((await stack.store.list(stack.keys.journal)).length).toBeLessThan(mostObjects);
});
