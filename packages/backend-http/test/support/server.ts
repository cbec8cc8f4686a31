// Purlin's server in this process, behind a proxy that can fail, refuse large bodies, or hide what only we offer.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { createClient, createNetwork } from "@purlin/protocol";
import { ServerDefinition } from "@purlin/protocol/purlin/v1/server";
import { component as serverComponent } from "@purlin/server/component";
import { closeBackends, openBackend } from "../../../protocol/test/support/open-backend.js";
import { component } from "../../src/component.js";

const TOKEN = "the-token";

export class TestServer {
  /** Each as `METHOD path`. */
  readonly calls: string[] = [];
  readonly bodies: string[] = [];
  /** A status answers in the server's place. */
  fault: ((call: string) => number | "reset" | "lose-reply" | undefined) | undefined;
  maxBodyBytes = Infinity;
  url = "";

  /** Registers the hooks that start and stop it. With `isPlainApi` it has only Pulumi's routes. */
  constructor(isPlainApi = false) {
    const data = mkdtempSync(join(tmpdir(), "purlin-http-"));
    let server: { url: string; close?(): Promise<void> };
    const proxy = createServer(async (incoming, outgoing) => {
      const { method, url: path, headers } = incoming;
      const body = await buffer(incoming);
      this.calls.push(`${method} ${path}`);
      this.bodies.push(body.toString());
      const size = (headers["content-encoding"] ? gunzipSync(body) : body).length;
      const fault = size > this.maxBodyBytes ? 413 : this.fault?.(`${method} ${path}`);
      if (fault === "reset") return outgoing.destroy();
      if (typeof fault === "number") return outgoing.writeHead(fault).end("<html>");
      const [reply] = await once(request(server.url + path, { method, headers }).end(body), "response");
      const answer = await buffer(reply);
      if (fault) return outgoing.destroy();
      const { "content-length": _, ...rest } = reply.headers;
      const isRewritten =
        isPlainApi && answer.length > 0 && /json/.test(rest["content-type"]) && !rest["content-encoding"];
      outgoing.writeHead(reply.statusCode, rest).end(isRewritten ? withoutAdditions(answer) : answer);
    });
    beforeAll(async () => {
      const env = { PURLIN_SERVER_ADMIN_TOKEN: TOKEN };
      const network = createNetwork();
      const { services, close } = await serverComponent({ cwd: data, env, args: [], network, output: () => undefined });
      const client = createClient(
        ServerDefinition,
        network.connect((await network.listen(services, "memory")).address),
      );
      server = { ...(await client.start({ storage: { data }, port: 0 })), close };
      await once(proxy.listen(0, "127.0.0.1"), "listening");
      this.url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    });
    afterEach(() => void Object.assign(this, { fault: undefined, maxBodyBytes: Infinity }));
    afterAll(async () => {
      await closeBackends();
      proxy.close().closeAllConnections();
      await server.close?.();
      rmSync(data, { recursive: true });
    });
  }

  open(env: Record<string, string> = {}, accessToken = TOKEN) {
    return openBackend(component, { url: this.url, accessToken }, env);
  }

  /** The next calls that match fail, so many times. */
  fail(pattern: RegExp, times: number, how: number | "reset" | "lose-reply"): void {
    this.fault = (call) => (pattern.test(call) && times-- > 0 ? how : undefined);
  }
}

function withoutAdditions(json: Buffer): string {
  const { purlin, reason, ...answer } = JSON.parse(json.toString());
  const stacks = answer.stacks?.map(({ tags, ...stack }: { tags?: object }) => stack);
  return JSON.stringify({ ...answer, stacks, capabilities: answer.capabilities ? [] : undefined });
}
