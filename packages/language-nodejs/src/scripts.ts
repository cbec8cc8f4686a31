import { createRequire } from "node:module";

/** The path of one of this package's scripts, which run in another process or thread. */
export function scriptPath(
  name: "launcher" | "compiler" | "esm-hooks" | "plain-errors" | "plugin-preload" | "bun-preload",
): string {
  return createRequire(import.meta.url).resolve(`@purlin/language-nodejs/${name}`);
}
