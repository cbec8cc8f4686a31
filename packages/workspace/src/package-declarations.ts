// The packages of a project or a plugin, from which their SDKs can be generated again.
import { basename, dirname, relative, resolve } from "node:path";
import { isJsonObject, type Json, present, type PropertyPath } from "@purlin/model";
import { listAt, mapAt, textAt } from "./fields.js";
import { editFile } from "./template.js";
import type { YamlFile } from "./yaml-file.js";

export interface PackageSource {
  /** A schema file, a plugin's folder or executable, a git repository, or a plugin's name. The last two may have `@version`. */
  readonly source: string;
  /** For a plugin that serves many packages. */
  readonly parameters?: readonly string[] | undefined;
  /** For a package that adds to the plugin's own. */
  readonly extensions?: readonly string[] | undefined;
  /** Where the plugin is downloaded from. */
  readonly server?: string | undefined;
}

export function isSchemaFile(source: string): boolean {
  return /\.(json|ya?ml)$/i.test(source) && !source.includes("://");
}

export function isLocalSource(source: string): boolean {
  return /^\.{0,2}(\/|$)/.test(source);
}

export function splitPluginSource(written: string): {
  name: string;
  version: string | undefined;
  repository: string | undefined;
} {
  const [, source = "", version] = /^(.+?)(?:@([^@/]+))?$/.exec(written) ?? [];
  const repository = /^(?:(?:https|git):\/\/)?([^/]+\.[^/]+\/.+)$/.exec(source)?.[1];
  return { name: source.split("/").at(-1) ?? source, version, repository };
}

/** Returns the source of each package, by its name. Paths in the result are absolute. */
export function readPackageSources(file: YamlFile): Map<string, PackageSource> {
  const absolute = (path: string): string => resolve(dirname(file.path), path);
  const words = (at: PropertyPath): string[] => listAt(file, at).map((_, index) => textAt(file, [...at, index]) ?? "");
  const plugins = Object.entries(mapAt(file, ["packages"])).map(([name, entry]): [string, PackageSource] => {
    const at = ["packages", name];
    const written = textAt(file, isJsonObject(entry) ? [...at, "source"] : at);
    if (!written) throw file.error(at, `the package "${name}" needs a \`source\``);
    const source = isLocalSource(written) ? absolute(written) : written;
    if (!isJsonObject(entry)) return [name, { source }];
    const version = isLocalSource(written) ? undefined : textAt(file, [...at, "version"]);
    return [
      name,
      {
        source: version ? `${source.replace(/@[^@/]+$/, "")}@${version}` : source,
        parameters: words([...at, "parameters"]),
        extensions: words([...at, "extensions"]),
        server: textAt(file, [...at, "pluginDownloadURL"]),
      },
    ];
  });
  const schemas = Object.keys(mapAt(file, ["packageSchemas"])).map((name): [string, PackageSource] => [
    name,
    { source: absolute(textAt(file, ["packageSchemas", name]) ?? "") },
  ]);
  return new Map([...plugins, ...schemas]);
}

/**
 * Adds a package to a project file. A path in `given` is absolute, and `plugin` is the name that the SDK asks for. Pulumi fails on a file under `packages`,
 * so schema files have a key of their own.
 */
export function recordPackage(file: YamlFile, name: string, given: PackageSource, plugin: string): Promise<void> {
  const local = (path: string): string => relative(dirname(file.path), path).replace(/^(?!\.\.(\/|$))/, "./");
  const isSchema = isSchemaFile(given.source);
  const edits: [PropertyPath, Json | undefined][] = [[[isSchema ? "packages" : "packageSchemas", name], undefined]];
  if (isSchema) return editFile(file.path, [...edits, [["packageSchemas", name], local(given.source)]]);

  const isLocal = isLocalSource(given.source);
  const isNamedAsExpected = basename(given.source) === `pulumi-resource-${plugin}`;
  const source = isLocal ? local(isNamedAsExpected ? dirname(given.source) : given.source) : given.source;
  const details = present({
    parameters: given.parameters,
    extensions: given.extensions,
    pluginDownloadURL: given.server,
  }) as Record<string, Json>;
  const version = isLocal ? undefined : splitPluginSource(source).version;
  const full = { ...(version ? { source: source.slice(0, -version.length - 1), version } : { source }), ...details };
  edits.push([["packages", name], Object.keys(details).length > 0 ? full : source]);
  if (isLocal && plugin !== name) {
    const providers = listAt(file, ["plugins", "providers"]);
    const index = providers.findIndex((entry) => isJsonObject(entry) && entry.name === plugin);
    edits.push([["plugins", "providers", index < 0 ? providers.length : index], { name: plugin, path: source }]);
  }
  return editFile(file.path, edits);
}
