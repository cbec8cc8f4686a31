import { sep } from "node:path";
import type { PathAliases } from "./paths.js";

/** All that decides what the compiler makes of a file, apart from the files that it reads. */
export interface CompileSettings {
  /** The module of the TypeScript compiler to use. */
  readonly compiler: string;
  readonly programDirectory: string;
  readonly tsconfig: string;
  /** Unset leaves it to `noCheck` in the config file. */
  readonly transpileOnly: boolean | undefined;
  readonly esm: boolean;
  readonly cacheDirectory: string;
  /** Our scripts. */
  readonly compileScript: string;
  readonly esmHooks: string;
  /** These three are known only once the entry point has been compiled, and are no part of the cache key. */
  readonly code?: Compilation["code"];
  readonly allowJs?: boolean;
  readonly aliases?: PathAliases | undefined;
}

export interface Compilation {
  /** What the compiler looked at, each with its fingerprint then. */
  readonly inputs: Readonly<Record<string, string>>;
  /** By source file: the root, and all that it imports at run time. */
  readonly code: Readonly<Record<string, string>>;
  readonly errors: string;
  readonly allowJs: boolean;
  readonly aliases?: PathAliases | undefined;
}

export function isOwnSource(path: string): boolean {
  return !path.includes(`${sep}node_modules${sep}`);
}

export function compileFailure(errors: string): string {
  return `Unable to compile TypeScript:\n${errors.trimEnd()}`;
}
