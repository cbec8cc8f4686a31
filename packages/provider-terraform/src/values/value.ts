// Terraform's values. A value can be interpreted only together with its type.
import { getOwn, isList, isPropertyMap, type Json, mapValues, Unknown } from "@purlin/model";
import { type Field, parseType, type Type } from "../schema/types.js";

/**
 * A number that a double cannot hold is a string of digits. A dynamic value is a record of its `type` and its `value`.
 */
export type Value = null | boolean | number | string | Unknown | readonly Value[] | ValueRecord;

export interface ValueRecord {
  readonly [key: string]: Value;
}

export const UNKNOWN: Unknown = new Unknown();

export function isRecord(value: Value | undefined): value is ValueRecord {
  return isPropertyMap(value);
}

/** Returns an item or an attribute, or null if there is none. */
export function childOf(value: Value, key: string | number): Value {
  if (value instanceof Unknown) return value;
  if (typeof key === "number") return (isList(value) ? value[key] : null) ?? null;
  return (isRecord(value) ? getOwn(value, key) : null) ?? null;
}

export function recordOf(fields: readonly Field[], valueOf: (field: Field) => Value): ValueRecord {
  return Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
}

export function openDynamic(value: Value): { notation: Json; type: Type; value: Value } {
  const notation = childOf(value, "type") as Json;
  return { notation, type: parseType(notation, true), value: childOf(value, "value") };
}

/** The type of an item of a collection or a tuple, or of a field. */
export function typeAt(type: Type, key: string | number): Type | undefined {
  if ("element" in type) return type.element;
  if (type.kind === "tuple") return type.elements[Number(key)];
  return type.kind === "object" ? type.fields.find(({ name }) => name === key)?.type : undefined;
}

/** Converts each part of a collection, a tuple or an object. Anything else stays as it is. */
export function mapParts<T>(
  type: Type,
  value: Value,
  convert: (type: Type, part: Value) => T,
): Value | T[] | Record<string, T> {
  if (isList(value)) return value.map((item, index) => convert(typeAt(type, index) ?? type, item));
  if (!isRecord(value)) return value;
  if (type.kind === "map") return mapValues(value, (item) => convert(type.element, item));
  if (type.kind !== "object") return value;
  return Object.fromEntries(type.fields.map((field) => [field.name, convert(field.type, childOf(value, field.name))]));
}

export function numberFrom(text: string): number | string {
  const digitsOf = (written: string): string => written.replace(/e.*|\D/gi, "").replace(/^0+|(?<!0)0+$/g, "");
  const rounded = Number(text);
  if (Number.isFinite(rounded) && digitsOf(String(rounded)) === digitsOf(text)) return rounded;
  return text.replace(/^\+/, "").replace(/^(-?)0*(?=\d)/, "$1");
}

/** Serializes a value as in a state file. Keys and set items are sorted, so equal values have the same text. */
export function toJsonText(type: Type, value: Value, unknown = "null"): string {
  if (value instanceof Unknown) return unknown;
  if (value === null) return "null";
  if (type.kind === "dynamic") {
    const inner = openDynamic(value);
    return `{"value":${toJsonText(inner.type, inner.value, unknown)},"type":${JSON.stringify(inner.notation)}}`;
  }
  if (typeof value !== "object") return type.kind === "number" ? String(value) : JSON.stringify(value);
  const parts = mapParts(type, value, (partType, part) => toJsonText(partType, part, unknown));
  if (Array.isArray(parts)) return `[${(type.kind === "set" ? parts.sort() : parts).join(",")}]`;
  const entries = Object.entries(parts as Record<string, string>);
  return `{${entries
    .map(([key, text]) => `${JSON.stringify(key)}:${text}`)
    .sort()
    .join(",")}}`;
}

export function keyOf(type: Type, value: Value): string {
  return toJsonText(type, value, "?");
}

export function isEqual(type: Type, a: Value, b: Value): boolean {
  return a === b || keyOf(type, a) === keyOf(type, b);
}
