// The resident compilers of a sandbox, found in Linux's table of processes.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Env, Sandbox } from "./sandbox.js";

export const WITH_RESIDENT: Env = { PURLIN_DISABLE_RESIDENT_COMPILER: undefined };

/** Gives "" for a process that has ended. */
export function readProcessFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

export function residentsOf({ root }: Pick<Sandbox, "root">): number[] {
  const argument = `\0resident\0${join(root, ".pulumi/purlin/compilers")}/`;
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  return pids.filter((pid) => readProcessFile(pid, "cmdline").includes(argument));
}
