import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { serveLocally, shell } from "../src/index.js";
import { stackOf, thing, urnOf } from "./support.js";

test("the local server needs its token and its own host name, and only reads", async () => {
  const source = {
    stack: async (name: string) => (name === "o/p/dev" ? stackOf([[thing("a")]]).source : undefined),
    async *indexes() {
      yield { stack: "o/p/dev", index: Array.from({ length: 60 }, (_, at) => [urnOf(`r${at}`), "id"]) };
      yield { stack: "o/p/locked", index: undefined };
    },
  };
  const server = await serveLocally(source, 0, () => undefined);
  const authorization = `token ${server.token}`;
  async function send(path: string, headers: Record<string, string> = { authorization }, method = "GET") {
    const [response] = await once(request(server.url + path, { method, headers }).end(), "response");
    return { status: response.statusCode, body: await text(response) };
  }
  try {
    const outline = "/api/console/stacks/o/p/dev/outline";
    const answers = await Promise.all([
      send(outline),
      send(outline, {}),
      send(outline, { authorization: "token wrong" }),
      send(outline, { authorization, host: "localhost.example.com" }),
      send("/", { host: "example.com" }),
      send(outline, { authorization }, "POST"),
      ...[
        "/api/console/stacks/o/p/other/outline",
        "/api/console/stacks/o/p/%ff/outline",
        "/api/console/none",
        "/o/p/dev",
        "/wrong",
      ].map((path) => send(path)),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([200, 401, 401, 403, 403, 405, 404, 400, 404, 200, 404]);
    expect(answers.filter(({ body }) => body.includes(server.token))).toEqual([]);
    expect(JSON.parse((await send("/api/console/search?find=A:B+id")).body)).toMatchObject({
      total: 60,
      next: 50,
      unreadable: ["o/p/locked"],
    });
    await expect(serveLocally(source, Number(new URL(server.url).port), () => undefined)).rejects.toMatchObject({
      code: "USAGE",
    });
  } finally {
    await server.close();
  }
});

test("a problem stays text in the page", () => {
  expect(shell(401, { problem: '"><img>&' }).body).toContain('data-problem="&#34;&#62;&#60;img&#62;&#38;"');
});
