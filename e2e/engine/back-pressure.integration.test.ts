// Programs that send or say more than the engine takes at once.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, faults, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

/** More than the monitor's first limit on open calls. */
const MANY = 1100;

test("transforms that call the engine finish, although their resources fill the monitor's connection", async () => {
  const box = (await Sandbox.create()).program(`
    const transforms = [async () => void (await pulumi.runtime.invoke("test:index:echo", {}))];
    for (let i = 0; i < ${MANY}; i++) new pulumi.ComponentResource("my:index:Group", "g" + i, {}, { transforms });`);
  const { changeSummary } = JSON.parse((await box.ok("preview --json")).stdout);
  expect(changeSummary).toEqual({ create: MANY + 1 });
}, 600_000);

test("a failure while requests wait in the program is reported alone, and leaves nothing in doubt", async () => {
  const box = (await Sandbox.create()).program(`for (let i = 0; i < ${MANY}; i++) new Thing("r" + i);`);
  const output = await box.fails("up --yes --skip-preview", faults({ "Create r3": "error" }));
  expect(output.match(/error:/g)!.length).toBeLessThanOrEqual(2);
  expect(JSON.parse((await box.ok("stack export")).stdout).deployment.pending_operations).toBeUndefined();
}, 600_000);

test("a program waits while nobody reads the output, and no line is lost", async () => {
  const lines = 60_000;
  const box = (await Sandbox.create()).program(`
    const fs = require("node:fs");
    fs.writeFileSync("began", "");
    require("node:child_process").execSync("seq -f 'line %090.0f' ${lines} >/dev/stdout", { stdio: "inherit" });
    fs.writeFileSync("ended", "");`);
  const { child, done } = box.start("preview");
  child.stdout!.pause();
  await eventually(() => existsSync(join(box.project, "began")), "the program has begun");
  await sleep(3000);
  const hasEnded = existsSync(join(box.project, "ended"));
  child.stdout!.resume();
  const { code, stdout } = await done;
  const numbers = [...stdout.matchAll(/line (\d+)/g)].map(([, number]) => Number(number));
  expect([code, hasEnded, numbers.length]).toEqual([0, false, lines]);
  expect(numbers.every((number, at) => number === at + 1)).toBe(true);
}, 600_000);
