import { isMap, isNode, isSeq, parseDocument as parseYaml } from "yaml";
import type { Diagnostic, Range } from "../values/diagnostics.js";
import { LimitExceeded, MAX_DOCUMENT_LENGTH } from "../values/limits.js";
import type { Expression, MapExpression, SecretExpression } from "./expression.js";
import { Reader } from "./reader.js";
import { Locator, type Source } from "./source.js";

export interface Import {
  readonly name: string;
  readonly range: Range;
  readonly merges: boolean;
}

export interface Document {
  readonly imports: readonly Import[];
  readonly values: MapExpression;
  /** In the order of the text. */
  readonly secrets: readonly SecretExpression[];
  /** The environments that its values refer to without importing them. */
  readonly referenced: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
}

const RESERVED = ["imports", "context", "environments"];

/** Reads as much of a document as it can, and lists all that is wrong with it. */
export function parseDocument(source: Source): Document {
  const reader = new Reader(new Locator(source));
  const imports: Import[] = [];
  const members = new Map<string, Expression>();
  let range: Range | undefined;
  try {
    const sections = sectionsOf(rootOf(source, reader), source, reader);
    imports.push(...readImports(sections.get("imports"), reader));
    if (sections.has("values")) range = reader.rangeOf(sections.get("values"));
    for (const [key, expression] of readValues(sections.get("values"), reader)) members.set(key, expression);
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    reader.report(error.range, error.message);
  }
  const { secrets, referenced, diagnostics } = reader;
  const values = { kind: "map", range: range ?? reader.rangeOf(null), members } as const;
  return { imports, values, secrets, referenced: [...referenced], diagnostics };
}

/** Returns the document in a stack file by itself, with each of its parts at the line and column where it was. */
export function extractDocument(source: Source): string {
  const root = rootOf(source, new Reader(new Locator(source)));
  const [from = 0, to = 0] = (isNode(root) && root.range) || [];
  const blank = source.text.slice(0, from).replace(/[^\n]/g, " ");
  return (isSeq(root) ? blank.replace(/^ {0,8}/, "imports:") : blank) + source.text.slice(from, to);
}

function rootOf({ text, rootKey }: Source, reader: Reader): unknown {
  const { locator } = reader;
  if (rootKey === undefined && text.length > MAX_DOCUMENT_LENGTH)
    throw new LimitExceeded(locator.range(0, 0), `the document is larger than ${MAX_DOCUMENT_LENGTH / 1024 ** 2} MiB`);
  const yaml = parseYaml(text, {
    schema: "failsafe",
    lineCounter: locator.lines,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "silent",
    resolveKnownTags: false,
  });
  const [error] = yaml.errors;
  if (!error) return rootKey === undefined ? yaml.contents : yaml.get(rootKey, true);
  // The rest of the parser's message may quote a secret.
  reader.report(locator.range(error.pos[0], error.pos[1]), error.message.split(/: |[\\\n]/)[0]?.trim() ?? "");
  return null;
}

/** An unknown key is an error, since what is under it would be left out of a deployment. */
function sectionsOf(root: unknown, { rootKey, hostKeys = [] }: Source, reader: Reader): Map<string, unknown> {
  if (rootKey !== undefined && isSeq(root)) return new Map([["imports", root]]);
  const sections = new Map<string, unknown>();
  if (!isMap(root)) {
    const expected = rootKey === undefined ? "an environment is" : `\`${rootKey}\` is a list of names, or`;
    if (!isEmpty(root, reader))
      reader.report(reader.rangeOf(root), `${expected} a map with \`imports\` and \`values\``);
    return sections;
  }
  for (const { key, keyNode, node } of reader.entriesOf(root)) {
    const name = key.toLowerCase();
    if (sections.has(name)) reader.report(reader.rangeOf(keyNode), `\`${name}\` is repeated`);
    else if (["description", "imports", "values", ...hostKeys].includes(name)) sections.set(name, node);
    else reader.report(reader.rangeOf(keyNode), `\`${key}\` is not one of description, imports and values`);
  }
  return sections;
}

function isEmpty(node: unknown, reader: Reader): boolean {
  return node === undefined || reader.scalarOf(node) === null;
}

function readImports(node: unknown, reader: Reader): Import[] {
  if (isEmpty(node, reader)) return [];
  if (!isSeq(node)) return (reader.report(reader.rangeOf(node), "`imports` has to be a list"), []);
  return node.items.flatMap((item) => {
    const name = reader.scalarOf(item);
    if (typeof name === "string") return { name, range: reader.rangeOf(item), merges: true };
    const [entry, other] = isMap(item) ? reader.entriesOf(item) : [];
    const settings = entry && !other && isMap(entry.node) ? reader.entriesOf(entry.node) : undefined;
    const merges = settings?.[0] ? reader.scalarOf(settings[0].node) : true;
    if (entry && settings?.every(({ key }) => key.toLowerCase() === "merge") && typeof merges === "boolean")
      return { name: entry.key, range: reader.rangeOf(entry.keyNode), merges };
    reader.report(reader.rangeOf(item), "an import is a name, or `NAME: {merge: false}`");
    return [];
  });
}

function readValues(node: unknown, reader: Reader): [string, Expression][] {
  if (isEmpty(node, reader)) return [];
  if (!isMap(node)) return (reader.report(reader.rangeOf(node), "`values` has to be a map"), []);
  return reader.entriesOf(node).flatMap(({ key, keyNode, node: value }): [string, Expression][] => {
    if (!RESERVED.includes(key) && !key.startsWith("fn::")) return [[key, reader.expression(value, 1, keyNode)]];
    reader.report(reader.rangeOf(keyNode), `\`${key}\` cannot be a key directly under \`values\``);
    return [];
  });
}
