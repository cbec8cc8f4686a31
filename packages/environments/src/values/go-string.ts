// A value as text, for `fn::toString` and for interpolation. It has to be the text that Pulumi ESC makes.
import { compareBytewise, MASKED_SECRET } from "@purlin/model";
import { checkSize } from "./limits.js";
import { UNKNOWN } from "./plain.js";
import { isMap, isSequence, membersOf, type Value } from "./value.js";

const SHORT_ESCAPES = new Map([...'\x07\b\f\n\r\t\v"'].map((character, at) => [character, 'abfnrtv"'[at]]));
const ESCAPED = /"|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;

/** A list is its quoted items, and a map its quoted pairs. Members that a map has only from an import are left out. */
export function toGoString(value: Value, showSecrets = true): string {
  if (value.secret && !showSecrets) return MASKED_SECRET;
  if (value.unknown !== undefined) return UNKNOWN;
  // Each level of quotes doubles the backslashes of the level inside it.
  let length = 0;
  function quoted(part: Value): string {
    const text = quote(toGoString(part, showSecrets));
    checkSize((length += text.length), value.origin);
    return text;
  }
  if (isSequence(value)) return value.data.map(quoted).join(",");
  if (!isMap(value)) return (value.data as { toString(): string } | null)?.toString() ?? "";
  const own = new Set(value.ownKeys ?? membersOf(value).keys());
  const members = [...membersOf(value)].filter(([key]) => own.has(key)).sort(([a], [b]) => compareBytewise(a, b));
  return members.map(([key, member]) => `${quote(key)}=${quoted(member)}`).join(",");
}

function quote(text: string): string {
  // Nested quotes are nearly all backslashes, so those are doubled a run at a time.
  const doubled = text.replace(/\\+/g, "$&$&");
  return `"${doubled.replace(ESCAPED, (character) => `\\${SHORT_ESCAPES.get(character) ?? hexEscape(character, 0x80)}`)}"`;
}

/** Returns an escape without its backslash. A code below `shortBelow` takes two digits. */
export function hexEscape(character: string, shortBelow: number): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, digits] = code < shortBelow ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return letter + code.toString(16).padStart(digits, "0");
}
