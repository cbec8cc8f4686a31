import { readFileSync } from "node:fs";

/** Reads a Go file from the package's `runtime` folder. */
export function readRuntime(path: string): string {
  return readFileSync(new URL(`../runtime/${path}`, import.meta.url), "utf8");
}
