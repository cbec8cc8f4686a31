// Values without their origins, as providers take and give them, and as they are printed.
import { isList, mapValues, MASKED_SECRET, setOwn } from "@purlin/model";
import type { Range } from "./diagnostics.js";
import { checkNesting } from "./limits.js";
import { Decimal, isMap, isSequence, makeValue, type Value } from "./value.js";

/** Marks a value as secret, with all its parts. */
export class Concealed {
  constructor(readonly plain: Plain) {}
}

export type Plain = null | boolean | number | bigint | Decimal | string | Concealed | readonly Plain[] | PlainMap;

/** A member that is undefined is left out. */
export interface PlainMap {
  readonly [key: string]: Plain | undefined;
}

export const UNKNOWN = "[unknown]";

export function isPlainMap(plain: Plain | undefined): plain is PlainMap {
  const isObject = typeof plain === "object" && plain !== null;
  return isObject && !isList(plain) && !(plain instanceof Decimal) && !(plain instanceof Concealed);
}

export function fromPlain(root: Plain, origin: Range): Value {
  function convert(plain: Plain, secret: boolean, depth: number): Value {
    checkNesting(depth, origin);
    if (plain instanceof Concealed) return convert(plain.plain, true, depth);
    const inside = (part: Plain | undefined): Value | undefined =>
      part === undefined ? undefined : convert(part, secret, depth + 1);
    if (isList(plain))
      return makeValue(
        plain.flatMap((item) => inside(item) ?? []),
        origin,
        { secret },
      );
    if (isPlainMap(plain)) return makeValue(new Map(Object.entries(mapValues(plain, inside))), origin, { secret });
    const isNumber = typeof plain === "number" || typeof plain === "bigint";
    return makeValue(isNumber ? new Decimal(String(plain)) : plain, origin, { secret });
  }
  return convert(root, false, 0);
}

/** An unknown value becomes `[unknown]`, and a secret `[secret]` unless `showSecrets` is set. */
export function toPlain(value: Value, showSecrets: boolean): Plain {
  if (value.secret && !showSecrets) return MASKED_SECRET;
  if (value.unknown !== undefined) return UNKNOWN;
  if (isSequence(value)) return value.data.map((item) => toPlain(item, showSecrets));
  if (!isMap(value)) return value.data as Plain;
  const map: Record<string, Plain> = {};
  for (const [key, member] of value.data) setOwn(map, key, toPlain(member, showSecrets));
  return map;
}

/** Returns the text of each secret string and number in a value. */
export function secretTextsIn(value: Value | undefined): string[] {
  if (!value?.hasSecrets) return [];
  if (isMap(value) || isSequence(value)) return [...value.data.values()].flatMap(secretTextsIn);
  const { data } = value;
  return (typeof data === "string" && data !== "") || data instanceof Decimal ? [data.toString()] : [];
}
