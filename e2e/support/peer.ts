import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { FIXTURES, OFFLINE, type RunOptions, type Sandbox } from "./sandbox.js";
import { TOOLS } from "./tool-paths.js";

/** The real Pulumi. */
export const PEER = process.env.PURLIN_TEST_PEER ?? join(TOOLS, "conda/bin/pulumi");
export const PEER_MINOR = Number(
  execFileSync(PEER, ["version"], { encoding: "utf8", env: { ...process.env, ...OFFLINE } }).split(".")[1],
);

/** Runs a command with Pulumi, which gets our Node host if it has none of its own. */
export function asPeer({ env }: Sandbox, options: RunOptions = {}): RunOptions {
  const host = existsSync(join(dirname(PEER), "pulumi-language-nodejs")) ? [] : [join(FIXTURES, "peer")];
  return { ...options, tool: PEER, env: { ...options.env, PATH: [...host, env.PATH].join(delimiter) } };
}
