import { Conflict, type Store, type StoredObject } from "../../src/stores/store.js";

/** Behaves as a bucket does: its writes are conditional, and it has no staging. */
export function memoryStore(): Store {
  const objects = new Map<string, StoredObject>();
  let writes = 0;
  return {
    get: async (key) => objects.get(key),
    list: async (prefix) =>
      [...objects.values()].filter(({ key }) => key.startsWith(prefix)).map(({ key, modified }) => ({ key, modified })),
    async put(key, data, expected) {
      if (expected !== undefined && expected !== (objects.get(key)?.version ?? null)) throw new Conflict(key);
      const version = String(++writes);
      objects.set(key, { key, data, version, modified: Date.now() });
      return version;
    },
    async delete(key, expected) {
      if (expected !== undefined && objects.has(key) && objects.get(key)?.version !== expected) throw new Conflict(key);
      objects.delete(key);
    },
  };
}
