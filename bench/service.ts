// The example service's memory over 200 runs, 20 at a time.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTenantService } from "../examples/tenant-service/service.js";

const AT_ONCE = 20;
const ROUNDS = Number(process.argv[2] ?? 10);

const root = mkdtempSync(join(tmpdir(), "purlin-bench-"));
const env = { HOME: root, PULUMI_BACKEND_URL: `file://${root}`, PULUMI_CONFIG_PASSPHRASE: "bench" };
const server = createTenantService({ root, env }).listen(0, "127.0.0.1");
await once(server, "listening");

async function call(method: string, tenant: string): Promise<void> {
  const response = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/tenants/${tenant}`, {
    method,
  });
  const text = await response.text();
  if (!/\{"outputs":.*\n$/.test(text)) throw new Error(text);
}

console.log("runs\tseconds\theap MB\tRSS MB");
for (let round = 0; round < ROUNDS; round++) {
  const started = performance.now();
  const tenants = Array.from({ length: AT_ONCE }, (_, index) => `t${Math.floor(round / 2)}-${index}`);
  await Promise.all(tenants.map((tenant) => call(round % 2 === 0 ? "PUT" : "DELETE", tenant)));
  const seconds = (performance.now() - started) / 1000;
  gc?.();
  const { heapUsed, rss } = process.memoryUsage();
  console.log(
    [(round + 1) * AT_ONCE, ...[seconds, heapUsed / 1e6, rss / 1e6].map((figure) => figure.toFixed(1))].join("\t"),
  );
}
server.close();
rmSync(root, { recursive: true });
