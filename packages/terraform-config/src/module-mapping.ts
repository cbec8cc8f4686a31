// What the plugin `tf-module` tells the converter about a module that stays a package.
import type { Client } from "@purlin/protocol";
import type { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import type { Mapping } from "./mapping.js";

export type PortType =
  | { readonly kind: "string" | "number" | "bool" | "dynamic" }
  | { readonly kind: "list" | "set" | "map"; readonly element: PortType }
  | { readonly kind: "tuple" }
  | { readonly kind: "object"; readonly fields: readonly Port[] };

/** A variable, an output, or an attribute of an object. */
export interface Port {
  readonly name: string;
  /** The name in programs. */
  readonly property: string;
  readonly type: PortType;
}

export interface ModuleMapping {
  readonly package: Mapping["package"];
  readonly token: string;
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
}

export interface InstalledModule {
  /** The name for its package. */
  readonly name: string;
  readonly source: string;
  readonly version: string;
  /** Its folder in `.terraform/modules`. */
  readonly key: string;
}

/** Returns undefined if the module cannot be a package. */
export type ModuleMapper = (module: InstalledModule) => Promise<ModuleMapping | undefined>;

/** The input that takes providers by their names in the module, as in `{ "aws.west": provider }`. */
export const PROVIDER_ALIASES = "providerAliases";
/** The input that lists the inputs which are null, and not their default, if they are left out. */
export const NULL_IF_ABSENT = "nullIfAbsent";
export const MODULE_MAPPING_KEY = "terraform-module";

export function moduleMapperOf(client: Client<typeof MapperDefinition>): ModuleMapper {
  return async (module) => {
    const value = Buffer.from(JSON.stringify({ format: 1, ...module, locked: [] }));
    const parameterizationHint = { name: module.name, version: "", value };
    const { data } = await client.getMapping({
      ecosystem: MODULE_MAPPING_KEY,
      provider: module.name,
      pulumiProvider: "tf-module",
      parameterizationHint,
    });
    return data.length > 0 ? (JSON.parse(Buffer.from(data).toString()) as ModuleMapping) : undefined;
  };
}
