import { createUrn, EntryKind, isPurlinError, type StoredJournalEntry, type StoredResource } from "@purlin/model";
import { stackKeys } from "../../src/layout.js";
import type { StackLocation } from "../../src/location.js";
import { beginUpdate } from "../../src/state/begin.js";
import { readState } from "../../src/state/inspect.js";
import { deleteAll } from "../../src/stores/bulk.js";
import type { Store } from "../../src/stores/store.js";
import { keysAtHand } from "./keys.js";

export const SUCCEEDED = { result: "succeeded", resourceChanges: {} } as const;

/** Its lease is never renewed, and is stale at once. */
export function stackOn(store: Store, project: string, stack: string, env = {}): StackLocation {
  const keys = stackKeys({ organization: "organization", project, stack }, false);
  return {
    store,
    keys,
    url: "the store",
    env: { PURLIN_LEASE_SECONDS: "0.0001", ...env },
    keyService: keysAtHand(),
    notify: () => undefined,
    renewer: () => async () => undefined,
  };
}

export function thing(id: string): StoredResource {
  const type = "test:index:Thing";
  return { urn: createUrn({ stack: "a", project: "p", type, name: id }), type, custom: true, id };
}

/** A whole update that creates objects. `effect` stands for the provider, and `recorded` follows each outcome. */
export async function createThings(
  location: StackLocation,
  ids: string[],
  effect?: (id: string) => void,
  recorded?: (id: string) => void,
): Promise<void> {
  const { update } = await beginUpdate(location, { exists: true, kind: "update" });
  try {
    for (const [operationID, id] of ids.entries()) {
      const entry = (fields: Partial<StoredJournalEntry>) => [
        { version: 1, sequenceID: 0, operationID, ...fields } as StoredJournalEntry,
      ];
      await update.append(
        entry({ kind: EntryKind.begin, operation: { type: "creating", resource: { ...thing(id), id: undefined } } }),
      );
      effect?.(id);
      await update.append(entry({ kind: EntryKind.success, state: thing(id) }));
      recorded?.(id);
    }
  } finally {
    await update.end(SUCCEEDED);
  }
}

/** The names in a stack, with `?` after those in doubt. Undefined for a stack that does not exist. */
export async function namesIn(location: StackLocation): Promise<string[] | undefined> {
  try {
    const { resources = [], pending_operations: pending = [] } = await readState(location, false);
    return [
      ...resources.map(({ id }) => id!),
      ...pending.map(({ resource }) => `${resource.urn.split("::").at(-1)}?`),
    ].sort();
  } catch (error) {
    if (isPurlinError(error, "STACK_NOT_FOUND")) return undefined;
    throw error;
  }
}

/** As a successor does when a lease has run out. */
export async function expireLocks(...locations: StackLocation[]): Promise<void> {
  for (const { store, keys } of locations) await deleteAll(store, await store.list(keys.locks));
}

/** Makes one call at a time, and runs `before` ahead of each. */
export function intercepted(store: Store, before: () => Promise<void> | void): Store {
  let queue: Promise<unknown> = Promise.resolve();
  const wrap =
    <A extends unknown[], R>(call: (...args: A) => Promise<R>) =>
    (...args: A) => {
      const result = queue.then(before).then(() => call(...args));
      queue = result.catch(() => undefined);
      return result;
    };
  const { staging } = store;
  return {
    get: wrap(store.get),
    list: wrap(store.list),
    put: wrap(store.put),
    delete: wrap(store.delete),
    support: store.support,
    staging: staging && {
      revoke: wrap(staging.revoke),
      stage: wrap(async (...args) => wrap(await staging.stage(...args))),
    },
  };
}
