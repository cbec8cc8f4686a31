// A proxy in front of instances of the server: a load balancer, a source of faults, or a disguise.
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { listen } from "../../support/proxies.js";

export interface Front {
  readonly url: string;
  /** Each as `METHOD path`. */
  readonly calls: string[];
  close(): void;
}

export interface FrontOptions {
  /** A status answers in the server's place. */
  readonly fault?: (call: string) => "lose-reply" | number | undefined;
  /** Changes an answer that is plain JSON. */
  readonly rewrite?: (call: string, answer: Record<string, unknown>) => object;
}

/** Calls go to the ports in turn. */
export async function front(ports: readonly number[], { fault, rewrite }: FrontOptions = {}): Promise<Front> {
  const calls: string[] = [];
  const { port, close } = await listen(
    createServer((incoming, outgoing) => {
      const { method, url: path, headers } = incoming;
      const call = `${method} ${path}`;
      const target = {
        host: "127.0.0.1",
        port: ports[calls.push(call) % ports.length],
        method,
        path,
        headers,
        agent: false,
      };
      const injected = fault?.(call);
      if (typeof injected === "number")
        return void incoming.resume().on("end", () => outgoing.writeHead(injected).end("<html>"));
      const fail = (): unknown => outgoing.writeHead(502).end();
      const upstream = request(target, (reply) => {
        buffer(reply).then((body) => {
          if (injected) return outgoing.destroy();
          const { "content-length": _, ...rest } = reply.headers;
          const isJson = rewrite && body.length > 0 && !rest["content-encoding"];
          outgoing.writeHead(reply.statusCode ?? 502, rest);
          return outgoing.end(
            isJson ? JSON.stringify(rewrite(call, JSON.parse(body.toString()) as Record<string, unknown>)) : body,
          );
        }, fail);
      });
      incoming.pipe(upstream.on("error", () => outgoing.headersSent || fail()));
    }),
  );
  return { url: `http://127.0.0.1:${port}`, calls, close };
}

/** Leaves only what Pulumi's API has, and none of its optional capabilities. */
export function asAnotherServer(_: string, { purlin, reason, ...answer }: Record<string, unknown>): object {
  const stacks = (answer.stacks as { tags?: object }[] | undefined)?.map(({ tags, ...stack }) => stack);
  return { ...answer, stacks, capabilities: answer.capabilities ? [] : undefined };
}
