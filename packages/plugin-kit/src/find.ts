import { constants } from "node:fs";
import { access, readdir, stat } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";
import { PurlinError } from "@purlin/model";
import rcompare from "semver/functions/rcompare.js";
import validVersion from "semver/functions/valid.js";
import { type Environment, isEnabled, pulumiHome } from "./environment.js";
import { resolveFirstParty } from "./first-party.js";

export type PluginKind = "resource" | "language" | "analyzer" | "converter" | "tool";

export interface PluginRequest {
  readonly kind: PluginKind;
  readonly name: string;
  /** Without one, the newest is taken. */
  readonly version?: string | undefined;
}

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
  readonly command: string;
  /** These come before the plugin's own arguments. */
  readonly args: readonly string[];
}

const PLUGIN_NAME = /^[A-Za-z0-9][\w.-]*$/;
const DYNAMIC_PROVIDER = /^pulumi-(nodejs|python)$/;

export function pluginCacheDirectory(env: Environment): string {
  return env.PULUMI_PLUGINS_DIR || join(pulumiHome(env), "plugins");
}

export async function findPlugin(request: PluginRequest, search: PluginSearch): Promise<FoundPlugin> {
  if (!PLUGIN_NAME.test(request.name)) {
    throw new PurlinError("PLUGIN_NAME_INVALID", `"${request.name}" cannot be the name of a plugin`, {
      hint: "A name has only letters, digits, dots, dashes and underscores.",
    });
  }
  const found =
    (await findInProject(request, search)) ??
    findOurHost(request, search) ??
    (await findOnPath(request, search.env)) ??
    (await findInCache(request, search.env)) ??
    (request.kind === "resource" ? findOurs(`provider-${request.name}/main`, search) : undefined);
  if (found) return found;
  throw notFound(request, search.env, await cachedVersions(request, search.env));
}

async function findInProject(request: PluginRequest, search: PluginSearch): Promise<FoundPlugin | undefined> {
  const override = search.overrides.find(
    ({ kind, name, version }) =>
      kind === request.kind &&
      name === request.name &&
      (!version || !request.version || sameVersion(version, request.version)),
  );
  if (!override) return undefined;
  const found = await findInDirectory(request, override.path, "project");
  if (found) return found;
  throw new PurlinError("PLUGIN_NOT_FOUND", `${override.path} holds no executable ${executableName(request)}`, {
    hint: `Build the plugin, or correct the path of "${request.name}" under \`plugins:\` in the project file.`,
  });
}

/** Our hosts and dynamic-provider launchers win over those of a Pulumi that is installed beside us. */
function findOurHost({ kind, name }: PluginRequest, search: PluginSearch): FoundPlugin | undefined {
  if (kind === "language") return findOurs(`language-${name}/main`, search);
  const language = kind === "resource" ? DYNAMIC_PROVIDER.exec(name)?.[1] : undefined;
  return language === undefined ? undefined : findOurs(`language-${language}/dynamic-provider`, search);
}

function findOurs(specifier: string, { env, projectDirectory }: PluginSearch): FoundPlugin | undefined {
  const script = resolveFirstParty(specifier, env, projectDirectory);
  return script === undefined ? undefined : { source: "purlin", command: process.execPath, args: [script] };
}

async function findOnPath(request: PluginRequest, env: Environment): Promise<FoundPlugin | undefined> {
  if (isEnabled(env, "PULUMI_IGNORE_AMBIENT_PLUGINS")) return undefined;
  for (const directory of (env.PATH ?? "").split(delimiter).filter(isAbsolute)) {
    const found = await findInDirectory(request, directory, "path");
    if (found) return found;
  }
  return undefined;
}

async function findInCache(request: PluginRequest, env: Environment): Promise<FoundPlugin | undefined> {
  const { kind, name, version: wanted } = request;
  const versions = await cachedVersions(request, env);
  const version = wanted ? versions.find((cached) => sameVersion(cached, wanted)) : versions[0];
  if (version === undefined) return undefined;
  return findInDirectory(request, join(pluginCacheDirectory(env), `${kind}-${name}-v${version}`), "cache");
}

/** Finished installs, stable ones first and then newest first. */
async function cachedVersions({ kind, name }: PluginRequest, env: Environment): Promise<string[]> {
  const prefix = `${kind}-${name}-v`;
  const entries = await readdir(pluginCacheDirectory(env)).catch((): string[] => []);
  const isPrerelease = (version: string): number => Number(/^[\d.]+-/.test(version));
  return entries
    .filter(
      (entry) => entry.startsWith(prefix) && !/\.(lock|partial)$/.test(entry) && !entries.includes(`${entry}.partial`),
    )
    .map((entry) => entry.slice(prefix.length))
    .filter((version) => validVersion(version) !== null)
    .sort((a, b) => isPrerelease(a) - isPrerelease(b) || rcompare(a, b));
}

async function findInDirectory(
  request: PluginRequest,
  directory: string,
  source: FoundPlugin["source"],
): Promise<FoundPlugin | undefined> {
  const command = join(directory, executableName(request));
  try {
    await access(command, constants.X_OK);
    return (await stat(command)).isFile() ? { source, directory, command, args: [] } : undefined;
  } catch {
    return undefined;
  }
}

function executableName({ kind, name }: PluginRequest): string {
  return `pulumi-${kind}-${name}`;
}

function sameVersion(a: string, b: string): boolean {
  return a.replace(/^v/, "") === b.replace(/^v/, "");
}

function notFound(request: PluginRequest, env: Environment, cached: readonly string[]): PurlinError {
  const { kind, name, version } = request;
  const others = cached.length > 0 ? ` (the cache has ${cached.join(", ")})` : "";
  return new PurlinError(
    "PLUGIN_NOT_FOUND",
    `no ${kind} plugin "${name}"${version ? ` at version ${version}` : ""} is installed${others}`,
    {
      hint: `Put ${executableName(request)} on PATH, under \`plugins:\` in the project file, or in ${join(pluginCacheDirectory(env), `${kind}-${name}-v${version ?? "<version>"}`)}.`,
    },
  );
}
