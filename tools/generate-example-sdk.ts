// Gives the examples the SDK of the provider `machine`, as `purlin install` would, but with no registry.
import { execFileSync } from "node:child_process";
import { renameSync, rmSync } from "node:fs";

const SCOPE = "examples/node_modules/@pulumi";

const args = ["package", "gen-sdk", "machine", "--language", "nodejs", "--local", "--out", SCOPE];
execFileSync(process.execPath, ["packages/cli/bin/purlin.js", ...args], {
  env: { ...process.env, PULUMI_HOME: `${process.cwd()}/.cache/home` },
});
rmSync(`${SCOPE}/machine`, { recursive: true, force: true });
renameSync(`${SCOPE}/nodejs`, `${SCOPE}/machine`);
