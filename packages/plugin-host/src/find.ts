import { existsSync } from "node:fs";
import { join } from "node:path";
import { PurlinError } from "@purlin/model";
import { type Environment, findExecutable, isEnabled, isExecutable } from "@purlin/plugin-kit";
import { cachedVersions, cacheLocation } from "./cache.js";
import { resolveFirstParty } from "./first-party.js";
import { checkRequest, executableName, type PluginKind, type PluginRequest } from "./request.js";

/** An entry under `plugins:` in the project file. `path` is an absolute directory. */
export interface PluginOverride {
  readonly kind: string;
  readonly name: string;
  readonly version: string;
  readonly path: string;
}

export interface PluginSearch {
  readonly env: Environment;
  readonly projectDirectory: string;
  readonly overrides: readonly PluginOverride[];
}

export interface FoundPlugin {
  readonly source: "project" | "path" | "cache" | "purlin";
  readonly directory?: string;
  /** Known only for one in the cache. */
  readonly version?: string;
  /** Undefined for a plugin that a language host runs from its source. */
  readonly command: string | undefined;
  /** These come before the plugin's own arguments. */
  readonly args: readonly string[];
}

/** Pulumi has a plugin of this name too. The version's suffix tells them apart, and stays the same across releases. */
export const OUR_TERRAFORM_PLUGIN = { name: "terraform-provider", version: "1.0.0-purlin" } as const;

/** Serves a Terraform module as a package. */
export const TERRAFORM_MODULE_PLUGIN = { name: "tf-module", version: "1.0.0" } as const;

const OUR_LANGUAGES = ["nodejs", "python", "go", "pcl", "terraform"];

export async function findPlugin(wanted: PluginRequest, search: PluginSearch): Promise<FoundPlugin | undefined> {
  const request = checkRequest(wanted);
  const overridden = await findInProject(request, search);
  if (overridden) return overridden;
  const reserved = reservedFor(request);
  if (reserved) return findOurs(`${reserved.package}/${reserved.entry}`, search);
  return (
    (await findOnPath(request, search.env)) ??
    (await findInCache(request, search.env)) ??
    findOurProvider(request, search)
  );
}

/** Returns our own package for a plugin that must never be replaced by Pulumi's of the same name on `PATH`. */
export function reservedFor(request: PluginRequest): { package: string; entry: string } | undefined {
  const { kind, name, server } = request;
  if (kind === "language" && OUR_LANGUAGES.includes(name)) return { package: `language-${name}`, entry: "main" };
  if (kind === "language" && name === "bun") return { package: "language-nodejs", entry: "main" };
  if (kind === "resource" && /^pulumi-(nodejs|python)$/.test(name))
    return { package: name.replace("pulumi", "language"), entry: "dynamic-provider" };
  if (kind === "resource" && name === TERRAFORM_MODULE_PLUGIN.name && !server)
    return { package: "language-terraform", entry: "module-provider" };
  const isFunctions = kind === "resource" && name === "terraform-functions" && !server;
  const terraform = isFunctions ? `provider-${name}` : ourTerraformPackage(request);
  return terraform === undefined ? undefined : { package: terraform, entry: "main" };
}

export function projectFileName(kind: PluginKind): "PulumiPlugin" | "PulumiPolicy" {
  return kind === "analyzer" ? "PulumiPolicy" : "PulumiPlugin";
}

export async function findInDirectory(
  request: PluginRequest,
  directory: string,
  source: FoundPlugin["source"],
): Promise<FoundPlugin | undefined> {
  const command = join(directory, executableName(request));
  if (await isExecutable(command)) return { source, directory, command, args: [] };
  return hasProjectFile(directory, request.kind) ? { source, directory, command: undefined, args: [] } : undefined;
}

export function hasProjectFile(directory: string, kind: PluginKind): boolean {
  return [".yaml", ".yml", ".json"].some((extension) => existsSync(join(directory, projectFileName(kind) + extension)));
}

async function findInProject(request: PluginRequest, search: PluginSearch): Promise<FoundPlugin | undefined> {
  const override = search.overrides.find(
    ({ kind, name, version }) =>
      kind === request.kind &&
      name === request.name &&
      (!version || !request.version || version.replace(/^v/, "") === request.version),
  );
  if (!override) return undefined;
  if (await isExecutable(override.path)) return { source: "project", command: override.path, args: [] };
  const found = await findInDirectory(request, override.path, "project");
  if (found) return found;
  throw new PurlinError(
    "PLUGIN_NOT_FOUND",
    `${override.path} holds no executable ${executableName(request)}, and no ${projectFileName(request.kind)}.yaml`,
    { hint: `Build the plugin, or correct the path of "${request.name}" in the project file.` },
  );
}

/**
 * Returns our package for the Terraform provider or converter. Pulumi has plugins of the same names that map names
 * differently. Only our versions end in `-purlin`, so a program or state that was made with Pulumi's keeps using that.
 * A provider with no version is Pulumi's newest, as it is for Pulumi.
 */
export function ourTerraformPackage({ kind, name, version, server }: PluginRequest): string | undefined {
  if (server || (version && !version.endsWith("-purlin"))) return undefined;
  if (kind === "resource" && name === OUR_TERRAFORM_PLUGIN.name) return version ? "provider-terraform" : undefined;
  return kind === "converter" && name === "terraform" ? "converter-terraform" : undefined;
}

function findOurProvider({ kind, name, server }: PluginRequest, search: PluginSearch): FoundPlugin | undefined {
  // The provider "terraform" is another one of Pulumi's, which reads remote state.
  return kind === "resource" && !server && name !== "terraform" ? findOurs(`provider-${name}/main`, search) : undefined;
}

function findOurs(specifier: string, { env, projectDirectory }: PluginSearch): FoundPlugin | undefined {
  const script = resolveFirstParty(specifier, env, projectDirectory);
  return script === undefined ? undefined : { source: "purlin", command: process.execPath, args: [script] };
}

async function findOnPath(request: PluginRequest, env: Environment): Promise<FoundPlugin | undefined> {
  if (isEnabled(env, "PULUMI_IGNORE_AMBIENT_PLUGINS")) return undefined;
  const command = await findExecutable(executableName(request), env);
  return command === undefined ? undefined : { source: "path", directory: join(command, ".."), command, args: [] };
}

export async function findInCache(request: PluginRequest, env: Environment): Promise<FoundPlugin | undefined> {
  const versions = await cachedVersions(request, env);
  const version = request.version ? versions.find((cached) => cached === request.version) : versions[0];
  if (version === undefined) return undefined;
  const { folder, subfolder } = cacheLocation({ ...request, version }, env);
  const found = await findInDirectory(request, join(folder, subfolder), "cache");
  return found && { ...found, version };
}
