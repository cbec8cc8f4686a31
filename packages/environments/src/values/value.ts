import type { PropertyPath } from "@purlin/model";
import type { Range } from "./diagnostics.js";
import { checkNesting, checkSize, PART_SIZE } from "./limits.js";
import type { Schema, Type } from "./schema.js";

/** A number, kept as its text so that no digit is lost. */
export class Decimal {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

export type Members = ReadonlyMap<string, Value>;
export type Data = null | boolean | Decimal | string | readonly Value[] | Members;

interface Marks {
  readonly secret: boolean;
  /** Set if the value is unknown: what is known of its shape. */
  readonly unknown: Schema | undefined;
  /** An environment that imports it cannot override it. */
  readonly final: boolean;
  /** Where the values that this one overrides are defined, nearest first. */
  readonly overrode: readonly Range[];
  /** For a merged map: the keys of its topmost definition. */
  readonly ownKeys: readonly string[] | undefined;
  /** For a map: the value that it overrides, if that is no map or is unknown. No merge reaches past that value. */
  readonly floor: Value | undefined;
  /** The unfinished calls that this value, or a part of it, is waiting for. */
  readonly awaits: readonly object[];
}

/** Values never change, so they share their parts. */
export interface Value extends Marks {
  /** Null if it is unknown. */
  readonly data: Data;
  readonly origin: Range;
  readonly size: number;
  readonly depth: number;
  readonly hasSecrets: boolean;
  readonly hasUnknowns: boolean;
}

const NONE: readonly never[] = [];
const NO_MEMBERS: Members = new Map();

export function makeValue(data: Data, origin: Range, marks: Partial<Marks> = {}): Value {
  const { secret = false, unknown, final = false, overrode = NONE, ownKeys, floor } = marks;
  let awaits = marks.awaits ?? NONE;
  let size = PART_SIZE + (typeof data === "string" ? data.length : data instanceof Decimal ? data.text.length : 0);
  let depth = 0;
  let hasSecrets = secret;
  // A map over an unknown value may have more members than it shows.
  let hasUnknowns = unknown !== undefined || floor?.unknown !== undefined;
  if (typeof data === "object" && data !== null && !(data instanceof Decimal)) {
    const awaited = new Set(floor?.unknown === undefined ? NONE : floor.awaits);
    data.forEach((part: Value, key: string | number) => {
      size += part.size + (typeof key === "string" ? key.length : 0);
      depth = Math.max(depth, part.depth + 1);
      hasSecrets ||= part.hasSecrets;
      hasUnknowns ||= part.hasUnknowns;
      for (const call of part.awaits) awaited.add(call);
    });
    awaits = awaited.size > 0 ? [...awaited] : NONE;
  }
  checkSize(size, origin);
  checkNesting(depth, origin);
  return {
    data,
    origin,
    secret,
    unknown,
    final,
    overrode,
    ownKeys,
    floor,
    awaits,
    size,
    depth,
    hasSecrets,
    hasUnknowns,
  };
}

/** The unknown result of a computation on `sources`. It is secret if they are, and waits for what they wait for. */
export function unknownValue(origin: Range, schema: Schema = true, sources: readonly Value[] = NONE): Value {
  const awaits = [...new Set(sources.flatMap((source) => source.awaits))];
  return makeValue(null, origin, { unknown: schema, secret: sources.some((source) => source.hasSecrets), awaits });
}

export function isMap(value: Value): value is Value & { readonly data: Members } {
  return value.data instanceof Map;
}

export function isSequence(value: Value): value is Value & { readonly data: readonly Value[] } {
  return Array.isArray(value.data);
}

export function membersOf(value: Value | undefined): Members {
  return value && isMap(value) ? value.data : NO_MEMBERS;
}

export function itemsOf(value: Value): readonly Value[] {
  return isSequence(value) ? value.data : NONE;
}

export function typeOf({ data }: Value): Type {
  if (data === null) return "null";
  if (data instanceof Decimal) return "number";
  if (typeof data === "object") return Array.isArray(data) ? "array" : "object";
  return typeof data === "string" ? "string" : "boolean";
}

/** A path that leads into an unknown value gives that value. */
export function valueAt(root: Value | undefined, path: PropertyPath): Value | undefined {
  return path.reduce<Value | undefined>((value, step) => {
    if (!value || value.unknown !== undefined) return value;
    return typeof step === "number" ? itemsOf(value)[step] : membersOf(value).get(step);
  }, root);
}

/** Returns a list or a map with each of its parts converted, and any other data as it is. */
export function mapParts(value: Value, convert: (part: Value) => Value): Data {
  if (isSequence(value)) return value.data.map(convert);
  return isMap(value) ? new Map([...value.data].map(([key, member]) => [key, convert(member)])) : value.data;
}

export function asSecret(value: Value): Value {
  return makeValue(mapParts(value, asSecret), value.origin, { ...value, secret: true });
}
