import { createStack } from "../src/stacks.js";
import { resilient } from "../src/stores/resilient.js";
import { createThings, expireLocks, intercepted, namesIn, stackOn } from "./support/harness.js";
import { memoryStore } from "./support/memory-store.js";

/** `failure` is thrown by the next `remaining` calls. */
async function flakyStack(failure: object, leaseSeconds: number) {
  const store = memoryStore();
  const outage = { remaining: 0, failed: 0 };
  const flaky = intercepted(store, () => {
    if (outage.remaining-- <= 0) return;
    outage.failed++;
    throw Object.assign(new Error("the store is down"), failure);
  });
  const notices: string[] = [];
  const location = {
    ...stackOn(resilient(flaky, "s3://b", { attempts: 2, firstDelayMs: 0.1 }), "p", "a", {
      PURLIN_LEASE_SECONDS: String(leaseSeconds),
    }),
    notify: (message: string) => notices.push(message),
  };
  await createStack(location, {});
  return { location, outage, notices, direct: stackOn(store, "p", "a") };
}

test.each([{ code: "ECONNREFUSED" }, { code: "ENOTFOUND" }, { code: "ENOSPC" }, { code: "EIO" }, { statusCode: 503 }])(
  "an outcome waits out %j for more attempts than another call gets",
  async (failure) => {
    const { location, outage, notices } = await flakyStack(failure, 600);
    await createThings(location, ["x"], () => (outage.remaining = 7));
    expect([await namesIn(location), outage.failed]).toEqual([["x"], 7]);
    expect(notices).toEqual([expect.stringMatching(/in s3:\/\/b: the store is down.*Trying again for up to 600 s/)]);
  },
);

test("the end of an update waits too, and a command outside an update does not", async () => {
  const { location, outage } = await flakyStack({ code: "ECONNREFUSED" }, 600);
  await createThings(location, ["x"], undefined, () => (outage.remaining = 7));
  expect(await namesIn(location)).toEqual(["x"]);
  outage.remaining = 7;
  await expect(location.store.get("key")).rejects.toMatchObject({ code: "STORE_FAILED" });
  expect(outage.remaining).toBe(5);
});

test.each([
  [{ code: "ENOSPC" }, 0.02, "STORE_FAILED"],
  [{ statusCode: 403 }, 600, "STORE_DENIED"],
])("%j ends an update with a lease of %d s, and its intent stays on record", async (failure, seconds, code) => {
  const { location, outage, direct } = await flakyStack(failure, seconds);
  await expect(createThings(location, ["x"], () => (outage.remaining = Infinity))).rejects.toMatchObject({ code });
  await expireLocks(direct);
  expect(await namesIn(direct)).toEqual(["x?"]);
});

test("a write whose reply was lost is not taken for another writer's", async () => {
  const store = memoryStore();
  let losesReply = true;
  const put: typeof store.put = async (...args) => {
    const version = await store.put(...args);
    if (!losesReply) return version;
    losesReply = false;
    throw Object.assign(new Error("reset"), { code: "ECONNRESET" });
  };
  const retrying = resilient({ ...store, put }, "s3://b", { attempts: 2, firstDelayMs: 0.1 });
  expect(await retrying.put("key", Buffer.from("x"), null)).toBe((await store.get("key"))?.version);
});

test("a call that gets no answer is given up", async () => {
  const silent = { ...memoryStore(), get: () => new Promise<never>(() => undefined) };
  const retrying = resilient(silent, "s3://b", { attempts: 2, firstDelayMs: 0.1, timeoutMs: 1 });
  await expect(retrying.get("key")).rejects.toThrow("cannot read key in s3://b: no answer within 0.001 s");
});

test("closing lets calls that are under way end, and none is tried again", async () => {
  const events: string[] = [];
  const store = {
    ...memoryStore(),
    async get() {
      await new Promise((resolve) => setImmediate(resolve));
      events.push("answered");
      throw Object.assign(new Error("the store is down"), { code: "ECONNRESET" });
    },
    close: async () => void events.push("closed"),
  };
  const opened = resilient(store, "s3://b", { attempts: 5, firstDelayMs: 0.1 });
  const failure = opened.get("key").catch((error) => error.code);
  await new Promise(process.nextTick);
  await opened.close!();
  expect([await failure, events]).toEqual(["STORE_FAILED", ["answered", "closed"]]);
});
