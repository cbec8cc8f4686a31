import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Environment } from "@purlin/plugin-kit";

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
  yield join(globalPrefix(env), "lib");
}

/** As `npm prefix --global` gives it, which takes too long to ask. */
function globalPrefix(env: Environment): string {
  const home = env.HOME ?? "";
  const configured = env.npm_config_prefix ?? env.NPM_CONFIG_PREFIX ?? prefixIn(join(home, ".npmrc"));
  if (configured) return configured.replace(/^(~|\$\{HOME\})(?=\/)/, () => home);
  // Homebrew keeps each version of Node in a cellar, and global packages above that.
  return /^(.*)\/Cellar\/node/.exec(process.execPath)?.[1] ?? dirname(dirname(process.execPath));
}

function prefixIn(npmrc: string): string | undefined {
  try {
    return /^\s*prefix\s*=\s*"?(.*?)"?\s*$/m.exec(readFileSync(npmrc, "utf8"))?.[1];
  } catch {
    return undefined;
  }
}
