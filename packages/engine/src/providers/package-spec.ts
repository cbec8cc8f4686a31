import {
  getOwn,
  isPropertyMap,
  mapValues,
  packageOf,
  present,
  type PropertyMap,
  type PropertyValue,
  PurlinError,
  type ResourceState,
  revealSecrets,
} from "@purlin/model";
import parseVersion from "semver/functions/parse.js";

export interface Parameterization {
  readonly name: string;
  readonly version: string;
  readonly value: Uint8Array;
}

/** A plugin, and what turns it into a package. */
export interface PackageSpec {
  readonly name: string;
  readonly version?: string | undefined;
  readonly downloadUrl?: string | undefined;
  readonly checksums?: Readonly<Record<string, Uint8Array>> | undefined;
  readonly parameterization?: Parameterization | undefined;
  /** Adds types to the plugin's own package. */
  readonly extension?: Parameterization | undefined;
  /** From the name of a variable to the name that the plugin should see it under. */
  readonly envVarMappings?: Readonly<Record<string, string>> | undefined;
}

export const INTERNAL_KEY = "__internal";

export function packageName(spec: PackageSpec): string {
  return spec.parameterization?.name ?? spec.name;
}

/** Accepts `v1.2` as Pulumi does, and gives `1.2.0`. */
export function normalizeVersion(text: string): string {
  const padded = text.trim().replace(/^v?(\d+)(\.\d+)?$/, (_, major: string, minor = ".0") => `${major}${minor}.0`);
  const version = parseVersion(padded, { loose: true });
  if (version) return version.build.length > 0 ? `${version.version}+${version.build.join(".")}` : version.version;
  throw new PurlinError("INVALID_VERSION", `"${text}" is not a provider version`, { hint: "Write it like 1.2.3." });
}

export function defaultProviderName(spec: PackageSpec): string {
  const written = spec.parameterization?.version ?? spec.version;
  // The parser makes and drops an error for an empty text, and this runs for each resource.
  const version = written ? parseVersion(written) : null;
  const numbers = version ? [version.major, version.minor, version.patch, ...version.prerelease, ...version.build] : [];
  const url = (spec.downloadUrl ?? "").split("/").filter(Boolean).join("/");
  return ["default", ...numbers, ...(url ? [url.replace(/[^A-Za-z0-9_./-]/g, "_")] : [])].join("_");
}

/** A provider's inputs say which plugin to start, so that it can be loaded from state alone. */
export function withPackageSpec(inputs: PropertyMap, spec: PackageSpec): PropertyMap {
  const { parameterization } = spec;
  const version = parameterization?.version ?? spec.version;
  const known = inputs[INTERNAL_KEY];
  const internal = {
    ...(isPropertyMap(known) && known),
    ...present({
      pluginDownloadURL: spec.downloadUrl,
      pluginChecksums: mapValues(spec.checksums ?? {}, (digest) => Buffer.from(digest).toString("hex")),
      envVarMappings: spec.envVarMappings,
    }),
    ...(parameterization && {
      name: spec.name,
      ...present({ version: spec.version }),
      parameterization: Buffer.from(parameterization.value).toString("base64"),
    }),
  };
  return {
    ...inputs,
    ...present({ version }),
    ...((version || Object.keys(internal).length > 0) && { [INTERNAL_KEY]: internal }),
  };
}

export function readPackageSpec({ type, inputs = {} }: Pick<ResourceState, "type" | "inputs">): PackageSpec {
  const text = (map: PropertyValue | undefined, key: string): string | undefined => {
    const value = isPropertyMap(map) ? revealSecrets(getOwn(map, key) ?? null) : undefined;
    return typeof value === "string" && value !== "" ? value : undefined;
  };
  const internal = inputs[INTERNAL_KEY];
  const ownVersion = text(inputs, "version");
  const version = ownVersion && normalizeVersion(ownVersion);
  const parameter = isPropertyMap(internal) ? internal.parameterization : undefined;
  const mappings = isPropertyMap(internal) ? internal.envVarMappings : undefined;
  const digests = isPropertyMap(internal) ? internal.pluginChecksums : undefined;
  const common = {
    checksums: isPropertyMap(digests)
      ? mapValues(digests, (_, key) => Buffer.from(text(digests, key) ?? "", "hex"))
      : undefined,
    downloadUrl: text(internal, "pluginDownloadURL") ?? text(inputs, "pluginDownloadURL"),
    envVarMappings: isPropertyMap(mappings) ? mapValues(mappings, (_, key) => text(mappings, key)) : undefined,
  };
  if (typeof parameter !== "string") return { ...common, name: packageOf(type), version };
  return {
    ...common,
    name: text(internal, "name") ?? packageOf(type),
    version: text(internal, "version"),
    parameterization: { name: packageOf(type), version: version ?? "", value: Buffer.from(parameter, "base64") },
  };
}

export function withoutInternal(inputs: PropertyMap = {}): PropertyMap {
  const { [INTERNAL_KEY]: internal, ...config } = inputs;
  return config;
}
