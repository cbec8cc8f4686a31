// The types of a provider's members, as provider-terraform describes them.
import { ANY, DATA_TOKEN, type Type } from "@purlin/terraform-functions";

export type FieldType =
  | { readonly kind: "string" | "number" | "bool" | "dynamic" }
  | { readonly kind: "list" | "set" | "map"; readonly element: FieldType }
  | { readonly kind: "tuple"; readonly elements: readonly FieldType[] }
  | Fields;

export interface Fields {
  readonly kind: "object";
  readonly fields: readonly Field[];
}

export interface Field {
  /** The name in Terraform. */
  readonly name: string;
  /** The name in the stack. */
  readonly property: string;
  readonly type: FieldType;
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  /** Set for a nested block. A `maxItems` of 0 means no limit. */
  readonly block?: { readonly maxItems: number };
}

/** A type of resource, or a data source. */
export interface Member {
  readonly token: string;
  readonly type: Fields;
}

export interface ProviderFunction {
  readonly name: string;
  readonly token: string;
  readonly parameters: Fields;
  /** The last parameter is the list of all remaining arguments. */
  readonly isVariadic?: boolean;
  readonly result: Fields;
}

export interface Description {
  readonly package: {
    readonly name: string;
    readonly version: string;
    /** In base64. */
    readonly parameter: string;
    /** The provider's full address, and its version. */
    readonly parameters: readonly string[];
  };
  readonly config: Fields;
  /** A key is like `resource.aws_vpc` or `data.aws_region`. */
  readonly members: readonly (Member & { readonly key: string })[];
  readonly functions: readonly ProviderFunction[];
  readonly otherKeys: readonly string[];
}

const converted = new WeakMap<FieldType, Type>();

/** Every attribute of an object is optional here. The provider reports those that it needs. */
export function valueTypeOf(type: FieldType): Type {
  const known = converted.get(type) ?? convertType(type);
  converted.set(type, known);
  return known;
}

function convertType(type: FieldType): Type {
  if ("element" in type) return { kind: type.kind, element: valueTypeOf(type.element) };
  if (type.kind === "tuple") return { kind: "tuple", items: type.elements.map(valueTypeOf) };
  if (type.kind !== "object") return type.kind === "dynamic" ? ANY : { kind: type.kind };
  return {
    kind: "object",
    attributes: new Map(type.fields.map((field) => [field.name, valueTypeOf(field.type)])),
    defaults: new Map(type.fields.map(({ name }) => [name, null])),
  };
}

function builtIn(
  name: string,
  kind: "string" | "dynamic",
  use: "optional" | "required" | "computed",
  property = name,
): Field {
  return { name, property, type: { kind }, [use]: true };
}

export const TERRAFORM_DATA: Member = {
  token: DATA_TOKEN,
  type: {
    kind: "object",
    fields: [
      builtIn("id", "string", "computed"),
      builtIn("input", "dynamic", "optional"),
      builtIn("output", "dynamic", "computed"),
      builtIn("triggers_replace", "dynamic", "optional", "triggersReplace"),
    ],
  },
};

export const REMOTE_STATE: Member = {
  token: "",
  type: {
    kind: "object",
    fields: [
      builtIn("backend", "string", "required"),
      builtIn("config", "dynamic", "optional"),
      builtIn("defaults", "dynamic", "optional"),
      builtIn("outputs", "dynamic", "computed"),
      builtIn("workspace", "string", "optional"),
    ],
  },
};
