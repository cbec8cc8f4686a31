import { cacheLocation, checksumKey, type PluginRequest, readReceipt, withoutCredentials } from "@purlin/plugin-host";
import { findPluginProject, type LockedPlugin, readLockFile, writeLockFile } from "@purlin/workspace";
import { pluginAsOwner, restoreSdks } from "../packages/add.js";
import type { OptionsOf } from "@purlin/spec";
import type { ToolWorkspace } from "../workspace.js";
import { inParallel } from "./downloads.js";
import { type Plugins, type ToolOptions, withLanguage } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import { acquireLanguageHost, requiredPlugins } from "./required.js";

export type InstallOptions = OptionsOf<"install"> & ToolOptions;

/**
 * Installs the dependencies of the project, policy pack or plugin here. A project's plugins are installed and locked
 * too.
 */
export function install(workspace: ToolWorkspace, options: InstallOptions = {}): Promise<void> {
  return withPlugins(workspace, options, async (plugins) => {
    const { cwd } = workspace.options;
    if (workspace.project?.directory !== cwd) {
      for (const [file, kind] of [
        ["PulumiPolicy", "analyzer"],
        ["PulumiPlugin", "resource"],
      ] as const) {
        if (await findPluginProject(cwd, file))
          return options.noDependencies ? undefined : installFolder(plugins, cwd, kind);
      }
    }
    await acquireLanguageHost(plugins);
    if (!options.noDependencies) await installDependencies(plugins, options);
    if (!options.noPlugins) await installPlugins(plugins, options);
  });
}

async function installFolder(plugins: Plugins, directory: string, kind: "resource" | "analyzer"): Promise<void> {
  const owner = kind === "resource" ? await pluginAsOwner(directory) : undefined;
  if (owner) await restoreSdks(plugins, owner);
  await plugins.host.installSource(directory, kind, plugins.call);
}

async function installDependencies(plugins: Plugins, { useLanguageVersionTools }: InstallOptions): Promise<void> {
  const { workspace, call } = plugins;
  const project = workspace.requireProject();
  const { runtime, plugins: local } = project;
  for (const [path, kind] of new Map(local.map((each) => [each.path, each.kind]))) {
    const isPack = kind === "analyzer";
    if (await findPluginProject(path, isPack ? "PulumiPolicy" : "PulumiPlugin"))
      await installFolder(plugins, path, isPack ? kind : "resource");
  }
  if (!runtime) return;
  await restoreSdks(plugins, project);
  await withLanguage(plugins, (language) => language.installDependencies({ ...call, useLanguageVersionTools }));
}

async function installPlugins(plugins: Plugins, { parallel, reinstall, frozen }: InstallOptions): Promise<void> {
  const { workspace, host, call } = plugins;
  const entries = await inParallel(
    await requiredPlugins(plugins),
    async (request) => {
      const wasInstalled = (await host.find(request)) !== undefined;
      const { source, version } = await host.acquire(request, call, true);
      if (source !== "cache" || !version) return [];
      const pinned = { ...host.pin(request), version };
      if (reinstall && wasInstalled) await host.install(pinned, call, { replace: true });
      const receipt = await readReceipt(cacheLocation(pinned, workspace.context.env).folder);
      return [lockEntry(pinned, receipt?.checksum ? { [checksumKey(pinned)]: receipt.checksum } : {})];
    },
    parallel,
  );
  // Entries that nothing asks for stay: they may be for a resource that names its own version.
  const { directory } = workspace.requireProject();
  const merged = mergeEntries((await readLockFile(directory)) ?? [], entries.flat());
  if (!frozen && merged.length > 0) await writeLockFile(directory, merged);
}

export function lockEntry(
  { kind, name, version, server = "", checksums }: PluginRequest & { version: string },
  found: LockedPlugin["checksums"],
): LockedPlugin {
  return { kind, name, version, source: withoutCredentials(server), checksums: { ...found, ...checksums } };
}

function mergeEntries(...lists: readonly (readonly LockedPlugin[])[]): LockedPlugin[] {
  return [
    ...new Map(lists.flat().map((entry) => [JSON.stringify([entry.kind, entry.name, entry.version]), entry])).values(),
  ];
}
