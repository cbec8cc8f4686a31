import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { PurlinError } from "@purlin/model";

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

/** As seconds, this is about the longest that a timer can wait. */
const LARGEST_SETTING = 2_000_000;

/** Reads a limit such as `PURLIN_STORE_TIMEOUT`. */
export function positiveNumber(env: Environment, name: string, fallback: number): number {
  const value = Number(env[name] || fallback);
  if (value > 0 && value <= LARGEST_SETTING) return value;
  throw new PurlinError("USAGE", `${name} is "${env[name]}", and not a number above 0 and up to ${LARGEST_SETTING}`, {
    hint: `Give the number without a unit, or unset the variable for the default of ${fallback}.`,
  });
}

export function pulumiHome(env: Environment): string {
  return env.PULUMI_HOME ? resolve(env.PULUMI_HOME) : join(env.HOME || homedir(), ".pulumi");
}
