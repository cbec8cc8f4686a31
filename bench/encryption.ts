// What encrypted state adds to creating 1,000 resources on file state, with a provider that answers at once.
import { readFileSync } from "node:fs";
import { removeSandboxes, Sandbox } from "../e2e/support/sandbox.js";

const RESOURCES = 1000;
const RUNS = 7;
const MOST_ADDED = 0.1;

type Cost = Record<"elapsed" | "processor", number>;

/** Of the child processes that have ended, on Linux. It depends less on the machine's load than elapsed time does. */
function processorSeconds(): number {
  const [user, system] = readFileSync("/proc/self/stat", "utf8").split(") ")[1]?.split(" ").slice(13, 15) ?? [];
  return (Number(user) + Number(system)) / 100;
}

async function costToCreate(flags: string): Promise<Cost> {
  // With NODE_OPTIONS set, the sandbox lets each command derive the passphrase's key, as a user's does.
  const box = new Sandbox({ TEST_CLOUD: undefined, TEST_CALLS: undefined, NODE_OPTIONS: "--no-deprecation" });
  await box.ok(`stack init dev ${flags}`.trim());
  box.program(`for (let i = 0; i < ${RESOURCES}; i++) new Thing("r" + i, { filler: "x".repeat(400) });`);
  const [started, used] = [performance.now(), processorSeconds()];
  await box.ok("up --yes --skip-preview");
  const cost = { elapsed: (performance.now() - started) / 1000, processor: processorSeconds() - used };
  removeSandboxes();
  return cost;
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

function describe(seconds: readonly number[]): string {
  return `${median(seconds).toFixed(2)} s (${Math.min(...seconds).toFixed(2)} to ${Math.max(...seconds).toFixed(2)})`;
}

const [plain, encrypted]: [Cost[], Cost[]] = [[], []];
// In turns, so that a change in the machine's load falls on both.
for (let run = 0; run < RUNS; run++) {
  plain.push(await costToCreate(""));
  encrypted.push(await costToCreate("--encrypt-state"));
}
for (const figure of ["elapsed", "processor"] as const) {
  const [before = [], after = []] = [plain, encrypted].map((costs) => costs.map((cost) => cost[figure]));
  const added = median(after) / median(before) - 1;
  console.log(
    `${figure}: ${describe(before)} in plaintext, ${describe(after)} encrypted: ${(added * 100).toFixed(1)}%`,
  );
  if (added >= MOST_ADDED) process.exitCode = 1;
}
