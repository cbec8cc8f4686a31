import { join } from "node:path";
import { pluginFrom } from "@purlin/language-kit";
import { isJsonObject } from "@purlin/model";
import type { DependencyInfo } from "@purlin/protocol/pulumi/language";
import type { PackageDependency } from "@purlin/protocol/pulumi/plugin";
import { installedPackage, nameAndVersion, nearestPackage, type Package } from "./manifest.js";
import { SDK_NAME } from "./sdk.js";

const RUNTIME_FIELDS = ["dependencies", "optionalDependencies", "peerDependencies"];

/** The provider plugins that a program's dependencies ask for. */
export async function findPackages(programDirectory: string): Promise<Partial<PackageDependency>[]> {
  const packages = await followDependencies(programDirectory, ({ manifest }) => manifest.name !== SDK_NAME);
  return packages.flatMap((found) => {
    const { name, version } = nameAndVersion(found);
    const { pulumi } = found.manifest;
    const implied = { name: /^@pulumi\/(.+)/.exec(name)?.[1], version };
    return isJsonObject(pulumi)
      ? pluginFrom(pulumi, implied, `\`pulumi\` in ${join(found.directory, "package.json")}`)
      : [];
  });
}

export async function findDependencies(programDirectory: string, transitive: boolean): Promise<DependencyInfo[]> {
  return (await followDependencies(programDirectory, () => transitive)).map(nameAndVersion);
}

/** Lists the packages that package.json leads to. A member of a workspace also gets those of the workspace's root. */
async function followDependencies(
  programDirectory: string,
  isFollowed: (dependency: Package) => boolean,
): Promise<Package[]> {
  const seen = new Map<string, Package>();
  async function visit({ directory, manifest }: Package, fields: readonly string[]): Promise<void> {
    const names = new Set(
      fields.flatMap((field) => (isJsonObject(manifest[field]) ? Object.keys(manifest[field]) : [])),
    );
    for (const dependency of await Promise.all([...names].map((name) => installedPackage(name, directory)))) {
      if (!dependency || seen.has(dependency.directory)) continue;
      seen.set(dependency.directory, dependency);
      if (isFollowed(dependency)) await visit(dependency, RUNTIME_FIELDS);
    }
  }
  const own = await nearestPackage(programDirectory);
  const above = own && (await nearestPackage(join(own.directory, "..")));
  for (const root of [own, above?.manifest.workspaces ? above : undefined]) {
    if (root) await visit(root, [...RUNTIME_FIELDS, "devDependencies"]);
  }
  return [...seen.values()];
}
