import { readFileSync } from "node:fs";

/** Go that generated code is made with. */
export function readRuntime(path: string): string {
  return readFileSync(new URL(`../runtime/${path}`, import.meta.url), "utf8");
}
