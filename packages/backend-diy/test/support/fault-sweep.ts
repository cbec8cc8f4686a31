// Stops each operation before each of its store calls in turn: for good, or until a successor has come and gone.
import { listHistory, pruneHistory, readVersion } from "../../src/history/versions.js";
import type { StackLocation } from "../../src/location.js";
import { createStack, describeStack, removeStack, renameStack, withUpdate } from "../../src/stacks.js";
import { readState } from "../../src/state/inspect.js";
import { readStateKey } from "../../src/state/outline.js";
import { commitTogether } from "../../src/state/together.js";
import type { Store } from "../../src/stores/store.js";
import { createThings, expireLocks, intercepted, namesIn, stackOn, thing } from "./harness.js";
import { decrypt, encrypt, keyNamed, keysAtHand, objectsWith, providerNamed, rotate, secretUnder } from "./keys.js";

type Names = string[] | undefined;

interface Operation {
  readonly startsEncrypted?: boolean;
  /** More to check after a kill, before anything else has written. */
  afterKill?(a: StackLocation, b: StackLocation): Promise<void>;
  prepare?(a: StackLocation, b: StackLocation): Promise<unknown>;
  run(a: StackLocation, b: StackLocation, effect: (id: string) => void): Promise<unknown>;
  /** Whether the two stacks may look like this at some moment. */
  allows(a: Names, b: Names, created: string[]): boolean;
}

const is = (names: Names, expected: string | undefined) => names?.join() === expected;
const knowsAll = (a: Names, _: Names, created: string[]) =>
  ["old", ...created].every((id) => a?.includes(id) || a?.includes(`${id}?`));

/** Dies with its journal open: one object is recorded, and one is in doubt. */
async function crash(a: StackLocation): Promise<void> {
  let isDead = false;
  const dying = intercepted(a.store, () => (isDead ? Promise.reject(new Error("killed")) : undefined));
  await createThings({ ...a, store: dying }, ["x", "y"], (id) => (isDead = id === "y")).catch(() => undefined);
  await expireLocks(a);
}

const UPDATES: Record<string, Operation> = {
  publish: { run: (a, _, effect) => createThings(a, ["x", "y"], effect), allows: knowsAll },
  compress: {
    run: (a, _, effect) => createThings({ ...a, env: { ...a.env, PULUMI_DIY_BACKEND_GZIP: "true" } }, ["x"], effect),
    allows: knowsAll,
  },
  takeover: {
    prepare: crash,
    run: (a) => withUpdate(a, { exists: true }, () => undefined),
    allows: (a) => is(a, "old,x,y?"),
  },
  move: {
    prepare: async (a, b) => createStack(b, {}, (await readStateKey(a)) && keyNamed("b")),
    run: (a, b) =>
      withUpdate(a, { exists: true }, (giving) =>
        withUpdate(b, { exists: true }, (taking) => {
          giving.stage({ resources: giving.draft.deployment().resources?.filter(({ id }) => id !== "old") });
          taking.stage({ resources: [...(taking.draft.deployment().resources ?? []), thing("old")] });
          return commitTogether([giving, taking]);
        }),
      ),
    allows: (a, b) => (is(a, "old") && is(b, "")) || (is(a, "") && is(b, "old")),
  },
  rename: {
    run: (a, b) => renameStack(a, b, "rename"),
    allows: (a, b) => (is(a, "old") && !b) || (!a && is(b, "old")),
  },
  remove: { run: (a) => removeStack(a, true), allows: (a) => !a || is(a, "old") },
};

const RESOURCE_TEXT = "test:index:Thing";

async function expectNoPlaintext(...stacks: StackLocation[]): Promise<void> {
  for (const stack of stacks) expect(await objectsWith(stack, RESOURCE_TEXT)).toEqual([]);
}

/** After a kill the stack opens with one key alone, and running the conversion again leaves no `remains`. */
function conversion(
  convert: typeof encrypt,
  startsEncrypted: boolean,
  remains: (a: StackLocation) => Promise<string[]>,
): Operation {
  return {
    startsEncrypted,
    prepare: (a) => createThings(a, ["x"]),
    run: (a) => convert(a),
    allows: (a) => is(a, "old,x"),
    async afterKill(a) {
      const { secrets_providers: provider, resources } = await readState(a, false);
      const name = provider!.state!.name === "key-new" ? "new" : "old";
      expect(resources!.find(({ id }) => id === "old")!.outputs).toEqual({ password: secretUnder(name) });
      await withUpdate({ ...a, keyService: keysAtHand(name) }, { exists: true }, () => undefined);
      expect((await convert(a)).unconverted).toEqual([]);
      expect(await remains(a)).toEqual([]);
      for (const { version } of await listHistory(a)) expect((await readVersion(a, version)).resources).toHaveLength(2);
    },
  };
}

