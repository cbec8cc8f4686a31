// Reads a tsconfig.json without the compiler, which is slow to load. The compiler reports what is wrong with the file.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { isJsonObject, type Json, type JsonObject } from "@purlin/model";
import { type PathAliases, readAliases } from "./paths.js";

export interface Tsconfig {
  /** The compiler options in the file itself. */
  readonly own: JsonObject;
  /** Those, with the ones that it inherits through `extends`. */
  readonly all: JsonObject;
  /** The `ts-node` section, with what it inherits. */
  readonly tsNode: JsonObject;
  readonly aliases: PathAliases | undefined;
}

interface ConfigFile {
  readonly folder: string;
  readonly options: JsonObject;
  readonly tsNode: JsonObject;
}

/** Undefined when there is no such file. */
export function readTsconfig(path: string): Tsconfig | undefined {
  const files = readChain(path, []);
  const last = files.at(-1);
  if (!last) return undefined;
  const merge = (key: "options" | "tsNode"): JsonObject =>
    Object.fromEntries(files.flatMap((file) => Object.entries(file[key])));
  const withFolder = (_: string, value: unknown): unknown =>
    typeof value === "string" ? value.replace(/^\$\{configDir\}/, () => last.folder) : value;
  const all = JSON.parse(JSON.stringify(merge("options")), withFolder) as JsonObject;
  const folderOf = (name: string): string => (files.findLast(({ options }) => name in options) ?? last).folder;
  const paths = Object.entries(asObject(all.paths)).map(([pattern, targets]) => [pattern, texts(targets)] as const);
  const aliases = readAliases({
    baseUrl: typeof all.baseUrl === "string" ? resolve(folderOf("baseUrl"), all.baseUrl) : undefined,
    ...(paths.length > 0 && { paths: Object.fromEntries(paths) }),
    pathsBasePath: folderOf("paths"),
  });
  return { own: last.options, all, tsNode: merge("tsNode"), aliases };
}

/** Lists the files that a config extends, and then the config itself. */
function readChain(path: string, extending: readonly string[]): ConfigFile[] {
  let config: JsonObject;
  try {
    config = asObject(parseWithComments(readFileSync(path, "utf8").replace(/^\uFEFF/, "")));
  } catch {
    return [];
  }
  const bases = texts(config.extends)
    .flatMap((name) => findBase(name, path) ?? [])
    .filter((base) => base !== path && !extending.includes(base));
  return [
    ...bases.flatMap((base) => readChain(base, [...extending, path])),
    { folder: dirname(path), options: asObject(config.compilerOptions), tsNode: asObject(config["ts-node"]) },
  ];
}

/** Most configs are plain JSON, which spares each run the loading of a parser. */
function parseWithComments(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    const { parse } = createRequire(import.meta.url)("jsonc-parser") as typeof import("jsonc-parser");
    return parse(text) as Json;
  }
}

function findBase(name: string, from: string): string | undefined {
  for (const candidate of [name, `${name}.json`, `${name}/tsconfig.json`]) {
    try {
      const path = createRequire(from).resolve(candidate);
      if (!/\.[cm]?js$/.test(path)) return path;
    } catch {
      // The next spelling may exist.
    }
  }
  return undefined;
}

export function asObject(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

function texts(value: Json | undefined): string[] {
  return [value].flat().filter((item) => typeof item === "string");
}
