// Stores that stop answering and leave their connections open, as after a failover or behind a dead load balancer.
import { openStore } from "../../packages/backend-diy/src/stores/open.js";
import { tcpProxy } from "../support/proxies.js";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { startStore, stopServers, type StoreServer } from "../support/servers.js";

afterAll(removeSandboxes);

describe.each(["s3", "gcs", "azure", "postgres"] as const)("%s", (kind) => {
  let server: StoreServer;
  beforeAll(async () => void (server = await startStore(kind)));
  afterAll(stopServers);

  test("calls go on over new connections after the open ones have gone silent", async () => {
    const keys = ["a", "b", "c", "d"];
    let toSilence = 0;
    const proxy = await tcpProxy(server.port, () => (toSilence-- > 0 ? "silence" : undefined));
    const env = { ...server.backend("failover", proxy.port), PURLIN_STORE_TIMEOUT: "2" };
    const store = await openStore({ url: env.PULUMI_BACKEND_URL, env, cwd: "/" });
    await Promise.all(keys.map((key) => store.put(key, Buffer.from(key))));
    toSilence = keys.length;
    const found = await Promise.all(keys.map((key) => store.get(key)));
    expect(found.map((object) => object?.data.toString())).toEqual(keys);
    await store.close?.();
    proxy.close();
  });

  test("a command gives up, says why and ends", async () => {
    const proxy = await tcpProxy(server.port, () => "silence");
    const box = new Sandbox({ ...server.backend("silent", proxy.port), PURLIN_STORE_TIMEOUT: "0.2" });
    const { code, stderr } = await box.run("stack ls --all");
    expect([code, stderr]).toEqual([1, expect.stringMatching(/no answer within 0.2 s.*\[STORE_FAILED]/s)]);
    proxy.close();
  });
});
