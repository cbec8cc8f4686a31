// MinIO behind a proxy that delays every round trip, as the way to a real bucket does.
import { connect, createServer, type Socket } from "node:net";
import { listen } from "../../e2e/support/proxies.js";
import type { Env } from "../../e2e/support/sandbox.js";
import { startStore, stopServers } from "../../e2e/support/servers.js";

export const ROUND_TRIP_MS = 30;

export interface DistantStore {
  /** The settings for an empty store. */
  backend(): Env;
  /** To the store, since this was last asked. */
  takeSentBytes(): number;
  close(): Promise<void>;
}

export async function startDistantStore(): Promise<DistantStore> {
  const store = await startStore("s3");
  let sentBytes = 0;
  let stores = 0;
  const proxy = await listen(
    createServer({ noDelay: true }, (client) => {
      const upstream = connect({ port: store.port, host: "127.0.0.1", noDelay: true });
      client.on("data", (bytes) => (sentBytes += bytes.length));
      relay(client, upstream);
      relay(upstream, client);
    }),
  );
  return {
    backend: () => store.backend(`bench${stores++}`, proxy.port),
    takeSentBytes() {
      const taken = sentBytes;
      sentBytes = 0;
      return taken;
    },
    async close() {
      proxy.close();
      await stopServers();
    },
  };
}

/** Timers of one length fire in order, so the bytes keep theirs. */
function relay(from: Socket, to: Socket): void {
  const later = (action: () => unknown): unknown => setTimeout(action, ROUND_TRIP_MS / 2);
  from.on("data", (bytes) => later(() => to.write(bytes)));
  from.on("close", () => later(() => to.end()));
  from.on("error", () => to.destroy());
}
