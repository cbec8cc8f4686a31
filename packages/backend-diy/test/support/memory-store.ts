import { Conflict, type Store, type StoredObject } from "../../src/stores/store.js";

/**
 * Behaves as a bucket does: its writes are conditional, and it has no staging. As MinIO, it ignores the condition of a
 * deletion, and a version that is expected of a missing object.
 */
export function memoryStore(kind: "strict" | "minio" = "strict"): Store {
  const objects = new Map<string, StoredObject>();
  const isStrict = kind === "strict";
  let writes = 0;
  return {
    get: async (key) => objects.get(key),
    list: async (prefix) =>
      [...objects.values()].filter(({ key }) => key.startsWith(prefix)).map(({ key, modified }) => ({ key, modified })),
    async put(key, data, expected) {
      const isChecked = expected !== undefined && (isStrict || objects.has(key));
      if (isChecked && expected !== (objects.get(key)?.version ?? null)) throw new Conflict(key);
      const version = String(++writes);
      objects.set(key, { key, data, version, modified: Date.now() + writes });
      return version;
    },
    async delete(key, expected) {
      if (isStrict && expected !== undefined && objects.has(key) && objects.get(key)?.version !== expected)
        throw new Conflict(key);
      objects.delete(key);
    },
    support: async () => ({ conditionalWrites: true, conditionalDeletes: isStrict, notes: [] }),
  };
}
