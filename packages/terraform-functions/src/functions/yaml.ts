// YAML as Terraform reads and writes it.
import { BigFloat, type Value } from "@purlin/hcl";
import type { Document, Scalar } from "yaml";
import { convert } from "../convert.js";
import { STRING } from "../types.js";
import { encodeJson, fail, sortedEntries } from "../values.js";
import { define, type Definition } from "./define.js";
import { yaml } from "./libraries.js";

const WIDTH = 80;
const MAX_SIMPLE_KEY_BYTES = 128;
const UNPRINTABLE = /[^\n -~\u00A0-\uD7FF\uE000-\uFEFE\uFF00-\uFFFD]/u;
const ESCAPES = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\u0085\u2028\u2029', (character, at) => [character, '0abtnvfre"\\NLP'[at]]),
);
const TIMESTAMP = /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt ](\d\d?):(\d\d?):(\d\d?)(?:\.\d*)?(Z|[+-]\d\d:\d\d)?)?$/;

function decode(text: string): Value {
  const [document, second] = yaml().parseAllDocuments(text, { schema: "failsafe", uniqueKeys: false });
  if (second) fail("there is more than one document");
  const problem = document?.errors[0];
  if (problem) fail(`this is not valid YAML, at line ${problem.linePos?.[0].line}`);
  return document ? valueOf(document.contents, document, new Map()) : fail("there is no document");
}

/** Converts a YAML node. `known` has the values of finished nodes, so an alias inside its own anchor is not found. */
function valueOf(node: unknown, document: Document, known: Map<unknown, Value | undefined>): Value {
  const { isAlias, isMap, isScalar, isSeq } = yaml();
  if (isAlias(node)) {
    const value = known.get(node.resolve(document));
    return value === undefined ? fail("an alias has no anchor, or is inside it") : value;
  }
  const of = (part: unknown): Value => valueOf(part, document, known);
  let value: Value = isScalar(node) ? scalarOf(node) : isSeq(node) ? node.items.map(of) : null;
  if (isMap(node)) {
    const entries = node.items.flatMap((pair): [string, Value][] => {
      const key = (convert(of(pair.key), STRING) as string | null) ?? fail("a key is null");
      const item = of(pair.value);
      if (key !== "<<" || !isScalar(pair.key) || pair.key.type !== "PLAIN") return [[key, item]];
      return [item]
        .flat()
        .toReversed()
        .flatMap((map) => (map instanceof Map ? [...map] : fail("only maps can be merged")));
    });
    value = new Map(entries);
  }
  known.set(node, value);
  return value;
}

function scalarOf({ value, type, tag }: Scalar): Value {
  const text = typeof value === "string" ? value.normalize() : "";
  if (tag && !tag.startsWith("tag:yaml.org,2002:")) fail("a tag is not one of YAML's own");
  if (tag ? /:(str|binary)$/.test(tag) : type !== "PLAIN") return text;
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^([yY]|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^([nN]|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  const [time, year, ...parts] = TIMESTAMP.exec(text) ?? [];
  if (time) {
    const [month, day, hour, minute, second] = parts.map((part = "") => part.padStart(2, "0"));
    return `${year}-${month}-${day}T${hour}:${minute}:${second}${(parts[5] ?? "Z").replace(/[+-]00:00/, "Z")}`;
  }
  if (/^(0o[0-7]+|0x[\da-fA-F]+)$/.test(text)) return BigFloat.of(BigInt(text));
  return BigFloat.parse(text) ?? text;
}

/** Writes a value after `line`, the start of the current line. `indent` is the indentation of the lines that follow. */
function write(value: Value, line: string, indent: number, isAfterKey = false): string {
  const margin = " ".repeat(indent);
  if (typeof value === "string")
    return isBlock(value) ? line + block(value, indent || 2) : quoted(value, line, indent || 2);
  if (Array.isArray(value)) {
    if (value.length === 0) return `${line}[]\n`;
    // A list under a key is not indented further than the key.
    const own = isAfterKey ? indent - 2 : indent;
    const items = value.map((item, at) =>
      write(item, `${at === 0 && !isAfterKey ? line : " ".repeat(own)}- `, own + 2),
    );
    return (isAfterKey ? `${line.trimEnd()}\n` : "") + items.join("");
  }
  if (!(value instanceof Map)) return `${line}${encodeJson(value)}\n`;
  if (value.size === 0) return `${line}{}\n`;
  const entries = sortedEntries(value).map(([key, item], at) => {
    const start = at === 0 && !isAfterKey ? line : margin;
    if (key.includes("\n") || Buffer.byteLength(key) > MAX_SIMPLE_KEY_BYTES)
      return write(key, `${start}? `, indent + 2) + write(item, `${margin}: `, indent + 2);
    return write(item, `${start}"${escaped(key)}": `, indent + 2, true);
  });
  return (isAfterKey ? `${line.trimEnd()}\n` : "") + entries.join("");
}

function isBlock(text: string): boolean {
  return text.includes("\n") && !UNPRINTABLE.test(text) && !/ (\n|$)/.test(text);
}

function block(text: string, indent: number): string {
  const ending = !text.endsWith("\n") ? "-" : /(^|\n)\n$/.test(text) ? "+" : "";
  const lines = text
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => line && " ".repeat(indent) + line);
  return `|${/^[ \n]/.test(text) ? "2" : ""}${ending}\n${lines.join("\n")}\n`;
}

function escaped(text: string): string {
  const escape = (character: string): string => {
    const known = ESCAPES.get(character);
    if (known || !UNPRINTABLE.test(character)) return known ? `\\${known}` : character;
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return code.length <= 2
      ? `\\x${code.padStart(2, "0")}`
      : code.length <= 4
        ? `\\u${code.padStart(4, "0")}`
        : `\\U${code.padStart(8, "0")}`;
  };
  return Array.from(text, escape).join("");
}

/** Writes a double-quoted string. A line is broken at the first space past the width. */
function quoted(text: string, start: string, indent: number): string {
  const characters = [...escaped(text)];
  let result = `${start}"`;
  let column = [...result].length;
  characters.forEach((character, at) => {
    const isInside = at > 0 && at < characters.length - 1 && characters[at - 1] !== " ";
    const breaks = character === " " && column > WIDTH && isInside;
    const piece = breaks ? " ".repeat(indent) + (characters[at + 1] === " " ? "\\" : "") : character;
    result += breaks ? `\n${piece}` : piece;
    column = breaks ? piece.length : column + 1;
  });
  return `${result}"\n`;
}

export const YAML: readonly Definition[] = [
  define("yamldecode(text: string): any", decode),
  define("yamlencode(value: any?): string", (value: Value) => {
    const isBare = value === null || typeof value === "boolean" || value instanceof BigFloat;
    return write(value, "", 0) + (isBare ? "...\n" : "");
  }),
];
