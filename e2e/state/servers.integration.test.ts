import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DIALECTS, fences, speak } from "../support/s3-dialects.js";
import { httpProxy, type HttpFault, type Proxy } from "../support/proxies.js";
import { IS_LONG, sampleNumber, sampleOf } from "../support/sample.js";
import { startStore, stopServers, type StoreServer } from "../support/servers.js";
import { createStack } from "../../packages/backend-diy/src/stacks.js";
import { openStore } from "../../packages/backend-diy/src/stores/open.js";
import { openPostgres } from "../../packages/backend-diy/src/stores/postgres.js";
import type { Store } from "../../packages/backend-diy/src/stores/store.js";
import { describeFaultSweep, OPERATION_NAMES } from "../../packages/backend-diy/test/support/fault-sweep.js";
import { createThings, expireLocks, namesIn, stackOn } from "../../packages/backend-diy/test/support/harness.js";
import { describeStoreContract } from "../../packages/backend-diy/test/support/store-contract.js";

const SERVERS = ["s3", "gcs", "azure", "postgres", "pgbouncer"] as const;
/** Only these list in pages of 1,000. */
const PAGED: string[] = sampleOf(["s3", "gcs"], 4);

/**
 * The package's own tests stop a bucket in memory at every call. Here each store gets one operation and a few calls,
 * which differ by `turn` and by commit. PURLIN_LONG=1 visits them all.
 */
function describeSampledSweep(open: (name: string) => Promise<Store>, turn: number, stride = 37): void {
  const [number, { length }] = [sampleNumber() + turn, OPERATION_NAMES];
  if (IS_LONG) describeFaultSweep(open);
  else describeFaultSweep(open, stride, Math.floor(number / length), [OPERATION_NAMES[number % length]!]);
}

describe("file", () => {
  const root = mkdtempSync(join(tmpdir(), "purlin-sweep-"));
  afterAll(() => rmSync(root, { recursive: true }));
  describe("faults", () =>
    describeSampledSweep((name) => openStore({ url: `file://${name}`, env: {}, cwd: root }), 0, 3));
});

describe.each(SERVERS)("%s", (kind) => {
  let server: StoreServer;
  beforeAll(async () => void (server = await startStore(kind)));
  afterAll(stopServers);
  function open(name: string, port?: number, change = (url: string) => url) {
    const env = server.backend(name, port);
    return openStore({ url: change(env.PULUMI_BACKEND_URL), env, cwd: "/" });
  }

  describe("the contract", () => describeStoreContract(open, { pages: PAGED.includes(kind) }));
  describe("faults", () => describeSampledSweep(open, SERVERS.indexOf(kind)));

  test("a bucket or a database that does not exist is not an empty one", async () => {
    const store = await open("absent", undefined, (url) =>
      url.replace("//state/", "//absent/").replace("/postgres?", "/absent?"),
    );
    await expect(namesIn(stackOn(store, "p", "a"))).rejects.toMatchObject({ code: "STORE_FAILED" });
    await store.close?.();
  });

  if (kind === "postgres" || kind === "pgbouncer") {
    test.each([0, 5, 6, 7, 100])("an object of %i bytes is written and read in pieces of six", async (size) => {
      const store = openPostgres(new URL(server.backend("pieces").PULUMI_BACKEND_URL), {}, "/", 6);
      const data = randomBytes(size);
      await store.put("key", data);
      const found = await store.get("key").finally(() => store.close?.());
      expect(found?.data.toString("hex")).toBe(data.toString("hex"));
    });
    return;
  }
  if (kind === "s3") {
    describe.each(DIALECTS)("in the dialect %s", (dialect) => {
      let proxy: Proxy;
      beforeAll(async () => void (proxy = await speak(dialect, server.port)));
      afterAll(() => proxy.close());
      const openThrough = (name: string) => open(`${dialect}-${name}`, proxy.port);
      describe("the contract", () => describeStoreContract(openThrough, { fences: fences(dialect) }));
      if (sampleOf(DIALECTS, DIALECTS.length).includes(dialect))
        describe("faults", () => describeSampledSweep(openThrough, SERVERS.length));
    });
  }

  async function withFaults(name: string, next: () => HttpFault, created: string[]) {
    const location = stackOn(await open(name), "p", "a");
    await createStack(location, {});
    let armed = false;
    const proxy = await httpProxy(server.port, ({ method }) =>
      armed && method !== "GET" && method !== "HEAD" ? next() : undefined,
    );
    const faulty = { ...location, store: await open(name, proxy.port) };
    const failure = await createThings(
      faulty,
      ["x", "y"],
      (id) => created.push(id),
      () => (armed = true),
    ).catch((error) => error);
    proxy.close();
    await expireLocks(location);
    return { failure, names: await namesIn(location) };
  }

  // The SDKs of Google and Azure pause for seconds between their attempts, so they get few faults unless the run is long.
  const isQuick = kind === "s3" || IS_LONG;

  test("throttling and lost replies are ridden out", async () => {
    const more: HttpFault[] = isQuick
      ? ["throttle", "lose-reply", undefined, "lose-reply", undefined, "lose-reply"]
      : [];
    const faults: HttpFault[] = ["throttle", undefined, "lose-reply", undefined, ...more];
    expect(await withFaults("flaky", () => faults.shift(), [])).toEqual({ failure: undefined, names: ["x", "y"] });
    expect(faults).toEqual([]);
  });

  const lasting = [["deny", "403"] as const, ...(IS_LONG ? [["throttle", "503"] as const] : [])];
  test.each(lasting)(
    "writes that meet %s for good start no mutation",
    async (fault, status) => {
      const created: string[] = [];
      const { failure, names } = await withFaults(fault, () => fault, created);
      expect([created, names]).toEqual([["x"], ["x"]]);
      expect(failure.message).toMatch(new RegExp(`^cannot write .* in \\w+://state/${fault}.*HTTP ${status}`));
    },
    600_000,
  );
});
