import { delimiter, isAbsolute, resolve } from "node:path";
import which from "which";
import type { Environment } from "./environment.js";

/** Looks in the absolute folders of `PATH`. A file in the working directory is never taken for a command. */
export async function findExecutable(name: string, env: Environment): Promise<string | undefined> {
  const path = (env.PATH ?? "").split(delimiter).filter(isAbsolute).join(delimiter);
  const found = await which(name, { path, nothrow: true });
  return found !== null && isAbsolute(found) ? found : undefined;
}

export async function isExecutable(path: string): Promise<boolean> {
  return (await which(resolve(path), { nothrow: true })) !== null;
}
