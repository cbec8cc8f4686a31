import { stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { isJsonObject, type JsonObject } from "@purlin/model";
import { type Declaration, readDeclarations } from "./config-declarations.js";
import { assertVersionMet, listAt, mapAt, readRuntime, textAt } from "./fields.js";
import { DISK, type Files, filesInMemory } from "./files.js";
import { isLocalSource, splitPluginSource } from "./package-declarations.js";
import { readText } from "./text-file.js";
import { PROJECT_TIMESTAMP } from "./timestamp.js";
import { EXTENSIONS, YamlFile } from "./yaml-file.js";

export interface ProjectPlugin {
  readonly kind: string;
  readonly name: string;
  readonly version: string;
  readonly path: string;
}

/** An entry under `packages:` whose plugin has to be downloaded. */
export interface ProjectPackage {
  /** Its key under `packages`. */
  readonly key: string;
  /** The plugin's, which for a parameterized package is not the key. */
  readonly name: string;
  readonly version: string | undefined;
  readonly server: string | undefined;
  /** Hex, by platform. */
  readonly checksums: Readonly<Record<string, string>>;
}

/** A project file. All paths are absolute. */
export interface Project {
  readonly file: YamlFile;
  /** Holds its stack files too. */
  readonly files: Files;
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
  /** A stack of this project whose state is in plaintext is refused. */
  readonly requiresEncryptedState: boolean;
  /** The projects whose stacks go before this one's in a set. */
  readonly dependsOn: readonly string[];
  readonly declarations: readonly Declaration[];
  readonly plugins: readonly ProjectPlugin[];
  readonly packages: readonly ProjectPackage[];
}

export const PROJECT_NAME = /^[\w.-]{1,100}$/;
const PLUGIN_KINDS = { providers: "resource", languages: "language", analyzers: "analyzer" };

/** Looks in `start`, and then in each folder above it. */
export async function findProject(start: string): Promise<Project | undefined> {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    for (const extension of EXTENSIONS) {
      const path = join(folder, `Pulumi${extension}`);
      const source = await readText(path);
      if (source) return readProject(new YamlFile(path, source.text, PROJECT_TIMESTAMP), DISK);
    }
    if (dirname(folder) === folder) return undefined;
  }
}

/** `settings` is what a project file would hold. Paths in it are relative to `directory`, where nothing is written. */
export function projectInMemory(settings: JsonObject, directory: string): Promise<Project> {
  return readProject(new YamlFile(join(directory, "Pulumi.json"), JSON.stringify(settings, null, 2)), filesInMemory());
}

async function readProject(file: YamlFile, files: Files): Promise<Project> {
  const directory = dirname(file.path);
  const { config } = file.value;
  const name = textAt(file, ["name"]);
  if (!name || !PROJECT_NAME.test(name))
    throw file.error(["name"], "the project needs a `name` of letters, digits, dashes, underscores and dots");
  assertVersionMet(file);
  const refresh = textAt(file, ["options", "refresh"]);
  if (refresh !== undefined && refresh !== "always")
    throw file.error(["options", "refresh"], "`options.refresh` can only be `always`");
  if (typeof config === "string" && textAt(file, ["stackConfigDir"]))
    throw file.error(["config"], "a string under `config` means `stackConfigDir`, which is set too");
  const { requireEncryptedState = false } = file.value;
  if (typeof requireEncryptedState !== "boolean")
    throw file.error(["requireEncryptedState"], "`requireEncryptedState` has to be true or false");
  const packages = Object.keys(mapAt(file, ["packages"])).map((key) => readPackage(file, key, directory));
  return {
    declarations: readDeclarations(file, name),
    file,
    files,
    name,
    directory,
    ...readRuntime(file),
    ...(await locateProgram(file, directory)),
    stackConfigDirectory: resolve(
      directory,
      textAt(file, ["stackConfigDir"]) ?? (typeof config === "string" ? config : "."),
    ),
    backendUrl: textAt(file, ["backend", "url"]),
    alwaysRefresh: refresh === "always",
    requiresEncryptedState: requireEncryptedState,
    dependsOn: listAt(file, ["dependsOn"]).map((_, index) => textAt(file, ["dependsOn", index]) ?? ""),
    plugins: [...listedPlugins(file, directory), ...packages.filter((entry) => "path" in entry)],
    packages: packages.filter((entry) => "server" in entry),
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
  return Object.entries(PLUGIN_KINDS).flatMap(([field, kind]) =>
    listAt(file, ["plugins", field]).map((_, index) => {
      const [name, path, version = ""] = ["name", "path", "version"].map((key) =>
        textAt(file, ["plugins", field, index, key]),
      );
      if (!name || !path) throw file.error(["plugins", field], `each of \`plugins.${field}\` needs a name and a path`);
      return { kind, name, version, path: resolve(directory, path) };
    }),
  );
}

/** A source is a folder, a git repository, or the name of a plugin, each of the last two with `@version` or not. */
function readPackage(file: YamlFile, key: string, directory: string): ProjectPlugin | ProjectPackage {
  const at = ["packages", key];
  const isMap = isJsonObject(mapAt(file, ["packages"])[key]);
  const field = (name: string): string | undefined => (isMap ? textAt(file, [...at, name]) : undefined);
  const written = isMap ? field("source") : textAt(file, at);
  if (!written) throw file.error(at, `the package "${key}" needs a \`source\``);
  if (isLocalSource(written)) return { kind: "resource", name: key, version: "", path: resolve(directory, written) };
  const { name, version, repository } = splitPluginSource(written);
  const checksums = Object.keys(isMap ? mapAt(file, [...at, "checksums"]) : {}).map((platform) => {
    const digest = textAt(file, [...at, "checksums", platform]) ?? "";
    return [platform, /^[\da-f]{64}$/.test(digest) ? digest : Buffer.from(digest, "base64").toString("hex")] as const;
  });
  return {
    key,
    name: repository ? key : name,
    version: field("version") ?? version,
    server: repository ? `git://${repository}` : field("pluginDownloadURL"),
    checksums: Object.fromEntries(checksums),
  };
}
