import { randomUUID } from "node:crypto";
import { debuggerAddress, type Job, requireExecutable } from "@purlin/language-kit";
import type { JsonObject } from "@purlin/model";
import { findExecutable } from "@purlin/plugin-kit";
import { type Runtime, type RuntimeOptions, unusedByBun } from "./options.js";
import { scriptPath } from "./scripts.js";

export const LABELS: Readonly<Record<Runtime, string>> = { nodejs: "Node.js", bun: "Bun" };

/** The user's, which a version manager may have chosen for the project. Without a Node of theirs, it is ours. */
export async function findExecutableOf(job: Job, runtime: Runtime): Promise<string> {
  if (runtime === "bun") return requireExecutable(job, ["bun"], "Run `npm install --global bun`.");
  return (await findExecutable("node", job.env)) ?? process.execPath;
}

/** The arguments that come before the script. A debugger is announced here. */
export async function runtimeArguments(job: Job, runtime: Runtime, options: RuntimeOptions): Promise<string[]> {
  if (runtime === "nodejs") {
    const describe = (address: string, port: number): JsonObject => ({
      type: "node",
      address,
      port,
      continueOnAttach: true,
    });
    const address = await debuggerAddress(job, describe);
    return [...options.nodeArgs, ...(address ? [`--inspect-brk=${address}`] : [])];
  }
  for (const name of unusedByBun(options))
    job.output("stderr", `warning: the runtime option "${name}" has no effect with Bun. Remove it.\n`);
  const path = randomUUID();
  const address = await debuggerAddress(job, (host, port) => ({ type: "bun", url: `ws://${host}:${port}/${path}` }));
  // Not `bun run`, which drops this preload if bunfig.toml has one.
  return [`--preload=${scriptPath("bun-preload")}`, ...(address ? [`--inspect-wait=${address}/${path}`] : [])];
}
