import { sep } from "node:path";
import type { JsonObject } from "@purlin/model";
import type { PathAliases } from "./paths.js";

/** Inside the SDK's folder. */
export const BUNDLED_COMPILER = "vendor/typescript@3.8.3/typescript.js";

/** We set `allowImportingTsExtensions` and also emit. The compiler objects to that with this code, and goes on. */
export const NEEDS_NO_EMIT = 5096;

export interface CompilePolicy {
  /** Compiler options that win over those of the config file. */
  readonly overrides: JsonObject;
  /** `emit` compiles the whole program without checking its types, and `transpile` each file by itself. */
  readonly mode: "check" | "emit" | "transpile";
  /** Whether the config's `files` and `include` count, for the types that they declare. */
  readonly loadsFiles: boolean;
  readonly ignoredCodes: readonly number[];
  readonly compilesJs: boolean;
  /** Whether Pulumi would leave the program's TypeScript to Node. */
  readonly prefersStripping: boolean;
}

/** All that decides what the compiler makes of a file, apart from the files that it reads. */
export interface CompileSettings extends CompilePolicy {
  /** The module of the TypeScript compiler to use, or its command if `kind` is `native`. */
  readonly compiler: string;
  /** `bundled` is the SDK's copy. */
  readonly kind: "own" | "bundled" | "native";
  readonly node: string;
  /** Only with `prefersStripping`, where the output depends on it. */
  readonly nodeVersion?: string | undefined;
  /** The flags in NODE_OPTIONS that matter to the compiler. */
  readonly nodeOptions: string;
  readonly programDirectory: string;
  readonly tsconfig: string;
  readonly aliases: PathAliases | undefined;
  readonly esm: boolean;
  readonly cacheDirectory: string;
  /** Our scripts. */
  readonly compileScript: string;
  readonly esmHooks: string;
  /** Known once the entry point has been compiled, and no part of the cache key. */
  readonly code?: Compilation["code"];
}

/** The first line on a connection to the compiler's process. */
export const GREETING = "purlin-compiler 1";

/** Writes a message for such a connection. From Node 24 on, `readline` also ends a line at these two characters. */
export function jsonLine(message: unknown): string {
  return `${JSON.stringify(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;
}

export interface CompileRequest {
  readonly settings: CompileSettings;
  readonly root: string;
}

/** What was seen at a path, and for an installed file also its identity, size and times. */
export type Fingerprint = readonly [content: string, stamp?: string];

export type Inputs = Readonly<Record<string, Fingerprint>>;

export interface Compilation {
  /** What the compiler looked at. Without it, the result is not cached. */
  readonly inputs?: Inputs;
  /** By source file: the root, and all that it imports at run time. */
  readonly code: Readonly<Record<string, string>>;
  readonly errors: string;
}

export function isOwnSource(path: string): boolean {
  return !path.includes(`${sep}node_modules${sep}`);
}

/** Whether a file goes through the compiler before it runs. */
export function isCompiled(path: string, { compilesJs }: Pick<CompilePolicy, "compilesJs">): boolean {
  return isOwnSource(path) && (/(?<!\.d)\.([cm]?ts|tsx)$/.test(path) || (compilesJs && /\.jsx?$/.test(path)));
}

export function compileFailure(errors: string): string {
  return `Unable to compile TypeScript:\n${errors.trimEnd()}`;
}

/** Whether the compiler has turned a module into CommonJS, as it does for a file in a package of that kind. */
export function isCommonJsOutput(code: string): boolean {
  return /^Object\.defineProperty\(exports, "__esModule"/m.test(code) && !/^(import|export)\b/m.test(code);
}
