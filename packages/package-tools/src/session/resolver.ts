// Answers the `PackageResolver` service, by installing a package's plugin and reading its schema.
import { PurlinError } from "@purlin/model";
import { providerRequest } from "@purlin/plugin-host";
import type { PackageDependency, PackageSpec } from "@purlin/protocol/pulumi/plugin";
import { isLocalSource, isSchemaFile } from "@purlin/workspace";
import type { Plugins } from "./host.js";
import { resolvePackage } from "./source.js";

/** The caller is a plugin made for Pulumi, so `terraform-provider` with no version is Pulumi's. */
export async function findDependency(plugins: Plugins, request: PackageSpec): Promise<Partial<PackageDependency>> {
  const { source, version, parameters, server, checksums } = request;
  if (!source || isSchemaFile(source))
    throw new PurlinError("PLUGIN_SOURCE_INVALID", `"${source}" is not the name, address or path of a plugin`);
  const versioned = version && !isLocalSource(source) ? `${source.replace(/@[^@/]+$/, "")}@${version}` : source;
  const given = { source: versioned, parameters, server: server || undefined };
  const { spec } = await resolvePackage(plugins, given, providerRequest({ name: source, checksums }).checksums);
  const own = { name: spec.name, version: spec.version ?? "" };
  const common = { kind: "resource", server: spec.pluginDownloadURL ?? "", checksums };
  if (!spec.parameterization) return { ...common, ...own };
  const { baseProvider, parameter = "" } = spec.parameterization;
  return { ...common, ...baseProvider, parameterization: { ...own, value: Buffer.from(parameter, "base64") } };
}
