// A webhook's receiver on loopback.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export const LOOPBACK = { webhookNetworks: ["127.0.0.0/8"] };

export async function startReceiver(tls?: { cert: string | Buffer; key: string | Buffer }) {
  const listener: RequestListener = async (request, response) => {
    const path = request.url ?? "";
    receiver.requests.push({ path, headers: request.headers, body: await text(request) });
    receiver.answer(response, path);
  };
  const server = (tls ? createTlsServer(tls, listener) : createServer(listener)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const receiver = {
    port,
    url: `${tls ? "https" : "http"}://127.0.0.1:${port}`,
    requests: [] as { path: string; headers: IncomingHttpHeaders; body: string }[],
    answer: (response: ServerResponse, _path: string): unknown => response.end("thanks"),
    payloads: (path: string) =>
      receiver.requests.filter((each) => each.path === path).map(({ body }) => JSON.parse(body)),
    close: () => void server.close().closeAllConnections(),
  };
  return receiver;
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

export async function until(condition: () => unknown): Promise<void> {
  for (const deadline = Date.now() + 60_000; !(await condition()); await new Promise((done) => setTimeout(done, 10)))
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${condition}`);
}
