import { setMaxListeners } from "node:events";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { createTenantService } from "./service.js";

const [root = ".", port = "8080"] = process.argv.slice(2);
const stopping = new AbortController();
setMaxListeners(0, stopping.signal);
const server = createTenantService({
  root: resolve(root),
  env: process.env as Record<string, string>,
  signal: stopping.signal,
});
server.listen(Number(port), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => (stopping.abort(), server.close()));
