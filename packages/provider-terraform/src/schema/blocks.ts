// Converts a block of a provider's schema to a type.
import type { Json } from "@purlin/model";
import { Nesting } from "@purlin/protocol/terraform/messages";
import type { Attribute as Attribute6, NestedBlock as NestedBlock6 } from "@purlin/protocol/terraform/tfplugin6";
import { camelCase, Names, pascalCase } from "./names.js";
import { checkTypeDepth, type Field, type ObjectType, parseType, type Type } from "./types.js";

/** A block of either protocol version. */
export interface WireBlock {
  readonly attributes: readonly WireAttribute[];
  readonly blockTypes?: readonly (Omit<NestedBlock6, "block"> & { readonly block: WireBlock | undefined })[];
  readonly description?: string;
  readonly deprecated?: boolean;
}

type WireAttribute = Omit<Attribute6, "nestedType"> & Partial<Pick<Attribute6, "nestedType">>;
type UnnamedField = Omit<Field, "property">;

export type BlockOwner = "resource" | "provider" | "dataSource";

/** The engine and the SDKs use these keys at the top of a resource or a provider. */
const RESERVED: Readonly<Record<BlockOwner, readonly string[]>> = {
  resource: ["id", "urn"],
  provider: ["id", "urn", "version", "pluginDownloadURL"],
  dataSource: [],
};
const EMPTY_BLOCK: WireBlock = { attributes: [] };

export function typeOfBlock(block: WireBlock | undefined, owner: BlockOwner): ObjectType {
  const reserved = RESERVED[owner];
  const names = new Names(reserved);
  const fields = fieldsOf(block ?? EMPTY_BLOCK, 0).map((field): Field => {
    if (owner === "resource" && isPlainId(field)) return { ...field, property: "id", optional: false };
    const fallback = reserved.includes(camelCase(field.name)) ? owner + pascalCase(field.name) : field.name;
    return { ...field, property: names.claim(camelCase(field.name), fallback) };
  });
  return { kind: "object", fields, hasSchema: true };
}

export function readType(notation: Uint8Array, depth = 0): Type {
  return parseType(JSON.parse(Buffer.from(notation).toString()) as Json, false, depth);
}

/** Whether a field is just the resource's ID. terraform-plugin-sdk declares that as optional, with no description. */
function isPlainId({ name, type, computed, optional, sensitive, description }: UnnamedField): boolean {
  return name === "id" && type.kind === "string" && computed === true && !sensitive && !(optional && description);
}

function objectOf(block: WireBlock, depth: number): ObjectType {
  const names = new Names();
  const fields = fieldsOf(block, depth).map((field) => ({
    ...field,
    property: names.claim(camelCase(field.name), field.name),
  }));
  return { kind: "object", fields, hasSchema: true };
}

function fieldsOf({ attributes, blockTypes = [] }: WireBlock, depth: number): UnnamedField[] {
  checkTypeDepth(depth);
  const plain = attributes.map(({ type, nestedType, ...rest }): UnnamedField => ({
    ...rest,
    type: nestedType ? nest(objectOf(nestedType, depth + 1), nestedType.nesting) : readType(type, depth),
  }));
  const blocks = blockTypes.map(({ typeName, block = EMPTY_BLOCK, nesting, minItems, maxItems }): UnnamedField => ({
    name: typeName,
    type: nest(objectOf(block, depth + 1), nesting),
    required: minItems > 0n,
    optional: minItems === 0n,
    deprecated: block.deprecated,
    description: block.description,
    block: { minItems: Number(minItems), maxItems: Number(maxItems), isGroup: nesting === Nesting.GROUP },
  }));
  return [...plain, ...blocks].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function nest(element: ObjectType, nesting: Nesting): Type {
  switch (nesting) {
    case Nesting.LIST:
      return { kind: "list", element };
    case Nesting.SET:
      return { kind: "set", element };
    case Nesting.MAP:
      return { kind: "map", element };
    default:
      return element;
  }
}
