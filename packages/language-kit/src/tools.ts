import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { PurlinError } from "@purlin/model";
import { findExecutable, type ToolSpec } from "@purlin/plugin-kit";
import type { Job } from "./language.js";

/** The first of `names` that is on PATH. `remedy` says how to get it. */
export async function requireExecutable(
  { env }: Pick<Job, "env">,
  names: readonly string[],
  remedy: string,
): Promise<string> {
  for (const name of names) {
    const path = name.includes("/") && existsSync(name) ? name : await findExecutable(name, env);
    if (path) return path;
  }
  throw new PurlinError("TOOLCHAIN_MISSING", `the program needs ${names[0]}, which is not on PATH`, { hint: remedy });
}

/** A command in the program's folder. Its output is kept, unless `output` is added. */
export function tool({ programDirectory, env, signal }: Job, command: string, ...args: readonly string[]): ToolSpec {
  const words = args.filter((word) => /^[a-z]+$/.test(word)).slice(0, 2);
  return { label: `\`${[basename(command), ...words].join(" ")}\``, command, args, cwd: programDirectory, env, signal };
}

/** The path of the nearest of these files, in `start` or above it. */
export function findUpwards(start: string, names: readonly string[]): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    const found = names.map((name) => join(folder, name)).find((path) => existsSync(path));
    if (found || dirname(folder) === folder) return found;
  }
}
