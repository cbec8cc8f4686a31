// JSON whose integers keep all their digits, and the texts that Go makes of it. A program may hash or compare the text
// of its config, so that text has to be the one that Pulumi gives it.
import { isList, type Json, mapValues } from "./json.js";

/** An integer that a `number` cannot hold is a `bigint`. */
export type ExactJson = null | boolean | number | bigint | string | readonly ExactJson[] | ExactObject;

export interface ExactObject {
  readonly [key: string]: ExactJson;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;
const LONE_SURROGATE = /\p{Surrogate}/gu;

export function isExactObject(value: ExactJson | undefined): value is ExactObject {
  return typeof value === "object" && value !== null && !isList(value);
}

/** Gives each number one form: an integer from 2^53 up to Go's 64 bits is a `bigint`, and -0 is 0. */
export function exactNumber(value: number | bigint): number | bigint {
  const rounded = Number(value);
  if (!Number.isInteger(rounded) || Number.isSafeInteger(rounded) || Math.abs(rounded) >= 1e21) return rounded + 0;
  const whole = BigInt(String(value));
  return whole >= -(2n ** 63n) && whole < 2n ** 64n ? whole : rounded;
}

export function mapBigInts(value: ExactJson, convert: (integer: bigint) => ExactJson): ExactJson {
  if (typeof value === "bigint") return convert(value);
  if (isList(value)) return value.map((item) => mapBigInts(item, convert));
  return isExactObject(value) ? mapValues(value, (item) => mapBigInts(item, convert)) : value;
}

export function roundedJson(value: ExactJson): Json {
  return mapBigInts(value, Number) as Json;
}

/** `JSON.parse`, without rounding integers. */
export function parseExactJson(text: string): ExactJson {
  const rounded = JSON.parse(text) as Json;
  if (!/\d{16}/.test(text)) return rounded;
  // The same document with each number in quotes has the digits, at the same paths.
  const quoted = text.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`));
  const restore = (value: ExactJson, digits: unknown): ExactJson => {
    if (typeof value === "number")
      return exactNumber(/^-?\d+$/.test(digits as string) ? BigInt(digits as string) : value);
    if (isList(value)) return value.map((item, index) => restore(item, (digits as unknown[])[index]));
    return isExactObject(value) ? mapValues(value, (item, key) => restore(item, (digits as ExactObject)[key])) : value;
  };
  return restore(rounded, JSON.parse(quoted));
}

/** `JSON.stringify`, which also takes a `bigint`. */
export function stringifyExactJson(value: ExactJson, keysOf: (map: ExactObject) => string[] = Object.keys): string {
  if (typeof value === "bigint") return String(value);
  if (isList(value)) return `[${value.map((item) => stringifyExactJson(item, keysOf)).join(",")}]`;
  if (!isExactObject(value)) return JSON.stringify(typeof value === "string" ? wellFormed(value) : value);
  const members = keysOf(value).map(
    (key) => `${stringifyExactJson(key)}:${stringifyExactJson(value[key] ?? null, keysOf)}`,
  );
  return `{${members.join(",")}}`;
}

/** What Go's `json.Marshal` writes: the keys are sorted, and the characters of HTML are escaped. */
export function toGoJson(value: ExactJson): string {
  return stringifyExactJson(value, sortedKeys).replace(ESCAPED_BY_GO, unicodeEscape);
}

/** What Go's `%v` prints. */
export function toGoText(value: ExactJson): string {
  if (value === null) return "<nil>";
  if (isList(value)) return `[${value.map(toGoText).join(" ")}]`;
  if (isExactObject(value)) {
    const members = sortedKeys(value).map((key) => `${key}:${toGoText(value[key] ?? null)}`);
    return `map[${members.join(" ")}]`;
  }
  if (typeof value !== "number" || Number.isSafeInteger(value)) return String(value);
  const size = Math.abs(value);
  return size < 1e-4 || size >= 1e6 ? value.toExponential().replace(/(?<=e[-+])\d$/, "0$&") : String(value);
}

/** Go's order of strings, which is that of their UTF-8 bytes. */
export function compareBytewise(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

function sortedKeys(map: ExactObject): string[] {
  return Object.keys(map).sort(compareBytewise);
}

function wellFormed(text: string): string {
  return text.replace(LONE_SURROGATE, "\ufffd");
}
