// HCL's values with Terraform's types. An array is a tuple and a Map an object, unless `listOf`, `setOf` or `mapOf`
// made it.
import { BigFloat, Opaque, type Value } from "@purlin/hcl";
import type { Json } from "@purlin/model";
import { isKnown, Marked, Unknown, unmarked } from "./partial.js";
import { ANY, areSameType, BOOL, NUMBER, STRING, type Type } from "./types.js";

/** An error whose message never includes a value, since that may be a secret. */
export class ValueError extends Error {}

export function fail(message: string): never {
  throw new ValueError(message);
}

const types = new WeakMap<object, Type>();

function typed<T extends object>(value: T, type: Type): T {
  types.set(value, type);
  return value;
}

export function listOf(items: readonly Value[], element: Type): Value[] {
  return typed([...items], { kind: "list", element });
}

export function mapOf(entries: Iterable<readonly [string, Value]>, element: Type): Map<string, Value> {
  return typed(new Map(entries), { kind: "map", element });
}

/** Makes a set: an array without duplicates, in the order in which Terraform iterates over it. */
export function setOf(items: readonly Value[], element: Type): Value[] {
  // Items with unknown parts are all kept, since they may turn out to differ.
  const unique = [...new Map(items.map((item, at) => [fingerprint(item) + (isKnown(item) ? "" : at), item]))];
  unique.sort(([aPrint, first], [bPrint, second]) => {
    const [a, b] = [unmarked(first), unmarked(second)];
    if (a instanceof Unknown || b instanceof Unknown)
      return Number(a instanceof Unknown) - Number(b instanceof Unknown);
    if (a === null || b === null) return a === null ? 1 : -1;
    if (a instanceof BigFloat && b instanceof BigFloat) return a.compare(b);
    return typeof a === "string" && typeof b === "string" ? compareText(a, b) : compareText(aPrint, bPrint);
  });
  return typed(
    unique.map(([, item]) => item),
    { kind: "set", element },
  );
}

/** Returns a string that is the same for equal values of one type. Sets of collections are ordered by it. */
export function fingerprint(value: Value): string {
  if (value === null) return "~";
  if (typeof value === "boolean") return value ? "T" : "F";
  if (typeof value === "string") return JSON.stringify(value);
  if (value instanceof BigFloat) return value.toString();
  if (value instanceof Marked) return fingerprint(value.value);
  if (value instanceof Opaque) return "?";
  const { kind } = typeOf(value);
  const parts = entriesOf(value).map(
    ([key, item]) => `${kind === "map" ? `${fingerprint(key)}:` : ""}${fingerprint(item)};`,
  );
  if (kind === "map") return `{${parts.join("")}}`;
  return kind === "list" || kind === "set" ? `[${parts.join("")}]` : `<${parts.join("")}>`;
}

export function typeOf(value: Value): Type {
  if (value === null) return ANY;
  if (typeof value !== "object") return typeof value === "string" ? STRING : BOOL;
  if (value instanceof BigFloat) return NUMBER;
  if (value instanceof Marked) return typeOf(value.value);
  if (value instanceof Opaque) return value instanceof Unknown ? value.type : ANY;
  const known = types.get(value);
  if (known) return known;
  const type: Type = Array.isArray(value)
    ? { kind: "tuple", items: value.map(typeOf) }
    : { kind: "object", attributes: new Map([...value].map(([name, item]) => [name, typeOf(item)])) };
  types.set(value, type);
  return type;
}

/** Returns the element type of a list, a set or a map, and otherwise undefined. */
export function elementTypeOf(value: Value): Type | undefined {
  const type = typeOf(value);
  return "element" in type ? type.element : undefined;
}

/** Compares strings by their UTF-8 bytes. */
export function compareText(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

export function sortedEntries(map: ReadonlyMap<string, Value>): [string, Value][] {
  return [...map].sort(([a], [b]) => compareText(a, b));
}

/** Returns the keys and values that a loop sees. The key of a set's element is the element itself. */
export function entriesOf(collection: Value[] | Map<string, Value>): [Value, Value][] {
  if (collection instanceof Map) return sortedEntries(collection);
  const isSet = typeOf(collection).kind === "set";
  return collection.map((item, at) => [isSet ? item : BigFloat.of(at), item]);
}

/** Compares two values without conversion, so a list never equals a tuple. */
export function areEqual(a: Value, b: Value): boolean {
  return fingerprint(a) === fingerprint(b) && areSameType(typeOf(a), typeOf(b));
}

export function numberOf(value: number): BigFloat {
  return BigFloat.parse(String(value)) ?? fail("the result is not a finite number");
}

export function fromJson(json: Json | undefined): Value {
  if (json === null || json === undefined) return null;
  if (typeof json === "number") return numberOf(json);
  if (typeof json !== "object") return typeof json === "string" ? json.normalize() : json;
  if (Array.isArray(json)) return json.map(fromJson);
  return new Map(Object.entries(json).map(([key, item]) => [key.normalize(), fromJson(item)]));
}

/**
 * Whether a number may become a double. A fraction may be rounded, but not an integer, which is often an ID or a
 * digest.
 */
export function survivesRounding(number: BigFloat): boolean {
  return !number.isInteger || BigFloat.parse(String(number.toNumber()))?.compare(number) === 0;
}

export function toJson(value: Value): Json {
  if (value instanceof BigFloat)
    return survivesRounding(value)
      ? value.toNumber()
      : fail("a whole number has more digits than a program keeps: make a string of it");
  if (value instanceof Map) return Object.fromEntries(sortedEntries(value).map(([key, item]) => [key, toJson(item)]));
  if (value instanceof Opaque) return fail("a plain value is needed");
  return Array.isArray(value) ? value.map(toJson) : value;
}

/** Serializes a value as `jsonencode` does. */
export function encodeJson(value: Value): string {
  if (value instanceof BigFloat) return value.toString();
  if (Array.isArray(value)) return `[${value.map(encodeJson).join(",")}]`;
  if (value instanceof Map) {
    const entries = sortedEntries(value).map(([key, item]) => `${encodeJson(key)}:${encodeJson(item)}`);
    return `{${entries.join(",")}}`;
  }
  return JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Rebuilds a collection of the same type, with each element converted. */
export function mapElements(collection: Value[] | Map<string, Value>, change: (element: Value) => Value): Value {
  const changed = Array.isArray(collection)
    ? collection.map((item) => change(item))
    : new Map([...collection].map(([key, item]) => [key, change(item)]));
  return typed(changed, typeOf(collection));
}
