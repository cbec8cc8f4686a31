import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { jest } from "@jest/globals";
import { temporaryFolder } from "./support.js";

/** Lets a test pause a contender just after it has looked at a folder. */
let afterStat: ((path: string) => Promise<void> | void) | undefined;
jest.unstable_mockModule("node:fs/promises", () => ({
  ...fs,
  async stat(path: string) {
    const info = await fs.stat(path);
    await afterStat?.(path);
    return info;
  },
}));
const { withInstallLock } = await import("../src/install/lock.js");
afterEach(() => (afterStat = undefined));

function event<T = void>() {
  let fire!: (value: T) => void;
  return { fired: new Promise<T>((resolve) => (fire = resolve)), fire };
}

const makeStale = (folder: string) => utimesSync(folder, new Date(0), new Date(0));

/** Leaves behind what a process that was killed with the lock would. */
async function killedInstall(plugin: string): Promise<void> {
  const [folder, entries] = await withInstallLock(
    plugin,
    undefined,
    async ({ scratch }) => [dirname(scratch), await fs.readdir(dirname(scratch), { withFileTypes: true })] as const,
  );
  mkdirSync(folder);
  for (const entry of entries) {
    if (entry.isFile()) writeFileSync(join(folder, entry.name), "");
    else mkdirSync(join(folder, entry.name));
  }
  makeStale(folder);
}

test("a slow contender that found a killed install stale does not remove the install that has taken over", async () => {
  const cache = temporaryFolder();
  const plugin = join(cache, "tool-x-v1.0.0");
  await killedInstall(plugin);
  const [sawStale, resume, sweptAgain] = [event(), event(), event()];
  const order: string[] = [];

  afterStat = () => ((afterStat = undefined), sawStale.fire(), resume.fired);
  const slow = withInstallLock(plugin, undefined, async () => void order.push("slow"));
  await sawStale.fired;
  await withInstallLock(plugin, undefined, async ({ scratch, assertHeld }) => {
    writeFileSync(join(scratch, "download"), "");
    afterStat = () => sweptAgain.fire();
    resume.fire();
    await Promise.race([sweptAgain.fired, slow]);
    expect(existsSync(join(scratch, "download"))).toBe(true);
    assertHeld();
    order.push("fast");
  });
  await slow;
  expect([order, readdirSync(join(cache, ".purlin-installs"))]).toEqual([["fast", "slow"], []]);
});

test("contenders that start together run one at a time", async () => {
  const plugin = join(temporaryFolder(), "tool-x-v1.0.0");
  let running = 0;
  const work = async ({ scratch }: { scratch: string }) => {
    running++;
    await fs.writeFile(join(scratch, "download"), "", { flag: "wx" });
    return running--;
  };
  expect(await Promise.all([1, 2, 3, 4].map(() => withInstallLock(plugin, undefined, work)))).toEqual([1, 1, 1, 1]);
});

test("another version does not wait, and a wait can be cancelled", async () => {
  const plugin = join(temporaryFolder(), "tool-x-v1.0.0");
  await withInstallLock(`${plugin}-rc.1`, undefined, async () => {
    expect(await withInstallLock(plugin, undefined, async () => "ran")).toBe("ran");
    const cancellation = new AbortController();
    afterStat = () => cancellation.abort();
    await expect(withInstallLock(`${plugin}-rc.1`, cancellation.signal, async () => "ran")).rejects.toMatchObject({
      code: "CANCELLED",
    });
  });
});

test("a holder that was suspended until another took over may not publish", async () => {
  const plugin = join(temporaryFolder(), "tool-x-v1.0.0");
  jest.useFakeTimers({ doNotFake: ["Date", "nextTick", "setImmediate", "setTimeout", "queueMicrotask"] });
  try {
    await withInstallLock(plugin, undefined, async ({ scratch, assertHeld }) => {
      makeStale(dirname(scratch));
      await withInstallLock(plugin, undefined, async () => undefined);
      // Unpacking makes the folders that it misses.
      mkdirSync(scratch, { recursive: true });
      expect(assertHeld).toThrow("another took over");
    });
  } finally {
    jest.useRealTimers();
  }
});
