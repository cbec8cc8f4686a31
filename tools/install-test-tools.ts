// Installs what the integration tests need, once: for the areas of `installs` that are named, or for all.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pLimit, { type Limit } from "p-limit";
import { CACHES, TOOLS } from "../e2e/support/tool-paths.js";
import type { Area, Command, Install } from "./installs/commands.js";

/** The benchmark asks for its own, which no test needs. */
const ONLY_BY_NAME = /^bench/;

const QUEUES: Readonly<Record<string, Limit>> = {
  // Its runs share a cache of packages, and fail when they unpack the same one at once.
  micromamba: pLimit(1),
  // Its runs share a cache too, and one that tidies an entry loses what another adds to it meanwhile.
  npm: pLimit(1),
  // A build uses every core, and builds that run at once each compile the packages that they share.
  go: pLimit(1),
};
const otherPrograms = pLimit(2);

async function runAll(commands: readonly Command[]): Promise<void> {
  const env = { ...process.env, ...CACHES, GOBIN: join(TOOLS, "go"), CGO_ENABLED: "0", GOTOOLCHAIN: "local" };
  for (const [program, ...args] of commands) {
    const queue = QUEUES[program] ?? otherPrograms;
    await queue(() => promisify(execFile)(program, args, { env, maxBuffer: Infinity }));
  }
}

/** The other installs go on, so that none is left half done. */
function report(error: Error & { stdout?: string }): void {
  console.error(
    `${error.message}${error.stdout ?? ""}\nThe integration tests need micromamba, Go and Python 3: see CONTRIBUTING.md.`,
  );
  process.exitCode = 1;
}

async function installOnce(name: string, install: Install): Promise<void> {
  const stamp = join(TOOLS, `${name}.${createHash("sha256").update(JSON.stringify(install)).digest("hex")}`);
  if (existsSync(stamp)) return;
  console.log(`Installing ${name} into ${TOOLS}`);
  for (const [path, text] of Object.entries(install.files ?? {})) {
    mkdirSync(dirname(join(TOOLS, path)), { recursive: true });
    writeFileSync(join(TOOLS, path), text);
  }
  await runAll(install.commands);
  writeFileSync(stamp, "");
}

mkdirSync(TOOLS, { recursive: true });
const named = process.argv.slice(2).map((area) => `${area}.ts`);
const files =
  named.length > 0
    ? named
    : readdirSync(new URL("installs", import.meta.url)).filter((file) => !ONLY_BY_NAME.test(file));
await Promise.all(
  files.map(async (file) => {
    const { INSTALLS = {}, BUILDS = [] } = (await import(`./installs/${file}`)) as Area;
    await Promise.all([
      ...Object.entries(INSTALLS).map(([name, install]) => installOnce(name, install).catch(report)),
      runAll(BUILDS).catch(report),
    ]);
  }),
);
