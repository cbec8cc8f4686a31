// A stand-in for the comment routes of GitHub and GitLab.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const TOKEN = "the-token";
const cleanUps: (() => unknown)[] = [];
afterAll(() => cleanUps.forEach((cleanUp) => cleanUp()));

/** `self` is the token's user. A bot may not ask who it is. */
export async function serveComments(self: { id: number; type: string }, userKey = "user") {
  const comments: Record<string, unknown>[] = [];
  const calls: { method: string; url: string; body: unknown }[] = [];
  const server = createServer(async (request, response) => {
    const { method = "", url = "", headers } = request;
    const body = JSON.parse((await text(request)) || "null");
    calls.push({ method, url, body });
    const answer = (status: number, json: unknown) => response.writeHead(status).end(JSON.stringify(json));
    const { pathname, searchParams } = new URL(url, "http://host");
    const page = Number(searchParams.get("page"));
    if (headers.authorization !== `Bearer ${TOKEN}`)
      answer(401, { message: `Bad credentials: ${headers.authorization}` });
    else if (pathname.endsWith("/user")) answer(self.type === "Bot" ? 403 : 200, self);
    else if (method === "GET") answer(200, comments.slice((page - 1) * 100, page * 100));
    else if (method === "POST")
      answer(201, { id: comments.push({ id: comments.length + 1, [userKey]: self, ...body }) });
    else answer(200, Object.assign(comments[Number(pathname.split("/").at(-1)) - 1]!, body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  cleanUps.push(() => server.close());
  return { comments, calls, url: `http://127.0.0.1:${server.address().port}` };
}
