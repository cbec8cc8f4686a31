import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, get } from "node:http";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { BackgroundWork } from "../src/inline/background-work.js";

const server = createServer((_, response) => setTimeout(() => response.end("ok"), 100));
const url = () => `http://127.0.0.1:${server.address().port}`;
beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => void server.close().closeAllConnections());

async function finish(program: () => unknown, limitMs = 60_000) {
  const background = new BackgroundWork();
  background.watch(program);
  return background.finish(() => nextTurn(), limitMs, new AbortController().signal).finally(() => background.close());
}

test.each([
  ["a timer", () => sleep(100)],
  ["a file", () => readFile(process.execPath)],
  ["a child process", () => promisify(execFile)("/bin/sleep", ["0.1"])],
  ["an HTTP request", () => once(get(url()), "response")],
  ["a fetch", async () => (await fetch(url())).text()],
])("an inline program is waited for while it waits for %s", async (_, start) => {
  let isDone = false;
  const running = await finish(
    () =>
      void start()
        .then(start)
        .then(() => (isDone = true)),
  );
  expect([running, isDone]).toEqual([undefined, true]);
});

test("intervals, timers with unref(), and the timers of other code are not waited for", async () => {
  const timers = [setTimeout(() => undefined, 600_000)];
  const running = await finish(() => {
    timers.push(
      setInterval(() => undefined, 10),
      setTimeout(() => undefined, 600_000).unref(),
    );
    clearTimeout(setTimeout(() => undefined, 600_000));
  });
  timers.forEach(clearTimeout);
  expect(running).toBeUndefined();
});

test("work that outlasts the limit is named", async () => {
  let timer;
  expect(await finish(() => (timer = setTimeout(() => undefined, 600_000)))).toBe("a timer of 600000 ms");
  clearTimeout(timer);
  const poll = () => (timer = setTimeout(poll, 10));
  expect(await finish(poll, 100)).toBe("a timer of 10 ms");
  clearTimeout(timer);
});
