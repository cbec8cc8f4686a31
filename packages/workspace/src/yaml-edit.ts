// Changes one value by splicing the text, so that every other byte of the file stays.
import { isDeepStrictEqual } from "node:util";
import {
  type ExactJson,
  formatPropertyPath,
  getOwn,
  isExactObject,
  isList,
  type PropertyPath,
  PurlinError,
  stringifyExactJson,
  unicodeEscape,
} from "@purlin/model";
import { Document, isMap, isNode, isPair, isScalar, isSeq, type Node, visit, type YAMLMap, type YAMLSeq } from "yaml";
import type { YamlFile } from "./yaml-file.js";
import { resolveScalar } from "./yaml-scalars.js";

/** Pulumi refuses these in a file, or takes them for line breaks, unless they are escaped. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

type Collection = YAMLMap | YAMLSeq;
type Splice = readonly [from: number, to: number, text: string];

/** Returns the file with `value` at `path`. Without a value, it removes what is there. */
export function editYaml(file: YamlFile, path: PropertyPath, value: ExactJson | undefined): YamlFile {
  const expected = withValue(file.exact, path, value, 0);
  if (isDeepStrictEqual(expected, file.exact)) return file;
  const [from, to, text] = findSplice(file, path, expected ?? {});
  const edited = tryParse(file, file.text.slice(0, from) + text + file.text.slice(to));
  if (edited && isDeepStrictEqual(edited.exact, expected)) return edited;
  throw file.error(
    path,
    `${formatPropertyPath(path.slice(1))} is shared with other keys through an anchor, so it cannot be changed alone`,
    "Edit the file by hand.",
  );
}

function tryParse(file: YamlFile, text: string): YamlFile | undefined {
  try {
    return file.withText(text);
  } catch {
    return undefined;
  }
}

function withValue(
  current: ExactJson | undefined,
  path: PropertyPath,
  value: ExactJson | undefined,
  depth: number,
): ExactJson | undefined {
  const step = path[depth];
  if (step === undefined) return value;
  if (value === undefined && (current === undefined || current === null)) return current;
  const container = current ?? (typeof step === "number" ? [] : {});
  if (typeof step === "number" && isList(container) && (step <= container.length || value === undefined)) {
    const item = withValue(container[step], path, value, depth + 1);
    return item === undefined ? container.toSpliced(step, 1) : container.toSpliced(step, 1, item);
  }
  if (typeof step === "string" && isExactObject(container)) {
    const item = withValue(getOwn(container, step), path, value, depth + 1);
    const entries = Object.entries(container).filter(([key]) => key !== step);
    return Object.fromEntries(item === undefined ? entries : [...entries, [step, item]]);
  }
  const problem =
    isList(container) && typeof step === "number"
      ? `has only ${container.length} items`
      : `is not a ${typeof step === "number" ? "list" : "map"}`;
  throw new PurlinError("CONFIG_PATH_INVALID", `${formatPropertyPath(path.slice(1, depth))} ${problem}`, {
    hint: "Correct the path, or remove that value first.",
  });
}

/** Goes down as far as the text has a node for each step, and rewrites the one item there. */
function findSplice(file: YamlFile, path: PropertyPath, expected: ExactJson): Splice {
  const { text, document } = file;
  let node: unknown = document.contents;
  if (!isMap(node)) {
    const whole = file.isJson ? `${indentedJson(expected)}\n` : block(expected, 0);
    return [text.length, text.length, (text === "" || text.endsWith("\n") ? "" : "\n") + whole];
  }
  let wanted: ExactJson | undefined = expected;
  for (let depth = 0; ; depth++) {
    const collection: Collection = node;
    const step = path[depth] ?? "";
    const hasShrunk: boolean = isList(wanted) && wanted.length < collection.items.length;
    wanted = hasShrunk ? undefined : memberOf(wanted, step);
    const index = isMap(collection)
      ? collection.items.findIndex(({ key }) => isScalar(key) && key.value === step)
      : Number(step);
    const item = collection.items[index];
    node = isPair(item) ? item.value : item;
    const isEmptied = typeof wanted === "object" && Object.keys(wanted ?? {}).length === 0;
    if (depth + 1 < path.length && (isMap(node) || isSeq(node)) && !isEmptied) continue;
    return (collection.flow ? spliceFlow : spliceBlock)(text, collection, index, step, wanted);
  }
}

function memberOf(value: ExactJson | undefined, step: string | number): ExactJson | undefined {
  if (isList(value)) return value[Number(step)];
  return isExactObject(value) ? getOwn(value, String(step)) : undefined;
}

