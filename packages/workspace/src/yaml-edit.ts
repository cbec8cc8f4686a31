// Changes one value by splicing the text, so that every other byte of the file stays.
import { isDeepStrictEqual } from "node:util";
import {
  formatPropertyPath,
  getOwn,
  isJsonObject,
  isList,
  type Json,
  getAtPath,
  type PropertyPath,
  PurlinError,
} from "@purlin/model";
import { isMap, isNode, isPair, isScalar, isSeq, type Node, stringify, type YAMLMap, type YAMLSeq } from "yaml";
import { YamlFile } from "./yaml-file.js";

type Collection = YAMLMap | YAMLSeq;
type Splice = readonly [from: number, to: number, text: string];

/** Returns the file with `value` at `path`. Without a value, it removes what is there. */
export function editYaml(file: YamlFile, path: PropertyPath, value: Json | undefined): YamlFile {
  const expected = withValue(file.value, path, value, 0);
  if (isDeepStrictEqual(expected, file.value)) return file;
  const [from, to, text] = findSplice(file, path, expected ?? {});
  const edited = tryParse(file.path, file.text.slice(0, from) + text + file.text.slice(to));
  if (edited && isDeepStrictEqual(edited.value, expected)) return edited;
  throw file.error(
    path,
    `${formatPropertyPath(path.slice(1))} is shared with other keys through an anchor, so it cannot be changed alone`,
    "Edit the file by hand.",
  );
}

function tryParse(path: string, text: string): YamlFile | undefined {
  try {
    return new YamlFile(path, text);
  } catch {
    return undefined;
  }
}

function withValue(
  current: Json | undefined,
  path: PropertyPath,
  value: Json | undefined,
  depth: number,
): Json | undefined {
  const step = path[depth];
  if (step === undefined) return value;
  if (value === undefined && (current === undefined || current === null)) return current;
  const container = current ?? (typeof step === "number" ? [] : {});
  if (typeof step === "number" && isList(container) && (step <= container.length || value === undefined)) {
    const item = withValue(container[step], path, value, depth + 1);
    return item === undefined ? container.toSpliced(step, 1) : container.toSpliced(step, 1, item);
  }
  if (typeof step === "string" && isJsonObject(container)) {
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
function findSplice(file: YamlFile, path: PropertyPath, expected: Json): Splice {
  const { text, document } = file;
  let node: unknown = document.contents;
  if (!isMap(node)) {
    const whole = file.path.endsWith(".json") ? `${JSON.stringify(expected, null, 2)}\n` : block(expected, 0);
    return [text.length, text.length, (text === "" || text.endsWith("\n") ? "" : "\n") + whole];
  }
  let wanted: Json | undefined = expected;
  for (let depth = 0; ; depth++) {
    const collection: Collection = node;
    const step = path[depth] ?? "";
    const hasShrunk: boolean = isList(wanted) && wanted.length < collection.items.length;
    wanted = hasShrunk ? undefined : (getAtPath(wanted ?? null, [step]) as Json | undefined);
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

function spliceBlock(
  text: string,
  collection: Collection,
  index: number,
  step: string | number,
  value: Json | undefined,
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
  value: Json | undefined,
): Splice {
  const { items } = collection;
  const item = items[index];
  const json = `${isMap(collection) ? `${JSON.stringify(step)}: ` : ""}${JSON.stringify(value)}`;
  if (item === undefined) {
    const at = items.length > 0 ? endOf(items.at(-1)) : (collection.range?.[0] ?? 0) + 1;
    return [at, at, (items.length > 0 ? ", " : "") + json];
  }
  const start = startOf(text, collection, item);
  if (value !== undefined) return [start, endOf(item), json];
  if (index > 0) return [endOf(items[index - 1]), endOf(item), ""];
  return [start, items.length > 1 ? startOf(text, collection, items[1]) : endOf(item), ""];
}

/** Prints a value in block style. Pulumi reads YAML 1.1, so `yes` and `2020_1` get quotes. */
function block(value: Json, indent: number): string {
  const text = stringify(value, {
    compat: "yaml-1.1",
    lineWidth: 0,
    blockQuote: false,
    aliasDuplicateObjects: false,
    doubleQuotedAsJSON: true,
    ...(hasLineBreak(value) && { defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN" }),
  });
  return text.replace(/^(?=.)/gm, " ".repeat(indent));
}

function hasLineBreak(value: Json): boolean {
  return JSON.stringify(value).includes("\\n");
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
