// Installs what the integration tests need, once: for the areas of `installs` that are named, or for all.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { CACHES, TOOLS } from "../e2e/support/tool-paths.js";
import type { Area, Command, Install } from "./installs/commands.js";

/** The benchmark asks for its own, which no test needs. */
const ONLY_BY_NAME = /^bench/;

async function runAll(commands: readonly Command[]): Promise<void> {
  const env = { ...process.env, ...CACHES, GOBIN: join(TOOLS, "go"), CGO_ENABLED: "0", GOTOOLCHAIN: "local" };
  for (const [program, ...args] of commands) {
    await promisify(execFile)(program, args, { env, maxBuffer: Infinity }).catch(
      (error: Error & { stdout?: string }) => {
        console.error(
          `${error.message}${error.stdout ?? ""}\nThe integration tests need micromamba, Go and Python 3: see CONTRIBUTING.md.`,
        );
        process.exit(1);
      },
    );
  }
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
      ...Object.entries(INSTALLS).map(([name, install]) => installOnce(name, install)),
      runAll(BUILDS),
    ]);
  }),
);
