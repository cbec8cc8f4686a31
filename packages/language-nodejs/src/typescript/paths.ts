import { statSync } from "node:fs";
import { resolve } from "node:path";

/** `baseUrl` and `paths` of a tsconfig.json, as patterns with their absolute targets. */
export type PathAliases = readonly (readonly [pattern: string, targets: readonly string[]])[];

const ENDINGS = ["", ".ts", ".tsx", ".js", "/index.ts", "/index.js"];

export function readAliases(options: {
  baseUrl?: string;
  paths?: Record<string, string[]>;
  pathsBasePath?: unknown;
}): PathAliases {
  const base = options.baseUrl ?? String(options.pathsBasePath);
  // As in the compiler, an exact pattern wins, and then the one with the longest prefix.
  const rank = (pattern: string): number => (pattern.includes("*") ? pattern.indexOf("*") : Number.MAX_SAFE_INTEGER);
  return [...Object.entries(options.paths ?? {}), ...(options.baseUrl ? [["*", ["*"]] as const] : [])]
    .sort(([a], [b]) => rank(b) - rank(a))
    .map(([pattern, targets]) => [pattern, targets.map((target) => resolve(base, target))]);
}

/** The file that an import means. It is asked only where Node has found nothing, so it never hides a package. */
export function resolveAlias(aliases: PathAliases, specifier: string): string | undefined {
  if (/^\.{0,2}\//.test(specifier)) return undefined;
  return aliases
    .flatMap(([pattern, targets]) => {
      const [prefix = "", suffix] = pattern.split("*");
      const matches =
        suffix === undefined ? specifier === pattern : specifier.startsWith(prefix) && specifier.endsWith(suffix);
      const star = specifier.slice(prefix.length, specifier.length - (suffix?.length ?? 0));
      return matches ? targets.map((target) => target.replace("*", () => star)) : [];
    })
    .flatMap((path) => [...ENDINGS.map((ending) => path + ending), path.replace(/js$/, "ts")])
    .find(isFile);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
