import { createRequire } from "node:module";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Environment } from "@purlin/plugin-kit";
import globalDirectory from "global-directory";

/** These come with the CLI, and a command such as `stack ls` should run no code from the folder that it is in. */
const CORE = /^(engine|backend-[^/]+)\//;

/**
 * The file behind an export of one of our own packages, such as `engine/component`. It looks in the project, from each
 * folder in `PURLIN_PACKAGE_PATH`, beside this package, and among npm's global packages.
 */
export function resolveFirstParty(specifier: string, env: Environment, projectDirectory: string): string | undefined {
  for (const folder of searchedFolders(specifier, env, projectDirectory)) {
    try {
      return createRequire(join(folder, "index.js")).resolve(`@purlin/${specifier}`);
    } catch {
      // Not installed there.
    }
  }
  return undefined;
}

function* searchedFolders(specifier: string, env: Environment, projectDirectory: string): Generator<string> {
  if (!CORE.test(specifier)) yield projectDirectory;
  yield* (env.PURLIN_PACKAGE_PATH ?? "").split(delimiter).filter(Boolean);
  yield dirname(fileURLToPath(import.meta.url));
  // npm expands `${HOME}` in a prefix, and the library does not.
  yield dirname(globalDirectory.npm.packages).replace(/^.*\$\{HOME\}/, () => homedir());
}
