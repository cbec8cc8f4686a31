import { type Condition, ConditionalWrites } from "../src/stores/s3-conditions.js";
import { Conflict } from "../src/stores/store.js";

const failure = (status: number, name: string) => Object.assign(new Error(name), { name, statusCode: status });
const quoted = (etag?: string) => etag && `"${etag.replaceAll('"', "")}"`;

/** Each gives the condition that the store really checks, or throws. */
const DIALECTS: Record<string, (condition: Condition, isDeletion: boolean) => Condition> = {
  aws: (condition) => condition,
  minio: (condition, isDeletion) => (isDeletion ? {} : condition),
  ceph: (condition) => ({
    ...condition,
    IfMatch: condition.IfMatch?.includes('"') ? "never" : quoted(condition.IfMatch),
  }),
  b2: (condition) => (Object.keys(condition).length > 0 ? refuse() : {}),
  "only If-None-Match": (condition) => (condition.IfMatch ? refuse() : condition),
  "no deletions": (condition, isDeletion) => (isDeletion && condition.IfMatch ? refuse() : condition),
  ignoring: () => ({}),
  "always 412": (condition) => (Object.keys(condition).length > 0 ? { IfMatch: "never" } : {}),
};

function refuse(): never {
  throw failure(501, "NotImplemented");
}

/** With `repeats`, each write is sent twice, as by an SDK that has lost the first reply. */
function bucket(dialect: string, repeats = false) {
  const objects = new Map<string, { etag: string; text: string }>();
  const calls: string[] = [];
  function check(key: string, condition: Condition, isDeletion: boolean) {
    const { IfMatch, IfNoneMatch } = DIALECTS[dialect]!(condition, isDeletion);
    if ((IfNoneMatch && objects.has(key)) || (IfMatch && IfMatch !== objects.get(key)?.etag))
      throw failure(412, "PreconditionFailed");
  }
  const writes = new ConditionalWrites({
    etagOf: async (key) => (calls.push("HEAD"), objects.get(key)?.etag ?? null),
    async put(key, data, condition) {
      calls.push("PUT");
      check(key, condition, false);
      objects.set(key, { etag: `"${calls.length}"`, text: data.toString() });
      if (repeats) check(key, condition, false);
      return objects.get(key)!.etag;
    },
    delete: async (key, condition) => void (calls.push("DELETE"), check(key, condition, true), objects.delete(key)),
  });
  return { writes, objects, calls };
}

describe.each([
  ["aws", true, true],
  ["minio", true, false],
  ["ceph", true, true],
  ["no deletions", true, false],
  ["b2", false, false],
  ["only If-None-Match", false, false],
  ["ignoring", false, false],
  ["always 412", false, false],
])("%s", (dialect, conditionalWrites, conditionalDeletes) => {
  test("a write is done if it expects the right version, and otherwise is not", async () => {
    const { writes, objects } = bucket(dialect);
    const first = await writes.put("key", Buffer.from("one"), null);
    await expect(writes.put("key", Buffer.from("no"), null)).rejects.toThrow(Conflict);
    const second = await writes.put("key", Buffer.from("two"), first);
    await expect(writes.put("key", Buffer.from("no"), first)).rejects.toThrow(Conflict);
    await expect(writes.delete("key", first)).rejects.toThrow(Conflict);
    expect([...objects.values()]).toEqual([{ etag: second, text: "two" }]);
    await writes.delete("key", second);
    await writes.delete("key", second);
    await expect(writes.put("key", Buffer.from("no"), second)).rejects.toThrow(Conflict);
    expect(objects.size).toBe(0);
  });

  test.each([false, true])("the probe finds what it supports, and leaves nothing (lost replies: %s)", async (lost) => {
    const { writes, objects } = bucket(dialect, lost);
    expect([await writes.support(), objects.size]).toMatchObject([{ conditionalWrites, conditionalDeletes }, 0]);
  });
});

test("AWS is never probed for a write, and after the first one a create is a single request", async () => {
  const { writes, calls } = bucket("aws");
  for (const key of ["lock", "batch", "next"]) await writes.put(key, Buffer.from(key), null);
  expect(calls).toEqual(["HEAD", "PUT", "PUT", "PUT", "PUT"]);
});
