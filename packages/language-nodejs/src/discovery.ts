import { isJsonObject, type Json, type JsonObject, PurlinError } from "@purlin/model";
import type { PackageDependency, PackageParameterization } from "@purlin/protocol/pulumi/plugin";
import { installedPackage, nearestPackage, type Package } from "./manifest.js";
import { SDK_NAME } from "./sdk.js";

const RUNTIME_FIELDS = ["dependencies", "optionalDependencies", "peerDependencies"];

/** The provider plugins that a program's dependencies ask for. It follows the graph, and does not walk the disk. */
export async function findPackages(programDirectory: string): Promise<Partial<PackageDependency>[]> {
  const root = await nearestPackage(programDirectory);
  const seen = new Map<string, Package>();
  async function visit({ directory, manifest }: Package, fields: readonly string[]): Promise<void> {
    const names = new Set(
      fields.flatMap((field) => (isJsonObject(manifest[field]) ? Object.keys(manifest[field]) : [])),
    );
    names.delete(SDK_NAME);
    for (const dependency of await Promise.all([...names].map((name) => installedPackage(name, directory)))) {
      if (!dependency || seen.has(dependency.directory)) continue;
      seen.set(dependency.directory, dependency);
      await visit(dependency, RUNTIME_FIELDS);
    }
  }
  if (root) await visit(root, [...RUNTIME_FIELDS, "devDependencies"]);
  return [...seen.values()].flatMap(pluginOf);
}

function pluginOf({ directory, manifest }: Package): Partial<PackageDependency>[] {
  const { pulumi } = manifest;
  if (!isJsonObject(pulumi) || pulumi.resource !== true) return [];
  const name = text(pulumi.name) || /^@pulumi\/(.+)/.exec(text(manifest.name))?.[1];
  if (!name) {
    throw new PurlinError("MANIFEST_INVALID", `the package in ${directory} does not name its provider`, {
      hint: "Set `pulumi.name` in its package.json.",
    });
  }
  return [
    {
      kind: "resource",
      name,
      version: text(pulumi.version) || text(manifest.version),
      server: text(pulumi.server),
      parameterization: isJsonObject(pulumi.parameterization) ? parameterOf(pulumi.parameterization) : undefined,
    },
  ];
}

function parameterOf({ name, version, value }: JsonObject): PackageParameterization {
  return { name: text(name), version: text(version), value: Buffer.from(text(value), "base64") };
}

function text(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}
