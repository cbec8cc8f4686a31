import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

/** `baseUrl` and `paths` of a tsconfig.json, with absolute folders. */
export interface PathAliases {
  readonly baseUrl: string | undefined;
  readonly paths: Record<string, string[]>;
}

const ENDINGS = ["", ".ts", ".tsx", ".js", "/index.ts", "/index.js"];

/** `baseUrl` is absolute, and `pathsBasePath` is the folder of the config that has `paths`. Returns undefined if they have no aliases. */
export function readAliases(options: Partial<PathAliases> & { pathsBasePath?: string }): PathAliases | undefined {
  const { baseUrl, paths, pathsBasePath } = options;
  if (!baseUrl && !paths) return undefined;
  const absolute = (target: string): string => resolve(baseUrl ?? pathsBasePath ?? "/", target);
  const entries = Object.entries(paths ?? {}).map(([pattern, targets]) => [pattern, targets.map(absolute)] as const);
  return { baseUrl, paths: Object.fromEntries(entries) };
}

/** Finds the file that an import means. Call it only where Node has found nothing, so that it never hides a package. */
export function resolveAlias(aliases: PathAliases, specifier: string): string | undefined {
  const { createPathsMatcher } = createRequire(import.meta.url)("get-tsconfig") as typeof import("get-tsconfig");
  const match = createPathsMatcher({ path: "/tsconfig.json", config: { compilerOptions: aliases } });
  return match?.(specifier).map(findSource).find(Boolean);
}

/** Finds the file that the compiler takes a path to mean. It has users write `a.js`, or just `a`, for `a.ts`. */
export function findSource(path: string): string | undefined {
  const sources = [path.replace(/(?<=\.[cm]?)js$/, "ts"), path.replace(/\.jsx?$/, ".tsx")];
  return [...ENDINGS.map((ending) => path + ending), ...sources].find(isFile);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