const OPERATIONS: Record<string, Operation> = {
  ...UPDATES,
  ...Object.fromEntries(
    Object.entries(UPDATES).map(([name, update]) => [
      `encrypted ${name}`,
      { ...update, startsEncrypted: true, afterKill: expectNoPlaintext },
    ]),
  ),
  encrypt: conversion(encrypt, false, (a) => objectsWith(a, RESOURCE_TEXT)),
  decrypt: conversion(decrypt, true, (a) => objectsWith(a, "purlinEncrypted")),
  rotate: conversion(rotate, false, (a) => objectsWith(a, "key-old")),
  "encrypted rotate": conversion(rotate, true, async (a) => [
    ...(await objectsWith(a, "key-old", true)),
    ...(await objectsWith(a, RESOURCE_TEXT)),
  ]),
};

export const OPERATION_NAMES = Object.keys(OPERATIONS);
export const PLAIN_NAMES = Object.keys(UPDATES);
export const ENCRYPTION_NAMES = OPERATION_NAMES.filter((name) => !PLAIN_NAMES.includes(name));

/** `stride` visits only every so many calls, for stores where each takes long. `offset` chooses which. */
export function describeFaultSweep(
  open: (name: string) => Promise<Store>,
  stride = 1,
  offset = 0,
  names = OPERATION_NAMES,
): void {
  let store: Store;
  let projects = 0;
  beforeAll(async () => void (store = await open("sweep")));
  afterAll(() => store.close?.());

  async function sweep(
    { prepare, run, startsEncrypted }: Operation,
    visit: (
      a: StackLocation,
      b: StackLocation,
      created: string[],
      resume: (kill: boolean) => Promise<void>,
      locked: boolean,
    ) => Promise<void>,
  ) {
    for (let stopAt = 1 + (offset % stride); ; stopAt += stride) {
      const project = `p${projects++}`;
      const [a, b] = [stackOn(store, project, "a"), stackOn(store, project, "b")];
      const resources = [{ ...thing("old"), outputs: { password: secretUnder("old") } }];
      await createStack(
        a,
        { secrets_providers: providerNamed("old"), resources },
        startsEncrypted ? keyNamed("old") : undefined,
      );
      await prepare?.(a, b);
      let calls = 0;
      let [reach, release] = [() => {}, (_kill: boolean) => {}];
      const reached = new Promise<void>((resolve) => (reach = resolve));
      const released = new Promise<boolean>((resolve) => (release = resolve));
      const faulty = intercepted(store, async () => {
        if (++calls < stopAt) return;
        reach();
        if (await released) throw new Error("killed");
      });
      // One that is stopped before it holds a lock could simply take its turn afterwards, which is not the case under test.
      const put: Store["put"] = (key, ...rest) =>
        calls >= stopAt && key.includes("/locks/") ? Promise.reject(new Error("locked")) : faulty.put(key, ...rest);
      const created: string[] = [];
      const ended = run({ ...a, store: { ...faulty, put } }, { ...b, store: { ...faulty, put } }, (id) =>
        created.push(id),
      ).then(
        () => undefined,
        (error) => error,
      );
      await Promise.race([reached, ended]);
      if (calls < stopAt) return expect([await ended, stopAt > 10]).toEqual([undefined, true]);
      const locked = (await store.list(a.keys.locks)).length > 0;
      await visit(a, b, created, async (kill) => (release(kill), void (await ended)), locked);
    }
  }

  describe.each(names)("%s", (name) => {
    const operation = OPERATIONS[name]!;
    test(
      "killed between any two store calls, it has happened or it has not",
      () =>
        sweep(operation, async (a, b, created, resume) => {
          await resume(true);
          await expireLocks(a, b);
          const seen = [await namesIn(a), await namesIn(b)] as const;
          expect([seen, operation.allows(...seen, created)]).toEqual([seen, true]);
          for (const [index, location] of [a, b].entries()) {
            const listed = await describeStack({ ...location, keyService: undefined }).then(
              () => "there",
              ({ code }) => code,
            );
            expect(listed).toBe(seen[index] ? "there" : "STACK_NOT_FOUND");
          }
          await operation.afterKill?.(a, b);
          for (const [index, location] of [a, b].entries())
            await withUpdate(location, { exists: seen[index] !== undefined }, () => undefined);
          expect([await namesIn(a), await namesIn(b)]).toEqual(seen);
        }),
      900_000,
    );

    test(
      "paused between any two until a successor is done, it starts no step and changes nothing",
      () =>
        sweep(operation, async (a, b, created, resume, locked) => {
          if (!locked) return resume(true);
          await expireLocks(a, b);
          for (const location of [a, b]) {
            if (!(await namesIn(location))) await createStack(location, {});
            await createThings(location, ["successor"]);
            await withUpdate(location, { exists: true }, () => pruneHistory(location, 0));
          }
          const before = [await namesIn(a), await namesIn(b), [...created]];
          await resume(false);
          expect([await namesIn(a), await namesIn(b), created]).toEqual(before);
          for (const location of [a, b]) await withUpdate(location, { exists: true }, () => undefined);
          expect([await namesIn(a), await namesIn(b), created]).toEqual(before);
        }),
      900_000,
    );
  });
}
