import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Always passed along, and never read from `process.env`, so that runs in one process stay apart. */
export type Environment = Readonly<Record<string, string>>;

/** Linux refuses to start a process with a longer `NAME=value`. */
export const MAX_ENVIRONMENT_ENTRY_BYTES: number = 128 * 1024 - 1;

export function fitsInEnvironment(name: string, value: string): boolean {
  return Buffer.byteLength(name) + 1 + Buffer.byteLength(value) <= MAX_ENVIRONMENT_ENTRY_BYTES;
}

/** For entry points only. */
export function processEnvironment(): Environment {
  return { ...process.env } as Environment;
}

/** Reads a switch such as `PURLIN_ISOLATE` the way Pulumi does. */
export function isEnabled(env: Environment, name: string): boolean {
  return /^(1|true)$/i.test(env[name] ?? "");
}

export function pulumiHome(env: Environment): string {
  return env.PULUMI_HOME ? resolve(env.PULUMI_HOME) : join(env.HOME || homedir(), ".pulumi");
}
