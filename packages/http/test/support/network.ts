// Servers and proxies on loopback. A proxy forwards every name to one local port, so no name is ever looked up.
import dns from "node:dns";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer, type ServerOptions } from "node:https";
import { type AddressInfo, connect, createServer as createTcpServer, isIP, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { fileURLToPath } from "node:url";

const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));

/** The authority of `CERTIFICATE`, which is for `*.corp.invalid`, localhost, 127.0.0.1 and 0.0.0.0, as server or client. */
export const CA_FILE = fixture("ca.pem");
export const CERTIFICATE_FILES = { cert: fixture("cert.pem"), key: fixture("test-only-key.pem") };
export const CERTIFICATE = {
  cert: readFileSync(CERTIFICATE_FILES.cert, "utf8"),
  key: readFileSync(CERTIFICATE_FILES.key, "utf8"),
};

// A client that missed its proxy must fail here, and not reach a real host.
const { lookup } = dns;
beforeAll(() => {
  dns.lookup = ((host: string, ...rest: unknown[]) => {
    if (host === "localhost" || isIP(host)) return Reflect.apply(lookup, dns, [host, ...rest]);
    const error = Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: "ENOTFOUND" });
    process.nextTick(rest.at(-1) as () => void, error);
  }) as typeof lookup;
});
afterAll(() => void (dns.lookup = lookup));

const cleanups: (() => void)[] = [];
afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()));

export async function listen(server: Server): Promise<number> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("error", () => undefined)));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  cleanups.push(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return (server.address() as AddressInfo).port;
}

export const serve = (handle: RequestListener) => listen(createServer(handle));
export const serveTls = (handle: RequestListener, options: ServerOptions = {}) =>
  listen(createTlsServer({ ...CERTIFICATE, ...options }, handle));

export function folderWith(files: Record<string, string | Buffer>): string {
  const folder = mkdtempSync(join(tmpdir(), "purlin-http-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  cleanups.push(() => rmSync(folder, { recursive: true }));
  return folder;
}

function forward(client: Duplex, port: number): void {
  const server = connect(port, "127.0.0.1").on("error", () => client.destroy());
  client.on("close", () => server.destroy());
  client.pipe(server).pipe(client);
}

/** Tunnels to `port`, and answers plain requests by itself. `seen` has each request's method and target. */
export async function startProxy(port: number, { status = 200, login = "", tls = false } = {}) {
  const seen: string[] = [];
  const statusFor = (authorization: string | undefined) =>
    login && authorization !== `Basic ${btoa(login)}` ? 407 : status;
  const server = tls ? createTlsServer(CERTIFICATE) : createServer();
  server.on("request", (request, response) => {
    seen.push(`${request.method} ${request.url}`);
    response.writeHead(statusFor(request.headers["proxy-authorization"])).end("from the proxy");
  });
  server.on("connect", (request, client: Duplex) => {
    seen.push(`CONNECT ${request.url}`);
    const answer = statusFor(request.headers["proxy-authorization"]);
    client.write(`HTTP/1.1 ${answer} Answer\r\n\r\n`);
    if (answer === 200) forward(client, port);
    else client.end();
  });
  const host = `localhost:${await listen(server)}`;
  return { host, url: `${tls ? "https" : "http"}://${host}`, seen };
}

export async function startSocksProxy(port: number) {
  const seen: string[] = [];
  const server = createTcpServer((client) =>
    client.once("data", () => {
      client.write(Buffer.from([5, 0]));
      client.once("data", (request) => {
        seen.push(request.subarray(5, -2).toString());
        client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        forward(client, port);
      });
    }),
  );
  return { url: `socks5://127.0.0.1:${await listen(server)}`, seen };
}
