// A server on loopback that answers in a store's place, and records what it is asked.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Seen {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}
export type Reply = [status: number, body?: string, headers?: Record<string, string>];

export function answering(answer: (request: Seen) => Reply): { listener: RequestListener; seen: Seen[] } {
  const seen: Seen[] = [];
  const listener: RequestListener = async (request, response) => {
    const { method = "", url = "", headers } = request;
    seen.push({ method, url, headers, body: await text(request) });
    const [status, body = "", own] = answer(seen.at(-1)!);
    response.writeHead(status, { "content-length": Buffer.byteLength(body), ...own }).end(body);
  };
  return { listener, seen };
}

export async function serveStore(answer: (request: Seen) => Reply): Promise<{ host: string; seen: Seen[] }> {
  const { listener, seen } = answering(answer);
  const server = createServer(listener).on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

export const s3Error = (status: number, code: string): Reply => [
  status,
  `<Error><Code>${code}</Code><Message>${code}</Message></Error>`,
  { "content-type": "application/xml" },
];
