// What a project records of a Terraform provider or module: its exact version, and in the lock file its checksums.
import { PurlinError } from "@purlin/model";
import { ourTerraformPackage, TERRAFORM_MODULE_PLUGIN, THIS_PLATFORM } from "@purlin/plugin-host";
import type { PackageSpec } from "@purlin/schema";
import { type LockedPlugin, readLockFile, TERRAFORM_LOCK_KIND, writeLockFile } from "@purlin/workspace";

export interface TerraformRelease {
  readonly source: string;
  readonly version: string;
  /** Undefined for an executable that is named by its path. */
  readonly checksums?: LockedPlugin["checksums"];
}

/** Returns the Terraform provider behind a package, or undefined if it is another kind of package. */
export function terraformReleaseOf({ parameterization, pluginDownloadURL }: PackageSpec): TerraformRelease | undefined {
  if (!parameterization?.parameter) return undefined;
  const { baseProvider, parameter } = parameterization;
  if (!ourTerraformPackage({ kind: "resource", ...baseProvider, server: pluginDownloadURL })) return undefined;
  return JSON.parse(Buffer.from(parameter, "base64").toString()) as TerraformRelease;
}

export interface TerraformModule {
  /** The parameters that give the same package again. */
  readonly arguments: readonly string[];
  /** The module, those that it calls, and their providers. */
  readonly locked: readonly LockedPlugin[];
}

/** Returns the Terraform module behind a package, or undefined if it is another kind of package. */
export function terraformModuleOf({ parameterization, pluginDownloadURL }: PackageSpec): TerraformModule | undefined {
  if (parameterization?.baseProvider.name !== TERRAFORM_MODULE_PLUGIN.name || pluginDownloadURL) return undefined;
  return JSON.parse(Buffer.from(parameterization.parameter ?? "", "base64").toString()) as TerraformModule;
}

export function terraformLockEntries(specs: readonly PackageSpec[]): LockedPlugin[] {
  const all = specs.flatMap((spec) => {
    const module = terraformModuleOf(spec);
    if (module) return module.locked;
    const { source = "", version = "", checksums } = terraformReleaseOf(spec) ?? {};
    return checksums ? { kind: TERRAFORM_LOCK_KIND, name: source, version, source: "", checksums } : [];
  });
  return [...new Map(all.map((entry) => [`${entry.name} ${entry.version}`, entry])).values()];
}

/** Adds Terraform providers and modules to the lock file. With `frozen`, it only checks that the file pins them already. */
export async function lockTerraformProviders(
  directory: string,
  specs: readonly PackageSpec[],
  frozen: boolean,
): Promise<void> {
  const entries = terraformLockEntries(specs);
  if (entries.length === 0) return;
  const locked = (await readLockFile(directory)) ?? [];
  const isSame = (a: LockedPlugin, b: LockedPlugin): boolean =>
    a.kind === b.kind && a.name === b.name && a.version === b.version;
  if (!frozen)
    return writeLockFile(directory, [
      ...locked.filter((old) => !entries.some((entry) => isSame(old, entry))),
      ...entries,
    ]);
  for (const entry of entries) {
    const pinned = locked.find((old) => isSame(old, entry))?.checksums ?? {};
    if (!pinned.any && !pinned[THIS_PLATFORM] && !pinned[`${THIS_PLATFORM}.zip`])
      throw new PurlinError(
        "PLUGIN_NOT_LOCKED",
        `the lock file has no checksum of ${entry.name} ${entry.version} for ${THIS_PLATFORM}, and --frozen allows no other`,
      );
  }
}
