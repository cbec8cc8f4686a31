// Serves the console on loopback for one user, who has the token. It has no route that changes anything.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { isPage } from "./layout/pages.js";
import { asset, ASSETS, jsonReply, type Reply, SECURITY_HEADERS, shell } from "./shell.js";
import { type Source, type StackSource, ViewError } from "./views/source.js";
import { Viewer } from "./views/viewer.js";

export interface LocalSource extends Source {
  stack(name: string): Promise<StackSource | undefined>;
}

export interface LocalServer {
  readonly url: string;
  readonly token: string;
  close(): Promise<void>;
}

const VIEW = /^\/api\/console\/(?:stacks\/([^/]+\/[^/]+\/[^/]+)\/)?([^/]+)$/;

export async function serveLocally(
  source: LocalSource,
  port: number,
  log: (line: string) => void,
): Promise<LocalServer> {
  const token = randomBytes(24).toString("base64url");
  const viewer = new Viewer();

  async function answer({ method, url = "", headers, socket }: IncomingMessage): Promise<Reply> {
    const refuse = (code: number, message: string): Promise<Reply> => jsonReply({ code, message }, headers, code);
    // Another site can point a name of its own at loopback, and would then count as the same origin.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? ""))
      return refuse(403, `Forbidden: this console answers only as 127.0.0.1:${socket.localPort}`);
    if (method !== "GET") return refuse(405, "Method Not Allowed: this console only reads");
    const [path = "", search] = url.split(/\?(.*)/s);
    if (Object.hasOwn(ASSETS, path)) return asset(path as keyof typeof ASSETS, headers);
    const [, stackName, view] = VIEW.exec(path) ?? [];
    if (view === undefined) return shell(isPage(path) ? 200 : 404, { isLocal: true });
    if (!timingSafeEqual(digestOf(headers.authorization ?? ""), digestOf(`token ${token}`)))
      return refuse(401, "Unauthorized: the token is missing or wrong");
    const query = Object.fromEntries(new URLSearchParams(search));
    try {
      if (stackName === undefined) return await jsonReply(await viewer.view(source, view, query), headers);
      const stack = await source.stack(decodeURIComponent(stackName));
      return await (stack
        ? jsonReply(await viewer.stackView(stack, view, query), headers)
        : refuse(404, "Not Found: there is no such stack"));
    } catch (error) {
      if (error instanceof ViewError) return refuse(error.status, error.message);
      if (error instanceof URIError) return refuse(400, "Bad Request: the path is malformed");
      if (isPurlinError(error)) return refuse(500, [error.message, error.hint].filter(Boolean).join(". "));
      throw error;
    }
  }

  const server = createServer((request, response) => {
    void answer(request)
      .catch((error: unknown) => {
        log(`a page failed: ${messageOf(error)}`);
        return jsonReply({ code: 500, message: "Internal Server Error: the terminal says more" }, {}, 500);
      })
      .then(({ status, headers, body }) => response.writeHead(status, { ...SECURITY_HEADERS, ...headers }).end(body));
  });
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    throw new PurlinError("USAGE", `the console cannot listen: ${messageOf(error)}`, { hint: "Name another --port." });
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    token,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

function digestOf(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
