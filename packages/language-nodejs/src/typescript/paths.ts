import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

/** `baseUrl` and `paths` of a tsconfig.json, with absolute folders. */
export interface PathAliases {
  readonly baseUrl: string | undefined;
  readonly paths: Record<string, string[]>;
}

const ENDINGS = ["", ".ts", ".tsx", ".js", "/index.ts", "/index.js"];

/** Takes the options as the compiler has parsed them. Returns undefined if they have no aliases. */
export function readAliases(options: Partial<PathAliases> & { pathsBasePath?: unknown }): PathAliases | undefined {
  const { baseUrl, paths, pathsBasePath } = options;
  if (!baseUrl && !paths) return undefined;
  const absolute = (target: string): string => resolve(baseUrl ?? String(pathsBasePath), target);
  const entries = Object.entries(paths ?? {}).map(([pattern, targets]) => [pattern, targets.map(absolute)] as const);
  return { baseUrl, paths: Object.fromEntries(entries) };
}

/** Finds the file that an import means. Call it only where Node has found nothing, so that it never hides a package. */
export function resolveAlias(aliases: PathAliases, specifier: string): string | undefined {
  const { createPathsMatcher } = createRequire(import.meta.url)("get-tsconfig") as typeof import("get-tsconfig");
  const match = createPathsMatcher({ path: "/tsconfig.json", config: { compilerOptions: aliases } });
  return match?.(specifier)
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
