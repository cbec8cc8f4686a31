// Converts between Terraform's values and a stack's properties.
import { BigFloat, type Value } from "@purlin/hcl";
import {
  asSecret,
  flowKey,
  getOwn,
  isList,
  isPropertyMap,
  isSpecialValue,
  OutputValue,
  type PropertyMap,
  type PropertyPath,
  type PropertyValue,
  Secret,
  Unknown as UnknownProperty,
} from "@purlin/model";
import {
  allMarksOf,
  fail,
  fromJson,
  listOf,
  mapOf,
  Marked,
  SENSITIVE,
  setOf,
  sortedEntries,
  type Source,
  survivesRounding,
  Unknown,
  withMarks,
} from "@purlin/terraform-functions";
import { singleItemOf } from "@purlin/terraform-config/nested-blocks";
import { type Field, type Fields, type FieldType, valueTypeOf } from "./types.js";

export const DYNAMIC: FieldType = { kind: "dynamic" };

function partOf(type: FieldType, key: string | number): FieldType {
  return "element" in type ? type.element : type.kind === "tuple" ? (type.elements[Number(key)] ?? DYNAMIC) : DYNAMIC;
}

/** Encodes values, and notes which resource each part comes from. */
export class Encoder {
  readonly #links = new Map<string, Set<string>>();

  /** The request's `propertyDependencies`. */
  get links(): Record<string, { urns: string[] }> {
    return Object.fromEntries([...this.#links].map(([key, urns]) => [key, { urns: [...urns] }]));
  }

  /** Encodes a block. Arguments that are null, and nested blocks that are left out, give no property. */
  properties(
    { fields }: Fields,
    object: ReadonlyMap<string, Value>,
    path: PropertyPath = [],
    isSecret = false,
  ): PropertyMap {
    const entries = fields.flatMap((field): [string, PropertyValue][] => {
      const value = object.get(field.name) ?? null;
      const single = singleItemOf(field);
      const own = isSecret ? path : [...path, field.property];
      if (value === null || (field.block && Array.isArray(value) && value.length === 0)) return [];
      if (path.length === 0) this.#link(field.property, undefined);
      const isOne = single !== undefined && Array.isArray(value);
      return [
        [field.property, this.value(isOne ? single : field.type, isOne ? (value[0] ?? null) : value, own, isSecret)],
      ];
    });
    return Object.fromEntries(entries);
  }

  /** `path` stops at a secret, because the keys inside one are part of it. */
  value(type: FieldType, value: Value, path: PropertyPath, isSecret = false): PropertyValue {
    if (value instanceof Marked) {
      const { isSensitive, sources } = value.marks;
      for (const source of sources) this.#note(source, path);
      const inner = this.value(type, value.value, path, isSecret || isSensitive);
      return isSensitive && !isSecret ? asSecret(inner) : inner;
    }
    if (value instanceof BigFloat) return numberOf(value, type);
    if (value instanceof Map && type.kind === "object") return this.properties(type, value, path, isSecret);
    const part = (item: Value, key: string | number): PropertyValue =>
      this.value(partOf(type, key), item, isSecret ? path : [...path, key], isSecret);
    if (value instanceof Map)
      return Object.fromEntries(sortedEntries(value).map(([key, item]) => [key, part(item, key)]));
    if (Array.isArray(value)) return value.map(part);
    return typeof value === "object" && value !== null ? new UnknownProperty() : value;
  }

  #note({ urn, output }: Source, input: PropertyPath): void {
    this.#link(String(input[0]), urn);
    if (output) this.#link(flowKey({ input, output }), urn);
  }

  #link(key: string, urn: string | undefined): void {
    const urns = this.#links.get(key) ?? new Set();
    this.#links.set(key, urn ? urns.add(urn) : urns);
  }
}

/** A provider takes the digits of a number that a double cannot hold. Anywhere else, they would be a string. */
function numberOf(number: BigFloat, type: FieldType): PropertyValue {
  if (survivesRounding(number)) return number.toNumber();
  return type.kind === "number"
    ? number.toString()
    : fail("a whole number has more digits than a stack keeps: make a string of it");
}

export interface Decoding {
  /** The resource whose outputs these are. */
  readonly urn?: string | undefined;
  /** The object does not exist yet, so a computed attribute that is missing is unknown, and not null. */
  readonly isPlanned?: boolean;
}

/** Each leaf is marked with its path among the outputs, which grows for as long as `isOpen`. */
export function decode(
  type: FieldType,
  property: PropertyValue,
  how: Decoding = {},
  path: PropertyPath = [],
  isOpen = true,
): Value {
  if (property instanceof Secret) return withMarks(decode(type, property.value, how, path, false), SENSITIVE);
  if (property instanceof OutputValue)
    return withMarks(decode(type, property.lowered(), how, path, isOpen), {
      isSensitive: false,
      sources: property.dependencies.map((urn) => ({ urn })),
    });
  const part = (partType: FieldType, item: PropertyValue, key: string | number): Value =>
    // The index of a set's element means nothing, and the keys inside a secret are part of it.
    decode(partType, item, how, isOpen && type.kind !== "set" ? [...path, key] : path, isOpen && type.kind !== "set");
  if (isList(property)) {
    const items = property.map((item, at) => part(partOf(type, at), item, at));
    return type.kind === "list" || type.kind === "set" ? collectionOf(type.kind, items, type.element) : items;
  }
  if (isPropertyMap(property)) {
    if (type.kind === "object")
      return new Map(type.fields.map((field) => [field.name, fieldOf(field, property, how, part)]));
    const entries = Object.entries(property).map(([key, item]) => [key, part(partOf(type, key), item, key)] as const);
    return type.kind === "map" ? mapOf(entries, valueTypeOf(type.element)) : new Map(entries);
  }
  const leaf = leafOf(type, property);
  return how.urn ? withMarks(leaf, { isSensitive: false, sources: [{ urn: how.urn, output: path }] }) : leaf;
}

function collectionOf(kind: "list" | "set", items: Value[], element: FieldType): Value {
  if (kind === "list") return listOf(items, valueTypeOf(element));
  return withMarks(setOf(items, valueTypeOf(element)), {
    isSensitive: allMarksOf(items).isSensitive && element.kind !== "object",
    sources: [],
  });
}

function fieldOf(
  field: Field,
  properties: PropertyMap,
  { isPlanned }: Decoding,
  part: (type: FieldType, item: PropertyValue, key: string) => Value,
): Value {
  const { type, block, property, computed } = field;
  const given = getOwn(properties, property) ?? null;
  const single = singleItemOf(field);
  if (single && given !== null && !(given instanceof UnknownProperty))
    return collectionOf(type.kind === "set" ? "set" : "list", [part(single, given, property)], single);
  if (given !== null) return part(type, given, property);
  if (block) return type.kind === "object" ? null : part(type, type.kind === "map" ? {} : [], property);
  return computed && isPlanned ? part(type, new UnknownProperty(), property) : null;
}

function leafOf(type: FieldType, property: PropertyValue): Value {
  if (property instanceof UnknownProperty) return new Unknown(valueTypeOf(type));
  if (isSpecialValue(property))
    return fail(
      `Terraform has no value that is ${property.kind === "bytes" ? "not valid UTF-8" : `a ${property.kind}`}`,
    );
  if (type.kind === "number" && typeof property === "string") return BigFloat.parse(property) ?? property;
  return fromJson(property as string | number | boolean | null);
}