function spliceBlock(
  text: string,
  collection: Collection,
  index: number,
  step: string | number,
  value: ExactJson | undefined,
): Splice {
  const item = collection.items[index];
  const indent = columnOf(text, startOf(text, collection, collection.items[0]));
  const lines =
    value === undefined ? "" : block(isMap(collection) ? Object.fromEntries([[step, value]]) : [value], indent);
  if (item === undefined) {
    const end = endOfLine(text, endOf(collection.items.at(-1)));
    return [end, end, (text[end - 1] === "\n" ? "" : "\n") + lines];
  }
  const old = isPair(item) ? item.value : item;
  const inline = value !== undefined && typeof value !== "object" && block(value, 0).slice(0, -1);
  if (
    inline &&
    !inline.includes("\n") &&
    isScalar(old) &&
    old.range &&
    old.range[1] > old.range[0] &&
    !old.type?.startsWith("BLOCK")
  ) {
    return [old.range[0], old.range[1], inline];
  }
  const start = startOf(text, collection, item);
  const end = endOfLine(text, endOf(item));
  if (lines) return [start, end, lines.slice(indent)];
  // The first key of a map in a list shares its line with the dash.
  const ownsLine = text.slice(start - indent, start).trim() === "";
  return ownsLine ? [start - indent, end, ""] : [start, startOf(text, collection, collection.items[index + 1]), ""];
}

function spliceFlow(
  text: string,
  collection: Collection,
  index: number,
  step: string | number,
  value: ExactJson | undefined,
): Splice {
  const { items } = collection;
  const item = items[index];
  const json = `${isMap(collection) ? `${flow(step)}: ` : ""}${flow(value ?? null)}`;
  if (item === undefined) {
    const at = items.length > 0 ? endOf(items.at(-1)) : (collection.range?.[0] ?? 0) + 1;
    return [at, at, (items.length > 0 ? ", " : "") + json];
  }
  const start = startOf(text, collection, item);
  if (value !== undefined) return [start, endOf(item), json];
  if (index > 0) return [endOf(items[index - 1]), endOf(item), ""];
  return [start, items.length > 1 ? startOf(text, collection, items[1]) : endOf(item), ""];
}

/** Prints a value in block style. Text that Pulumi or YAML 1.1 reads as something else, like `yes` or `2020_1`, gets quotes. */
function block(value: ExactJson, indent: number): string {
  const document = new Document(value, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      const { value: text } = node;
      if (typeof text !== "string") return;
      if (text.includes("\n") || text.search(UNPRINTABLE) >= 0 || resolveScalar(text).tag !== "str")
        node.type = "QUOTE_DOUBLE";
    },
  });
  const text = document.toString({ lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true });
  return text.replace(UNPRINTABLE, unicodeEscape).replace(/^(?=.)/gm, " ".repeat(indent));
}

function flow(value: ExactJson): string {
  return stringifyExactJson(value).replace(UNPRINTABLE, unicodeEscape);
}

function indentedJson(value: ExactJson, indent = ""): string {
  if (!isExactObject(value) || Object.keys(value).length === 0) return flow(value);
  const inner = `${indent}  `;
  const members = Object.entries(value).map(([key, member]) => `${inner}${flow(key)}: ${indentedJson(member, inner)}`);
  return `{\n${members.join(",\n")}\n${indent}}`;
}

function startOf(text: string, collection: Collection, item: unknown): number {
  const start = ((isPair(item) ? item.key : item) as Node | undefined)?.range?.[0] ?? 0;
  if (isMap(collection) || collection.flow) return start;
  const column = columnOf(text, collection.range?.[0] ?? 0);
  let dash = start - 1;
  while (dash > 0 && !(text[dash] === "-" && columnOf(text, dash) === column)) dash--;
  return dash;
}

/** Returns where an item's value ends. The parser's range of a collection also covers the comments after it. */
function endOf(item: unknown): number {
  if (isPair(item)) return Math.max(endOf(item.key), endOf(item.value));
  if ((isMap(item) || isSeq(item)) && !item.flow) return endOf(item.items.at(-1));
  return isNode(item) ? (item.range?.[1] ?? 0) : 0;
}

function endOfLine(text: string, offset: number): number {
  const lineEnd = text.indexOf("\n", offset - 1);
  return lineEnd < 0 ? text.length : lineEnd + 1;
}

function columnOf(text: string, offset: number): number {
  return offset - text.lastIndexOf("\n", offset - 1) - 1;
}
