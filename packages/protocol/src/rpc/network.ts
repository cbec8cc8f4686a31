import { type Channel, type Listener, type ListenOptions, mergeServices, type Service } from "./channel.js";
import { MemoryServer } from "./memory.js";

/**
 * Who may reach a listener: this process only; any process that is told the address, which holds a token; or any
 * local process, as Pulumi's protocol requires.
 */
export type Reach = "memory" | "token" | "loopback";

/** Hides which transport an address belongs to. */
export interface Network {
  listen(services: readonly Service[], reach: Reach, options?: ListenOptions): Promise<Listener>;
  /** Connects on the first call. */
  connect(address: string): Channel;
}

const MEMORY_SCHEME = "memory:";

/** In-memory addresses mean something only to the network that made them. grpc-js is loaded on first need. */
export function createNetwork(): Network {
  const servers = new Map<string, MemoryServer>();
  let nextId = 1;
  return {
    async listen(services, reach, options) {
      const service = mergeServices(services);
      if (reach !== "memory")
        return (await import("./socket-server.js")).listenSocket(service, reach === "token", options);
      const address = `${MEMORY_SCHEME}${nextId++}`;
      const server = new MemoryServer(service);
      servers.set(address, server);
      const close = (): Promise<void> => {
        servers.delete(address);
        return Promise.resolve(server.close());
      };
      return { address, close };
    },
    connect(address) {
      if (!address.startsWith(MEMORY_SCHEME)) {
        return deferredChannel(import("./socket-client.js").then((socket) => socket.connectSocket(address)));
      }
      return (servers.get(address) ?? closedServer()).connect();
    },
  };
}

function closedServer(): MemoryServer {
  const server = new MemoryServer(new Map());
  server.close();
  return server;
}

function deferredChannel(channel: Promise<Channel>): Channel {
  return {
    unary: async (path, request, options) => (await channel).unary(path, request, options),
    async *stream(path, requests, options) {
      yield* (await channel).stream(path, requests, options);
    },
    close: () => void channel.then((opened) => opened.close()),
  };
}
