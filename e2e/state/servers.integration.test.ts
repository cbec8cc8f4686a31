import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { httpProxy, type HttpFault } from "../support/proxies.js";
import { IS_LONG, sampleNumber } from "../support/sample.js";
import { startStore, stopServers, type StoreServer } from "../support/servers.js";
import { createStack } from "../../packages/backend-diy/src/stacks.js";
import { openStore } from "../../packages/backend-diy/src/stores/open.js";
import { openPostgres } from "../../packages/backend-diy/src/stores/postgres.js";
import { describeFaultSweep } from "../../packages/backend-diy/test/support/fault-sweep.js";
import { createThings, expireLocks, namesIn, stackOn } from "../../packages/backend-diy/test/support/harness.js";
import { describeStoreContract } from "../../packages/backend-diy/test/support/store-contract.js";

/** The file store is swept call by call. PURLIN_LONG=1 does that on the servers too. */
const STRIDE = IS_LONG ? 1 : 37;

describe("file", () => {
  const root = mkdtempSync(join(tmpdir(), "purlin-sweep-"));
  afterAll(() => rmSync(root, { recursive: true }));
  describe("faults", () => describeFaultSweep((name) => openStore({ url: `file://${name}`, env: {}, cwd: root })));
});

describe.each(["s3", "gcs", "azure", "postgres"] as const)("%s", (kind) => {
  let server: StoreServer;
  beforeAll(async () => void (server = await startStore(kind)));
  afterAll(stopServers);
  function open(name: string, port?: number, change = (url: string) => url) {
    const env = { ...server.backend(name, port), ...(port && { PURLIN_STORE_TIMEOUT: "3" }) };
    return openStore({ url: change(env.PULUMI_BACKEND_URL), env, cwd: "/" });
  }

  describe("the contract", () => describeStoreContract(open));
  describe("faults", () => describeFaultSweep(open, STRIDE, sampleNumber()));

  test("a bucket or a database that does not exist is not an empty one", async () => {
    const store = await open("absent", undefined, (url) =>
      url.replace("//state/", "//absent/").replace("/postgres?", "/absent?"),
    );
    await expect(namesIn(stackOn(store, "p", "a"))).rejects.toMatchObject({ code: "STORE_FAILED" });
    await store.close?.();
  });

  if (kind === "postgres") {
    test.each([0, 5, 6, 7, 100])("an object of %i bytes is written and read in pieces of six", async (size) => {
      const store = openPostgres(new URL(server.backend("pieces").PULUMI_BACKEND_URL), 6);
      const data = randomBytes(size);
      await store.put("key", data);
      const found = await store.get("key").finally(() => store.close?.());
      expect(found?.data.toString("hex")).toBe(data.toString("hex"));
    });
    return;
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

  test("throttling, a time-out and lost replies are ridden out", async () => {
    const faults: HttpFault[] = [
      "throttle",
      "hang",
      "lose-reply",
      undefined,
      "lose-reply",
      undefined,
      "lose-reply",
      undefined,
      "lose-reply",
    ];
    expect(await withFaults("flaky", () => faults.shift(), [])).toEqual({ failure: undefined, names: ["x", "y"] });
    expect(faults).toEqual([]);
  });

  test.each([
    ["deny", "403"],
    ["throttle", "503"],
  ] as const)("writes that meet %s for good start no mutation", async (fault, status) => {
    const created: string[] = [];
    const { failure, names } = await withFaults(fault, () => fault, created);
    expect([created, names]).toEqual([["x"], ["x"]]);
    expect(failure.message).toMatch(new RegExp(`^cannot write .* in \\w+://state/${fault}.*HTTP ${status}`));
  });
});
