// Lints all Python, and checks the types of what is shipped. `npm run test:integration` installs both tools.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { TOOLS } from "../e2e/support/tool-paths.js";

const CHECKS = [
  ["ruff", "check", "--quiet", "."],
  [
    "mypy",
    "--strict",
    "--allow-untyped-calls",
    "--follow-imports=silent",
    "--cache-dir=.cache/mypy",
    "packages/language-python/python",
    "packages/codegen-python/runtime",
    "bench",
  ],
];

for (const [tool = "", ...args] of CHECKS) {
  const { status, error } = spawnSync(join(TOOLS, "python/bin", tool), args, { stdio: "inherit" });
  if (error) console.error(`${error.message}\nRun \`npx tsx tools/install-test-tools.ts\` first.`);
  if (status !== 0) process.exitCode = 1;
}
