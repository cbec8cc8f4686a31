import { EventEmitter } from "node:events";
import { observeBun } from "../src/in-program/process-events.js";

function observed() {
  const process = new EventEmitter();
  const seen: unknown[] = [];
  observeBun(process, (event) => seen.push(event));
  return { process, seen };
}

test("on Bun, the observer comes before the program's listeners, and cannot be removed", () => {
  const { process, seen } = observed();
  process.removeAllListeners().prependListener("exit", () => seen.push("the program"));
  process.emit("exit");
  expect(seen).toEqual(["exit", "the program"]);
});

test("on Bun, a signal has a listener of ours only while it has one of the program's", async () => {
  const { process, seen } = observed();
  expect(process.listenerCount("SIGTERM")).toBe(0);
  process.once("SIGTERM", () => undefined).emit("SIGTERM");
  await Promise.resolve();
  expect([seen, process.listenerCount("SIGTERM")]).toEqual([["SIGTERM"], 0]);
});
