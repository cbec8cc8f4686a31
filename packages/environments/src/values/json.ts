// JSON whose numbers keep their text.
import { compareBytewise, isJsonObject, isList, type Json, setOwn, toGoJson } from "@purlin/model";
import { MAX_NESTING } from "./limits.js";
import { Concealed, isPlainMap, type Plain } from "./plain.js";
import { Decimal } from "./value.js";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** The API wraps each level of a value in one of its own. */
const MAX_DEPTH = 2 * MAX_NESTING + 64;

/** Returns undefined if the text is not JSON. The parser's own message would quote the text, which may be secret. */
export function parseJson(text: string): Plain | undefined {
  // Each string gets the prefix `s`, and each number becomes a string with the prefix `n`.
  function restore(node: Json, depth: number): Plain {
    if (depth > MAX_DEPTH) throw new RangeError();
    if (typeof node === "string") return node.startsWith("n") ? new Decimal(node.slice(1)) : node.slice(1);
    if (isList(node)) return node.map((item) => restore(item, depth + 1));
    if (!isJsonObject(node)) return node;
    const map: Record<string, Plain> = {};
    for (const [key, member] of Object.entries(node)) setOwn(map, key.slice(1), restore(member, depth + 1));
    return map;
  }
  try {
    JSON.parse(text);
    const prefixed = text.replace(STRING_OR_NUMBER, (token) =>
      token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`,
    );
    return restore(JSON.parse(prefixed) as Json, 0);
  } catch {
    return undefined;
  }
}

/** Writes what Go's encoder does: the keys are sorted, and the characters of HTML are escaped. */
export function toJson(plain: Plain, indent = "", margin = ""): string {
  if (plain instanceof Concealed) return toJson(plain.plain, indent, margin);
  if (plain instanceof Decimal) return plain.text;
  const inner = margin + indent;
  const enclose = (open: string, parts: readonly string[], close: string): string =>
    indent && parts.length > 0
      ? `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${margin}${close}`
      : open + parts.join(",") + close;
  if (isList(plain))
    return enclose(
      "[",
      plain.map((item) => toJson(item, indent, inner)),
      "]",
    );
  if (!isPlainMap(plain)) return toGoJson(plain);
  const keys = Object.keys(plain).filter((key) => plain[key] !== undefined);
  const member = (key: string): string =>
    `${toGoJson(key)}:${indent && " "}${toJson(plain[key] ?? null, indent, inner)}`;
  return enclose("{", keys.sort(compareBytewise).map(member), "}");
}
