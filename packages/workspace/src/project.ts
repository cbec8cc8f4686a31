import { stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { isJsonObject, isList, type Json, type JsonObject, type PropertyPath, PULUMI_VERSION } from "@purlin/model";
import satisfies from "semver/functions/satisfies.js";
import { readText } from "./text-file.js";
import { EXTENSIONS, YamlFile } from "./yaml-file.js";

export interface ProjectPlugin {
  readonly kind: string;
  readonly name: string;
  readonly version: string;
  readonly path: string;
}

/** A project file. All paths are absolute. */
export interface Project {
  readonly file: YamlFile;
  readonly name: string;
  readonly directory: string;
  /** Empty for a project with no program. */
  readonly runtime: string;
  readonly runtimeOptions: JsonObject;
  readonly programDirectory: string;
  /** Relative to `programDirectory`. */
  readonly entryPoint: string;
  readonly stackConfigDirectory: string;
  readonly backendUrl: string | undefined;
  readonly alwaysRefresh: boolean;
  readonly plugins: readonly ProjectPlugin[];
}

const PLUGIN_KINDS = { providers: "resource", languages: "language", analyzers: "analyzer" };

/** Looks in `start`, and then in each folder above it. */
export async function findProject(start: string): Promise<Project | undefined> {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    for (const extension of EXTENSIONS) {
      const path = join(folder, `Pulumi${extension}`);
      const source = await readText(path);
      if (source) return readProject(new YamlFile(path, source.text));
    }
    if (dirname(folder) === folder) return undefined;
  }
}

async function readProject(file: YamlFile): Promise<Project> {
  const directory = dirname(file.path);
  const { runtime, config } = file.value;
  const name = textAt(file, ["name"]);
  if (!name || !/^[\w.-]{1,100}$/.test(name))
    throw file.error(["name"], "the project needs a `name` of letters, digits, dashes, underscores and dots");
  const required = textAt(file, ["requiredPulumiVersion"]);
  if (required && !satisfies(PULUMI_VERSION, required)) {
    throw file.error(
      ["requiredPulumiVersion"],
      `the project requires Pulumi ${required}, and Purlin stands in for ${PULUMI_VERSION}`,
      "Upgrade Purlin, or widen the range.",
    );
  }
  const refresh = textAt(file, ["options", "refresh"]);
  if (refresh !== undefined && refresh !== "always")
    throw file.error(["options", "refresh"], "`options.refresh` can only be `always`");
  const runtimeOptions = (isJsonObject(runtime) ? runtime.options : undefined) ?? {};
  if (!isJsonObject(runtimeOptions)) throw file.error(["runtime", "options"], "`runtime.options` has to be a map");
  return {
    ...{ file, name, directory, runtimeOptions, ...(await locateProgram(file, directory)) },
    runtime: textAt(file, isJsonObject(runtime) ? ["runtime", "name"] : ["runtime"]) ?? "",
    stackConfigDirectory: resolve(
      directory,
      textAt(file, ["stackConfigDir"]) ?? (typeof config === "string" ? config : "."),
    ),
    backendUrl: textAt(file, ["backend", "url"]),
    alwaysRefresh: refresh === "always",
    plugins: [...listedPlugins(file, directory), ...localPackages(file, directory)],
  };
}

async function locateProgram(
  file: YamlFile,
  directory: string,
): Promise<{ programDirectory: string; entryPoint: string }> {
  const main = resolve(directory, textAt(file, ["main"]) ?? ".");
  // One that is missing is for the language host to report, since many commands need no program.
  const isFolder = (await stat(main).catch(() => undefined))?.isDirectory();
  return isFolder
    ? { programDirectory: main, entryPoint: "." }
    : { programDirectory: dirname(main), entryPoint: basename(main) };
}

function listedPlugins(file: YamlFile, directory: string): ProjectPlugin[] {
  return Object.entries(PLUGIN_KINDS).flatMap(([field, kind]) => {
    const list = valueAt(file, ["plugins", field]) ?? [];
    if (!isList(list)) throw file.error(["plugins", field], `\`plugins.${field}\` has to be a list`);
    return list.map((_, index) => {
      const [name, path, version = ""] = ["name", "path", "version"].map((key) =>
        textAt(file, ["plugins", field, index, key]),
      );
      if (!name || !path) throw file.error(["plugins", field], `each of \`plugins.${field}\` needs a name and a path`);
      return { kind, name, version, path: resolve(directory, path) };
    });
  });
}

/** Other sources under `packages` only say where to install from. */
function localPackages(file: YamlFile, directory: string): ProjectPlugin[] {
  const { packages } = file.value;
  return Object.entries(isJsonObject(packages) ? packages : {}).flatMap(([name, spec]) => {
    const source = isJsonObject(spec) ? spec.source : spec;
    return typeof source === "string" && /^\.{0,2}\//.test(source)
      ? [{ kind: "resource", name, version: "", path: resolve(directory, source) }]
      : [];
  });
}

function valueAt(file: YamlFile, path: PropertyPath): Json | undefined {
  return path.reduce<Json | undefined>((value, step, depth) => {
    if (value === undefined || value === null) return undefined;
    if (typeof value === "object" && isList(value) === (typeof step === "number"))
      return (value as JsonObject)[step] ?? undefined;
    throw file.error(path.slice(0, depth), `\`${path.slice(0, depth).join(".")}\` has to be a map`);
  }, file.value);
}

export function textAt(file: YamlFile, path: PropertyPath): string | undefined {
  const value = valueAt(file, path);
  if (value === undefined || typeof value === "string") return value;
  if (typeof value === "object") throw file.error(path, `\`${path.join(".")}\` has to be a string`);
  return file.sourceAt(path) ?? String(value);
}
