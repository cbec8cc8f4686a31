// YAML in the layout of Go's library. `fn::toYAML` has to give the text that Pulumi ESC does, since a program may hash
// or compare it, and no setting of our YAML library indents or quotes that way.
import { isList } from "@purlin/model";
import { resolveScalar } from "@purlin/workspace/yaml";
import { hexEscape } from "./go-string.js";
import { Concealed, isPlainMap, type Plain } from "./plain.js";

const STEP = 4;
const UNPRINTABLE = /[^\t\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const ESCAPED = new RegExp(`${UNPRINTABLE.source}|["\\\\\\t\\n\\u2028\\u2029]`, "gu");
const SHORT_ESCAPES = new Map(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029'].map((character, at) => [character, '0abtnvfre"\\NLP'[at]]),
);
/** What YAML 1.1 reads as a boolean, a float or a number in base 60. */
const OLD_SCALAR =
  /^([yYnN]|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)|[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?)$/;
const LOOKS_LIKE_SYNTAX = /^(---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?]( |$))|:( |$)| #| $/;

/** ESC writes each number in quotes, which `quotesNumbers` repeats. */
export function toGoYaml(root: Plain, { quotesNumbers = false } = {}): string {
  /** Returns the lines of a value's members or items, or none for a scalar and for an empty collection. */
  function entriesOf(plain: Plain, indent: number): string[] {
    if (isList(plain)) return plain.map((item) => `- ${node(item, indent + 2)}`);
    if (!isPlainMap(plain)) return [];
    const inner = STEP * (Math.floor(indent / STEP) + 1);
    return Object.keys(plain)
      .sort(compareKeys)
      .map((key) => {
        const member = plain[key] ?? null;
        const isBlock = (isList(member) || isPlainMap(member)) && Object.keys(member).length > 0;
        return `${oneLine(key)}:${isBlock ? `\n${" ".repeat(inner)}` : " "}${node(member, inner)}`;
      });
  }

  /** The first line is not indented, and the last one ends with a line break. */
  function node(plain: Plain, indent: number): string {
    if (plain instanceof Concealed) return node(plain.plain, indent);
    if (typeof plain === "string") return literalBlock(plain, indent || STEP) ?? `${oneLine(plain)}\n`;
    if (isList(plain) || isPlainMap(plain))
      return entriesOf(plain, indent).join(" ".repeat(indent)) || (isList(plain) ? "[]\n" : "{}\n");
    const isNumber = plain !== null && typeof plain !== "boolean";
    return `${isNumber && quotesNumbers ? oneLine(String(plain)) : String(plain)}\n`;
  }
  return node(root, 0);
}

function literalBlock(text: string, indent: number): string | undefined {
  if (!text.includes("\n") || UNPRINTABLE.test(text) || / (\n|$)|[\u2028\u2029]/.test(text)) return undefined;
  const chomping = !text.endsWith("\n") ? "-" : /(^|\n)\n$/.test(text) ? "+" : "";
  const lines = text.replace(/\n$/, "").replace(/^(?=.)/gm, " ".repeat(indent));
  return `|${/^[ \n]/.test(text) ? STEP : ""}${chomping}${text.startsWith("\n") ? "" : "\n"}${lines}\n`;
}

function oneLine(text: string): string {
  const isOtherType = resolveScalar(text).tag !== "str" || OLD_SCALAR.test(text);
  if (!isOtherType && !UNPRINTABLE.test(text) && !/[\t\n\u2028\u2029]/.test(text))
    return LOOKS_LIKE_SYNTAX.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
  const escape = (character: string): string =>
    SHORT_ESCAPES.get(character) ?? hexEscape(character, 0x100).replace(/(?<=.).+/, (digits) => digits.toUpperCase());
  return `"${text.replace(ESCAPED, (character) => `\\${escape(character)}`)}"`;
}

/** At the first difference, runs of digits compare as numbers. A letter comes last, except straight after a digit. */
function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  if (at === a.length || at === b.length) return a.length - b.length;
  const byCode = a.charCodeAt(at) - b.charCodeAt(at);
  const letters = [a, b].map((key) => Number(/\p{L}/u.test(key.charAt(at))));
  const [isLetterA = 0, isLetterB = 0] = letters;
  const digitsBefore = /(?<!\d)\d*$/.exec(a.slice(0, at))?.[0] ?? "";
  if (isLetterA !== isLetterB) return (isLetterA - isLetterB) * (digitsBefore ? -1 : 1);
  if (isLetterA) return byCode;
  const [runA = "", runB = ""] = [a, b].map((key) => digitsBefore + (/^\d*/.exec(key.slice(at))?.[0] ?? ""));
  return Number(runA) - Number(runB) || runA.length - runB.length || byCode;
}
