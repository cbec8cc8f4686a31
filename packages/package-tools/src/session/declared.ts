// The packages that a project declares. Purlin and Pulumi each have a plugin `terraform-provider`, and the resources
// of one cannot be handed to the other, so a source that names no version has to be told apart by other signs.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { OUR_TERRAFORM_PLUGIN, ourTerraformPackage } from "@purlin/plugin-host";
import {
  isLocalSource,
  type PackageSource,
  type Project,
  readLockFile,
  readPackageSources,
  splitPluginSource,
  TERRAFORM_LOCK_KIND,
} from "@purlin/workspace";

type Owner = Pick<Project, "file" | "directory">;
type Maker = "purlin" | "pulumi";

const { name: PLUGIN, version: OUR_VERSION } = OUR_TERRAFORM_PLUGIN;
const OUR_SOURCE = `${PLUGIN}@${OUR_VERSION}`;
/** The files in which an SDK names its plugin. */
const MANIFEST = /^(package\.json|pulumi-plugin\.json|.*\.(pp|yaml))$/;
const NAMES_PLUGIN = /[\s"]terraform-provider[\s"]/;

/** Returns the source of each package, by its name. One that our Terraform plugin serves always has its version. */
export async function declaredPackages(owner: Owner | undefined): Promise<Map<string, PackageSource>> {
  if (!owner) return new Map();
  const packages = readPackageSources(owner.file);
  for (const [name, given] of packages)
    if (isAmbiguous(given) && (await makerOfEntry(owner.directory, name, given)) === "purlin")
      packages.set(name, { ...given, source: OUR_SOURCE });
  return packages;
}

/**
 * Settles what `terraform-provider` means on the command line: the plugin that the project has for that provider, else
 * Pulumi's if the project uses it at all, else ours.
 */
export async function withTerraformPlugin(given: PackageSource, owner: Owner | undefined): Promise<PackageSource> {
  if (!isAmbiguous(given)) return given;
  const entries = [...(await declaredPackages(owner))].filter(
    ([, { source }]) => splitPluginSource(source).name === PLUGIN,
  );
  const provider = providerName(given);
  const [, entry] =
    entries.find(([name, each]) => name === provider || providerName(each) === provider) ??
    entries.find(([, each]) => !isOurTerraformSource(each)) ??
    entries[0] ??
    [];
  if (entry) return { ...given, source: entry.source, server: entry.server };
  const sdks = owner ? await pathsIn(join(owner.directory, "sdks")) : [];
  const makers = await Promise.all(sdks.map(makerOfSdk));
  return makers.includes("pulumi") ? given : { ...given, source: OUR_SOURCE };
}

export function isOurTerraformSource({ source, server }: PackageSource): boolean {
  return ourTerraformPackage({ kind: "resource", ...splitPluginSource(source), server }) !== undefined;
}

function isAmbiguous({ source, server }: PackageSource): boolean {
  return source === PLUGIN && !server;
}

function providerName({ parameters = [] }: PackageSource): string | undefined {
  return /([^/_]+)(_[^/]*)?$/.exec(parameters[0]?.toLowerCase() ?? "")?.[1]?.replace(`${PLUGIN}-`, "");
}

/** Purlin's first release recorded its entries with no version. The SDK tells, and in a fresh clone the lock file. */
async function makerOfEntry(directory: string, name: string, { parameters = [] }: PackageSource): Promise<Maker> {
  const maker =
    (await makerOfSdk(join(directory, "sdks", name))) ?? (await makerIn(join(directory, `${name}.package.pp`)));
  if (maker) return maker;
  const [source = "", version = ""] = parameters;
  // An executable is not locked. Pulumi's plugin takes no version after its path, and ours records one.
  if (isLocalSource(source)) return /^\d/.test(version) ? "purlin" : "pulumi";
  const isLocked = (await readLockFile(directory))?.some(
    (entry) => entry.kind === TERRAFORM_LOCK_KIND && entry.name === source && entry.version === version,
  );
  return isLocked ? "purlin" : "pulumi";
}

/** Python and Go keep the manifest one folder down. */
async function makerOfSdk(folder: string): Promise<Maker | undefined> {
  const top = await pathsIn(folder);
  for (const path of [...top, ...(await Promise.all(top.map(pathsIn))).flat()]) {
    const maker = MANIFEST.test(path.slice(path.lastIndexOf("/") + 1)) && (await makerIn(path));
    if (maker) return maker;
  }
  return undefined;
}

async function makerIn(manifest: string): Promise<Maker | undefined> {
  const text = await readFile(manifest, "utf8").catch(() => "");
  if (!NAMES_PLUGIN.test(text)) return undefined;
  return text.includes(OUR_VERSION) ? "purlin" : "pulumi";
}

async function pathsIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
}
