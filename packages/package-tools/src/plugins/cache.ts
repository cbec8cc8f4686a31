import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { PurlinError } from "@purlin/model";
import {
  type CachedPlugin,
  checkRequest,
  checksumKey,
  listCached,
  PLUGIN_KINDS,
  type PluginKind,
  type PluginRequest,
  removeCached,
} from "@purlin/plugin-host";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import type { OptionsOf } from "@purlin/spec";
import type { ToolWorkspace } from "../workspace.js";
import type { ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import { requiredPlugins } from "./required.js";

/** Has the shape of an entry of `pulumi plugin ls --json`. */
export interface PluginSummary {
  readonly name: string;
  readonly kind: PluginKind;
  readonly version: string;
  /** Bytes. It is 0, and the times are missing, for a plugin that is not in the cache. */
  readonly size: number;
  readonly installTime?: string;
  readonly lastUsedTime?: string;
}

export interface PluginName {
  readonly kind: string;
  readonly name: string;
  readonly version?: string | undefined;
}

export function pluginKind(kind: string): PluginKind {
  const known = PLUGIN_KINDS.find((candidate) => candidate === kind);
  if (known) return known;
  throw new PurlinError("USAGE", `"${kind}" is not a kind of plugin`, {
    hint: `The kinds are ${PLUGIN_KINDS.join(", ")}.`,
  });
}

export async function listPlugins(
  workspace: ToolWorkspace,
  options: OptionsOf<"plugin ls"> & ToolOptions = {},
): Promise<PluginSummary[]> {
  const cached = await listCached(workspace.context.env);
  if (!options.project) return Promise.all(cached.map(summarize));
  return withPlugins(workspace, options, async (plugins) => {
    const summaries = (await requiredPlugins(plugins)).map(async (request) => {
      const { kind, name, version = "" } = plugins.host.pin(request);
      const directory = (await plugins.host.find(request))?.directory ?? "";
      const installed = cached.find(({ folder }) => `${directory}/`.startsWith(`${folder}/`));
      return installed ? { ...(await summarize(installed)), name } : { name, kind, version, size: 0 };
    });
    return Promise.all(summaries);
  });
}

/** Installs a plugin, and returns its version, which is the newest if none is named. */
export async function installPlugin(
  workspace: ToolWorkspace,
  plugin: PluginName,
  options: OptionsOf<"plugin install"> & ToolOptions = {},
): Promise<string> {
  const { server, file, checksum, exact, reinstall } = options;
  const request = checkRequest({ ...plugin, kind: pluginKind(plugin.kind), server });
  if (checksum !== undefined && !/^[\da-f]{64}$/i.test(checksum))
    throw new PurlinError("USAGE", "--checksum has to be a SHA-256 in hex");
  if (exact === false && !reinstall && !file) {
    const [newer] = await matching(workspace, { ...request, version: request.version && `>=${request.version}` });
    if (newer) return newer.version;
  }
  return withPlugins(workspace, options, ({ host, call }) => {
    // The lock file's source and checksums apply if it pins exactly this version.
    const wanted: PluginRequest = request.version && !file ? host.pin(request) : request;
    const checksums = { ...wanted.checksums, ...(checksum && { [checksumKey(wanted)]: checksum.toLowerCase() }) };
    return host.install({ ...wanted, checksums }, call, {
      file: file && workspace.resolve(file),
      replace: reinstall || file !== undefined,
    });
  });
}

export interface RemovePluginsOptions extends OptionsOf<"plugin rm"> {
  /** Called before anything is removed. It throws to cancel. */
  readonly confirm?: ((plugins: readonly CachedPlugin[]) => Promise<void>) | undefined;
}

/** Removes the matching plugins from the cache, and returns them. `version` is a range. */
export async function removePlugins(
  workspace: ToolWorkspace,
  filter: Partial<PluginName>,
  { all, confirm }: RemovePluginsOptions = {},
): Promise<CachedPlugin[]> {
  if (!filter.kind && !all) throw new PurlinError("USAGE", "name a kind of plugin, or give --all");
  const matches = await matching(workspace, filter);
  if (matches.length > 0) await confirm?.(matches);
  for (const { folder } of matches) await removeCached(folder);
  return matches;
}

async function matching(
  { context }: ToolWorkspace,
  { kind, name, version: range }: Partial<PluginName>,
): Promise<CachedPlugin[]> {
  if (kind) pluginKind(kind);
  if (range && !validRange(range))
    throw new PurlinError("INVALID_VERSION", `"${range}" is not a range of versions`, {
      hint: "Write it like 1.2.3 or '<2.0.0'.",
    });
  return (await listCached(context.env)).filter(
    (plugin) =>
      (!kind || plugin.kind === kind) &&
      (!name || plugin.name === name) &&
      (!range || satisfies(plugin.version, range, { includePrerelease: true })),
  );
}

async function summarize({ name, kind, version, folder }: CachedPlugin): Promise<PluginSummary> {
  const { birthtimeMs, mtimeMs } = await lstat(folder);
  const installed = birthtimeMs || mtimeMs;
  let size = 0;
  let used = installed;
  for (const folders = [folder]; folders.length > 0;) {
    const parent = folders.pop() ?? "";
    for (const entry of await readdir(parent)) {
      const stats = await lstat(join(parent, entry));
      if (stats.isDirectory()) folders.push(join(parent, entry));
      else [size, used] = [size + stats.size, Math.max(used, stats.atimeMs)];
    }
  }
  return {
    name,
    kind,
    version,
    size,
    installTime: new Date(installed).toISOString(),
    lastUsedTime: new Date(used).toISOString(),
  };
}
