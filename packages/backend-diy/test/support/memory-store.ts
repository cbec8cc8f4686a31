import { Conflict, type Store, type StoredObject } from "../../src/stores/store.js";

/**
 * Behaves as a bucket does: its writes are conditional, and it has no staging. As MinIO, it ignores the condition of a
 * deletion, and a version that is expected of a missing object.
 */
export function memoryStore(kind: "strict" | "minio" = "strict"): Store {
  const objects = new Map<string, StoredObject>();
  // The sweep keeps thousands of projects in one store, so a listing looks only at the keys of its own.
  const byProject = new Map<string | undefined, Set<string>>();
  const projectOf = (key: string) => /\/(p\d+)\//.exec(key)?.[1];
  const isStrict = kind === "strict";
  let writes = 0;
  return {
    get: async (key) => objects.get(key),
    list: async (prefix) =>
      [...(projectOf(prefix) ? (byProject.get(projectOf(prefix)) ?? []) : objects.keys())]
        .filter((key) => key.startsWith(prefix) && objects.has(key))
        .map((key) => ({ key, modified: objects.get(key)!.modified })),
    async put(key, data, expected) {
      const isChecked = expected !== undefined && (isStrict || objects.has(key));
      if (isChecked && expected !== (objects.get(key)?.version ?? null)) throw new Conflict(key);
      const version = String(++writes);
      objects.set(key, { key, data, version, modified: Date.now() + writes });
      byProject.set(projectOf(key), (byProject.get(projectOf(key)) ?? new Set<string>()).add(key));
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
