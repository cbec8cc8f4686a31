import { copyFile, mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { isPurlinError, PurlinError } from "@purlin/model";
import {
  checksumKey,
  describePlugin,
  PLATFORMS,
  type PluginRequest,
  TERRAFORM_MODULE_PLUGIN,
  THIS_PLATFORM,
} from "@purlin/plugin-host";
import {
  LOCK_FILE_NAME,
  type LockedPlugin,
  readLockFile,
  TERRAFORM_LOCK_KIND,
  TERRAFORM_MODULE_LOCK_KIND,
  writeLockFile,
} from "@purlin/workspace";
import { declaredPackages, isOurTerraformSource } from "../session/declared.js";
import { resolvePackage } from "../session/source.js";
import { terraformLockEntries } from "../session/terraform.js";
import type { OptionsOf } from "@purlin/spec";
import type { ToolWorkspace } from "../workspace.js";
import { pluginKind } from "./cache.js";
import { inParallel } from "./downloads.js";
import type { ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import { lockEntry } from "./install.js";
import { acquireLanguageHost, requiredPlugins } from "./required.js";

export type LockOptions = OptionsOf<"plugin lock"> & ToolOptions;
type Release = PluginRequest & { readonly version: string };

/** Rewrites the lock file with just what the project needs. Versions and checksums that it has are kept. */
export function lockPlugins(workspace: ToolWorkspace, options: LockOptions = {}): Promise<LockedPlugin[]> {
  return withPlugins(workspace, options, async (plugins) => {
    const { host, call } = plugins;
    const entries: LockedPlugin[] = [];
    await acquireLanguageHost(plugins);
    for (const request of await requiredPlugins(plugins)) {
      const found = await host.find(request, { ambient: false });
      if (found && found.source !== "cache") continue;
      const pinned = host.pin(request);
      const release = { ...pinned, version: pinned.version || found?.version || (await host.install(pinned, call)) };
      const missing = platformsFor(release, options).filter(
        (platform) => !release.checksums?.[checksumKey(release, platform)],
      );
      entries.push(lockEntry(release, await downloadEach(workspace, release, missing, options)));
    }
    const project = workspace.requireProject();
    const specs = [];
    for (const declared of (await declaredPackages(project)).values())
      if (isOurTerraformSource(declared) || declared.source === TERRAFORM_MODULE_PLUGIN.name)
        specs.push((await resolvePackage(plugins, declared)).spec);
    entries.push(...terraformLockEntries(specs));
    // The host of such a project keeps these entries itself.
    if (project.runtime === "terraform")
      entries.push(...(plugins.locked ?? []).filter(({ kind }) => kind.startsWith(TERRAFORM_LOCK_KIND)));
    await writeLockFile(project.directory, entries);
    return entries;
  });
}

/** Downloads the locked plugins into `folder`, and returns the names of the files. */
export async function mirrorPlugins(
  workspace: ToolWorkspace,
  folder: string,
  options: LockOptions = {},
): Promise<string[]> {
  const locked = await readLockFile(workspace.requireProject().directory);
  if (!locked)
    throw new PurlinError("PLUGIN_NOT_LOCKED", `the project has no ${LOCK_FILE_NAME}`, {
      hint: "Run `purlin plugin lock`.",
    });
  const { archiveName } = await import("@purlin/plugin-host/download");
  const target = workspace.resolve(folder);
  await mkdir(target, { recursive: true });
  const files: string[] = [];
  for (const { source: server, ...entry } of locked) {
    if (entry.kind === TERRAFORM_MODULE_LOCK_KIND) {
      workspace.notify(
        `${entry.name} is a Terraform module. Copy .terraform/modules to a machine that cannot reach it`,
      );
      continue;
    }
    if (entry.kind === TERRAFORM_LOCK_KIND) {
      workspace.notify(
        `${entry.name} is a Terraform provider. Mirror it with \`tofu providers mirror\`, and name that in PURLIN_TERRAFORM_MIRROR`,
      );
      continue;
    }
    const release = { ...entry, server, kind: pluginKind(entry.kind) };
    if (server.startsWith("git://")) {
      workspace.notify(
        `${describePlugin(release)} comes from git. Mirror its repository, and name that in git's url.<base>.insteadOf`,
      );
      continue;
    }
    await downloadEach(workspace, release, platformsFor(release, options), options, async (path, platform) => {
      const name = archiveName(release, platform);
      await copyFile(path, join(target, `${name}.part`));
      await rename(join(target, `${name}.part`), join(target, name));
      files.push(name);
    });
  }
  return files.sort();
}

/** A release that is the same everywhere is fetched once. */
function platformsFor(release: Release, { platforms = PLATFORMS }: LockOptions): readonly string[] {
  const unknown = platforms.find((platform) => !/^(linux|darwin|windows)-(amd64|arm64)$/.test(platform));
  if (unknown)
    throw new PurlinError("USAGE", `"${unknown}" is not a platform`, { hint: `Write it like ${THIS_PLATFORM}.` });
  return checksumKey(release) === THIS_PLATFORM ? platforms : [THIS_PLATFORM];
}

/**
 * Returns each platform's checksum. A missing release is an error only for this platform, or one that was asked for.
 */
async function downloadEach(
  workspace: ToolWorkspace,
  release: Release,
  platforms: readonly string[],
  options: LockOptions,
  keep?: (path: string, platform: string) => Promise<void>,
): Promise<Record<string, string>> {
  const { withDownload } = await import("@purlin/plugin-host/download");
  const checksums: Record<string, string> = {};
  await inParallel(platforms, (platform) =>
    withDownload(release, platform, { ...workspace.context, ...options }, async ({ path, checksum }) => {
      await keep?.(path, platform);
      checksums[checksumKey(release, platform)] = checksum;
    }).catch((error: unknown) => {
      if (options.platforms || platform === THIS_PLATFORM || !isPurlinError(error, "PLUGIN_DOWNLOAD_FAILED"))
        throw error;
      workspace.notify(`${platform} is left out: ${error.message}`);
    }),
  );
  return checksums;
}
