// The mapping from a Terraform provider's types and attributes to the package's names. provider-terraform writes it.
import { isJsonObject } from "@purlin/model";
import type { Client } from "@purlin/protocol";
import type { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";

export type ByName<T> = Readonly<Record<string, T>>;

export interface AttributeSchema {
  /** 1 is bool, 3 number, 4 string, 5 list, 6 map or object, 7 set, and 8 anything. */
  readonly type: number;
  readonly optional?: boolean;
  readonly required?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  readonly block?: boolean;
  readonly element?: { readonly schema?: AttributeSchema; readonly resource?: ByName<AttributeSchema> };
}

export interface Field {
  readonly name?: string;
  /** The program sees the list as one object, or null. */
  readonly maxItemsOne?: boolean;
  readonly element?: Field;
  readonly fields?: ByName<Field>;
}

export interface Member {
  readonly tok: string;
  readonly fields?: ByName<Field>;
}

export interface Mapping {
  readonly package: {
    readonly name: string;
    readonly version: string;
    readonly baseProvider: { readonly name: string; readonly version: string };
    /** In base64. */
    readonly parameter: string;
    readonly parameters: readonly string[];
  };
  readonly provider: {
    readonly schema?: ByName<AttributeSchema>;
    readonly resources?: ByName<ByName<AttributeSchema>>;
    readonly dataSources?: ByName<ByName<AttributeSchema>>;
  };
  readonly config?: ByName<Field>;
  readonly resources?: ByName<Member>;
  readonly dataSources?: ByName<Member>;
  readonly functions?: ByName<
    Member & {
      readonly parameters: readonly string[];
      readonly variadic?: string;
      readonly schema?: ByName<AttributeSchema>;
    }
  >;
}

/** Returns a provider's mapping, or undefined if the provider cannot be loaded. `version` may be a constraint. */
export type Mapper = (source: string, version?: string) => Promise<Mapping | undefined>;

export const BUILT_IN_SOURCE = "terraform.io/builtin/terraform";

export const NO_PROVIDER_HINT =
  "Run `tofu init` in the configuration's folder, or name a mirror in PURLIN_TERRAFORM_MIRROR. A file for --mappings has to come from `purlin package get-mapping terraform terraform-provider`.";

/** Normalizes a source address: drops the host of a public registry, and adds the default namespace. */
export function normalSource(written: string): string {
  const source = written.toLowerCase().replace(/^registry\.(terraform\.io|opentofu\.org)\//, "");
  return source === "terraform" ? BUILT_IN_SOURCE : source.includes("/") ? source : `hashicorp/${source}`;
}

export function typeOfSource(source: string): string {
  return source.slice(source.lastIndexOf("/") + 1);
}

export function mapperOf(client: Client<typeof MapperDefinition>): Mapper {
  return async (source, version) => {
    const provider = typeOfSource(source);
    const value = Buffer.from(JSON.stringify({ source, version }));
    const { data } = await client.getMapping({
      provider,
      pulumiProvider: "terraform-provider",
      parameterizationHint: { name: provider, version: "", value },
    });
    try {
      const mapping: unknown = JSON.parse(Buffer.from(data).toString());
      // A mapping from one of Pulumi's bridged providers has no `package`, and such a provider cannot adopt state.
      return isJsonObject(mapping) && mapping.package && mapping.provider ? (mapping as unknown as Mapping) : undefined;
    } catch {
      return undefined;
    }
  };
}
