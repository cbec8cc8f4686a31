// These stand between the CLI and a real server, to count its calls and to inject faults.
import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, request } from "node:http";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";

export interface Proxy {
  port: number;
  close(): void;
}

export async function listen(server: Server): Promise<Proxy> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  // A test that fails before it closes its proxy must not keep the run from ending.
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close: () => (server.close(), sockets.forEach((socket) => socket.destroy())),
  };
}

/** After "silence" the connection stays open and nothing comes back, as when the server's machine is gone. */
export type TcpFault = "cut" | "silence" | undefined;

/** Calls `onTraffic` before it passes on each piece, in either direction. */
export function tcpProxy(port: number, onTraffic: () => TcpFault | void): Promise<Proxy> {
  return listen(
    createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
      const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
      for (const [from, to] of [
        [client, upstream],
        [upstream, client],
      ] as const) {
        from.on("error", () => to.destroy());
        from.on("end", () => upstream.destroyed || to.end());
        from.on("data", (piece) => {
          if (upstream.destroyed) return;
          const fault = onTraffic();
          if (fault) upstream.destroy();
          else to.write(piece);
          if (fault === "cut") client.destroy();
        });
      }
      client.on("close", () => upstream.end());
    }),
  );
}

export type HttpFault = "deny" | "throttle" | "hang" | "lose-reply" | undefined;

/** What the proxy says in the server's place. */
export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: string;
}

/** `decide` may change the request's headers. `replyHeaders` replace the server's. */
export function httpProxy(
  port: number,
  decide: (request: IncomingMessage) => HttpFault | Answer,
  replyHeaders = () => ({}),
): Promise<Proxy> {
  return listen(
    createHttpServer((incoming, outgoing) => {
      const fault = decide(incoming);
      if (fault === "hang") return;
      const answer = fault === "deny" ? { status: 403 } : fault === "throttle" ? { status: 503 } : fault;
      if (typeof answer === "object") {
        const { status, headers, body }: Answer = answer;
        return void incoming
          .resume()
          .on("end", () => outgoing.writeHead(status, { ...headers, ...replyHeaders() }).end(body));
      }
      const { method, url: path, headers } = incoming;
      const upstream = request({ host: "127.0.0.1", port, method, path, headers, agent: false }, (reply) => {
        if (fault === "lose-reply") return void (reply.resume(), outgoing.destroy());
        reply.pipe(outgoing.writeHead(reply.statusCode!, { ...reply.headers, ...replyHeaders() }));
      });
      incoming.pipe(upstream.on("error", () => outgoing.destroy()));
    }),
  );
}
