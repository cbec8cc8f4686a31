import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import type { Environment } from "./environment.js";

/**
 * The file behind an export of one of our own packages, such as `engine/component`. It looks from each folder in
 * `PURLIN_PACKAGE_PATH`, then from this package, then from the project.
 */
export function resolveFirstParty(specifier: string, env: Environment, projectDirectory: string): string | undefined {
  const configured = (env.PURLIN_PACKAGE_PATH ?? "").split(delimiter).filter(Boolean);
  const origins = [
    ...configured.map((folder) => join(folder, "index.js")),
    import.meta.url,
    join(projectDirectory, "index.js"),
  ];
  for (const origin of origins) {
    try {
      return createRequire(origin).resolve(`@purlin/${specifier}`);
    } catch {
      // Not installed there.
    }
  }
  return undefined;
}
