// The folder of installed plugins, which Pulumi uses too.
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Environment, pulumiHome } from "@purlin/plugin-kit";
import rcompare from "semver/functions/rcompare.js";
import validVersion from "semver/functions/valid.js";
import {
  PLUGIN_KINDS,
  type PluginKind,
  type PluginRequest,
  splitRepository,
  type VersionedRequest,
} from "./request.js";

export interface CachedPlugin {
  readonly kind: PluginKind;
  readonly name: string;
  readonly version: string;
  readonly folder: string;
}

/** Records which download a plugin came from. A plugin that Pulumi installed has no receipt. */
export interface Receipt {
  readonly checksum: string;
}

const RECEIPT = ".purlin-receipt.json";
const FOLDER_NAME = new RegExp(`^(${PLUGIN_KINDS.join("|")})-(.+?)-v(\\d+\\.\\d+\\.\\d+.*)$`);

export function pluginCacheDirectory(env: Environment): string {
  return env.PULUMI_PLUGINS_DIR ? resolve(env.PULUMI_PLUGINS_DIR) : join(pulumiHome(env), "plugins");
}

/** A plugin from git is kept under the name of its repository, and may lie in a folder of it. */
function cacheName({ name, server }: PluginRequest): { name: string; subfolder: string } {
  if (!server?.startsWith("git://")) return { name, subfolder: "" };
  const { repository, subfolder } = splitRepository(server.slice("git://".length));
  return { name: join(repository, subfolder).replaceAll("/", "_"), subfolder };
}

export function cacheLocation(request: VersionedRequest, env: Environment): { folder: string; subfolder: string } {
  const { name, subfolder } = cacheName(request);
  return { folder: join(pluginCacheDirectory(env), `${request.kind}-${name}-v${request.version}`), subfolder };
}

/** Finished installs. Within a plugin, stable versions come first, and then the newest. */
export async function listCached(env: Environment): Promise<CachedPlugin[]> {
  const cache = pluginCacheDirectory(env);
  const entries = await readdir(cache, { withFileTypes: true }).catch(() => []);
  const names = new Set(entries.map(({ name }) => name));
  const isPrerelease = ({ version }: CachedPlugin): number => Number(/^[\d.]+-/.test(version));
  return entries
    .flatMap((entry) => {
      const [, kind, name = "", version = ""] = FOLDER_NAME.exec(entry.name) ?? [];
      if (!kind || entry.isFile() || !validVersion(version) || names.has(partialMarker(entry.name))) return [];
      return { kind: kind as PluginKind, name, version, folder: join(cache, entry.name) };
    })
    .sort(
      (a, b) =>
        compareTexts(`${a.name} ${a.kind}`, `${b.name} ${b.kind}`) ||
        isPrerelease(a) - isPrerelease(b) ||
        rcompare(a.version, b.version),
    );
}

export async function cachedVersions(request: PluginRequest, env: Environment): Promise<string[]> {
  const { name } = cacheName(request);
  const cached = await listCached(env);
  return cached.filter((plugin) => plugin.kind === request.kind && plugin.name === name).map(({ version }) => version);
}

/** While this file is there, neither Purlin nor Pulumi takes the folder for a plugin. */
export function partialMarker(folder: string): string {
  return `${folder}.partial`;
}

export async function removeCached(folder: string): Promise<void> {
  await writeFile(partialMarker(folder), "");
  await rm(folder, { recursive: true, force: true });
  for (const path of [`${folder}.lock`, partialMarker(folder)]) await rm(path, { force: true });
}

export async function readReceipt(folder: string): Promise<Receipt | undefined> {
  try {
    return JSON.parse(await readFile(join(folder, RECEIPT), "utf8")) as Receipt;
  } catch {
    return undefined;
  }
}

export async function writeReceipt(folder: string, receipt: Receipt): Promise<void> {
  // The download may have brought a file or a link of this name.
  await rm(join(folder, RECEIPT), { recursive: true, force: true });
  await writeFile(join(folder, RECEIPT), JSON.stringify(receipt));
}

/** Avoids `localeCompare`, whose first call would add 10 ms to every deployment. */
function compareTexts(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
