// Finds the schema of what a user names: a file, a folder, or a plugin.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename } from "node:path";
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { FoundPlugin, PluginRequest } from "@purlin/plugin-host";
import type { PackageSpec, SchemaDocument } from "@purlin/schema";
import {
  isLocalSource,
  isSchemaFile,
  type PackageSource,
  type Project,
  readText,
  splitPluginSource,
} from "@purlin/workspace";
import { split } from "shlex";
import { withTerraformPlugin } from "./declared.js";
import type { Plugins } from "./host.js";
import { findAt } from "./find-at.js";
import { type ProviderChoice, schemaOf } from "./provider.js";
import { terraformModuleOf, terraformReleaseOf } from "./terraform.js";

export interface SourceOptions {
  readonly server?: string | undefined;
  readonly extension?: string | undefined;
  /** Arguments for a plugin that serves many packages. */
  readonly parameters?: readonly string[] | undefined;
}

export interface ResolvedPackage {
  readonly document: SchemaDocument;
  /** The document's schema, with the version and the download URL of its source added. */
  readonly spec: PackageSpec;
  /** A source that always resolves to this package: its path is absolute, and its version is set. */
  readonly pinned: PackageSource;
}

/** The largest published schema is about 200 MB, and a string cannot be much longer than this. */
const MAX_SCHEMA_BYTES = 500 * 1024 * 1024;

/** Reads a source that is named on the command line, in the folder of `owner`. */
export function sourceFrom(
  source: string,
  { server, extension, parameters }: SourceOptions,
  owner: Pick<Project, "file" | "directory"> | undefined,
): Promise<PackageSource> {
  const extensions = extension === undefined ? undefined : splitExtension(extension);
  return withTerraformPlugin({ source, server, parameters, extensions }, owner);
}

function splitExtension(extension: string): string[] {
  try {
    return split(extension);
  } catch (error) {
    throw new PurlinError("USAGE", `--extension cannot be split into words: ${messageOf(error)}`);
  }
}

export function refusePluginOptions({ parameters, extensions, server }: PackageSource): void {
  if (parameters?.length || extensions?.length || server)
    throw new PurlinError("USAGE", "a schema file takes no parameters, --extension or --server");
}

/** A download has to match `checksums`, if there are any. */
export async function resolvePackage(
  plugins: Plugins,
  given: PackageSource,
  checksums?: PluginRequest["checksums"],
): Promise<ResolvedPackage> {
  const { parseSchema } = await import("@purlin/schema");
  if (isSchemaFile(given.source)) {
    refusePluginOptions(given);
    const source = plugins.workspace.resolve(given.source);
    const file = await readText(source, MAX_SCHEMA_BYTES);
    if (!file) throw new PurlinError("FILE_UNREADABLE", `${given.source} does not exist`);
    const document = await parseSchema(file.text, given.source);
    return { document, spec: document.spec, pinned: { source } };
  }
  const choice = await chooseProvider(plugins, given, checksums);
  const { request, found } = choice;
  const document = await parseSchema(await readInstalling(plugins, choice), `the schema of ${given.source}`);
  const repository = request.server?.startsWith("git://") ? request.server : undefined;
  const own = (document.spec.parameterization ?? document.spec.extensionParameterization) ? undefined : found.version;
  const spec = {
    ...document.spec,
    // The schema of a component from git has neither its tag nor its repository.
    ...(own && (repository || !document.spec.version) && { version: own }),
    ...(request.server && { pluginDownloadURL: request.server }),
    ...(repository && { namespace: document.spec.namespace ?? namespaceOf(repository) }),
  };
  const release = terraformReleaseOf(spec);
  if (release) return { document, spec, pinned: { ...given, parameters: [release.source, release.version] } };
  const module = terraformModuleOf(spec);
  if (module) return { document, spec, pinned: { ...given, parameters: module.arguments } };
  if (isLocalSource(given.source))
    return { document, spec, pinned: { ...given, source: plugins.workspace.resolve(given.source) } };
  const version = request.version || splitPluginSource(given.source).version ? "" : found.version;
  return { document, spec, pinned: { ...given, source: version ? `${given.source}@${version}` : given.source } };
}

export async function chooseProvider(
  plugins: Plugins,
  given: PackageSource,
  checksums?: PluginRequest["checksums"],
): Promise<ProviderChoice> {
  const { source, server, parameters = [], extensions = [] } = given;
  if (parameters.length > 0 && extensions.length > 0)
    throw new PurlinError("USAGE", "a package has either parameters or --extension");
  const args = [...parameters, ...extensions];
  const rest = args.length > 0 ? ({ parameters: { $case: "args", value: { args } } } as const) : {};
  if (isLocalSource(source)) {
    if (server) throw new PurlinError("USAGE", "a plugin on this machine takes no --server");
    return { ...(await pluginAt(plugins.workspace.resolve(source))), ...rest };
  }
  const { name, version, repository } = splitPluginSource(source);
  const request: PluginRequest = {
    kind: "resource",
    name: name.replace(/\.git$/, ""),
    version,
    server: repository ? `git://${repository}` : server,
    checksums,
  };
  try {
    return { request, found: await plugins.host.acquire(request, plugins.call), ...rest };
  } catch (error) {
    if (!isPurlinError(error) || !existsSync(plugins.workspace.resolve(source))) throw error;
    throw new PurlinError(error.code, error.message, { hint: `For the one on this machine, write ./${source}.` });
  }
}

async function pluginAt(path: string): Promise<{ request: PluginRequest; found: FoundPlugin }> {
  if (!existsSync(path))
    throw new PurlinError("PLUGIN_NOT_FOUND", `${path} does not exist`, { hint: "Correct the path." });
  const executables = await readdir(path).then(
    (names) => names.filter((name) => /^pulumi-resource-[\w-]+$/.test(name)),
    () => [],
  );
  const name = (executables.length === 1 ? (executables[0] ?? "") : basename(path))
    .replace(/^pulumi-resource-/, "")
    .replace(/[^\w.-]|^[^a-z\d]/gi, "x");
  const request = { kind: "resource", name } as const;
  return { request, found: await findAt(path, request) };
}

/** Reads a provider's schema. If a provider that runs from source fails, installs its dependencies and tries again. */
async function readInstalling(plugins: Plugins, choice: ProviderChoice): Promise<string> {
  const { source, command, directory } = choice.found;
  if (source !== "project" || command || !directory) return schemaOf(plugins, choice);
  try {
    return await schemaOf({ ...plugins, call: { ...plugins.call, output: () => undefined } }, choice);
  } catch (error) {
    if (!isPurlinError(error) || ["CANCELLED", "USAGE"].includes(error.code)) throw error;
    await plugins.host.installSource(directory, "resource", plugins.call);
    return schemaOf(plugins, choice);
  }
}

function namespaceOf(repository: string): string {
  return (repository.split("/")[3] ?? "")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .replace(/^[^a-z]+/, "");
}
