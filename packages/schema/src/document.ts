import { isJsonObject, PurlinError } from "@purlin/model";
import type { PackageSpec } from "./spec.js";

export interface SchemaDocument {
  /** The file's path or another description, for messages. */
  readonly location: string;
  /** The parsed schema. Its shape is unverified until `checkPackage` has run. */
  readonly spec: PackageSpec;
  /** Returns `spec` as JSON text. */
  json(): string;
  /** Returns the line of each JSON pointer, or of its nearest ancestor that exists. */
  linesOf(pointers: readonly string[]): Promise<number[]>;
}

/** Real schemas nest about ten levels deep. */
const MAX_DEPTH = 100;

export async function parseSchema(source: string, location: string): Promise<SchemaDocument> {
  const text = source.replace(/^\uFEFF/, "");
  const invalid = (offset: number, problem: string): PurlinError =>
    new PurlinError("SCHEMA_INVALID", `${location}:${lineAt(text, offset)}: ${problem}`);
  const isJson = !/\.ya?ml$/i.test(location) && /^\s*(\{|\/[/*])/.test(text);
  const { value, offsetsOf, isVerbatim } = await (isJson ? parseJson : parseYaml)(text, invalid);
  if (!isJsonObject(value)) throw invalid(0, "a schema has to be a map with a `name`");
  let hadNulls = false;
  const dropNulls = (node: object, depth: number): void => {
    if (depth > MAX_DEPTH) throw invalid(0, `it nests more than ${MAX_DEPTH} levels deep, or contains itself`);
    for (const [key, child] of Object.entries(node) as [string, unknown][]) {
      // Providers in Go write unset fields as null.
      if (child === null && !Array.isArray(node)) hadNulls = Reflect.deleteProperty(node, key);
      else if (typeof child === "object" && child !== null) dropNulls(child, depth + 1);
    }
  };
  dropNulls(value, 0);
  return {
    location,
    spec: value as unknown as PackageSpec,
    json: () => (isVerbatim && !hadNulls ? text : JSON.stringify(value)),
    async linesOf(pointers) {
      const paths = pointers.map((pointer) =>
        pointer
          .split("/")
          .slice(1)
          .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~")),
      );
      return linesAt(text, await offsetsOf(paths));
    },
  };
}

interface Parsed {
  readonly value: unknown;
  readonly isVerbatim: boolean;
  readonly offsetsOf: (paths: readonly (readonly string[])[]) => Promise<number[]>;
}

type Invalid = (offset: number, problem: string) => PurlinError;

/** Parses with `JSON.parse`. The slower jsonc-parser is loaded only for comments, syntax errors and line numbers. */
async function parseJson(text: string, invalid: Invalid): Promise<Parsed> {
  const offsetsOf: Parsed["offsetsOf"] = async (paths) => {
    const offsets = new Map(
      paths.flatMap((path) =>
        path.map((_, depth) => [JSON.stringify(path.slice(0, depth + 1)), 0] as [string, number]),
      ),
    );
    const note = (path: readonly (string | number)[], offset: number): void => {
      const key = JSON.stringify(path.map(String));
      if (offsets.get(key) === 0) offsets.set(key, offset);
    };
    (await import("jsonc-parser")).visit(text, {
      onObjectProperty: (name, offset, _length, _line, _column, path) => note([...path(), name], offset),
      onObjectBegin: (offset, _length, _line, _column, path) => note(path(), offset),
      onLiteralValue: (_value, offset, _length, _line, _column, path) => note(path(), offset),
    });
    return paths.map((path) =>
      Math.max(0, ...path.map((_, depth) => offsets.get(JSON.stringify(path.slice(0, depth + 1))) ?? 0)),
    );
  };
  try {
    return { value: JSON.parse(text), isVerbatim: true, offsetsOf };
  } catch {
    const { parse, printParseErrorCode } = await import("jsonc-parser");
    const errors: { error: number; offset: number; length: number }[] = [];
    let value: unknown;
    try {
      value = parse(text, errors, { allowTrailingComma: true });
    } catch {
      throw invalid(0, `it nests more than ${MAX_DEPTH} levels deep`);
    }
    if (errors[0])
      throw invalid(
        errors[0].offset,
        `this is not valid JSON: ${printParseErrorCode(errors[0].error)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase()}`,
      );
    return { value, isVerbatim: false, offsetsOf };
  }
}

async function parseYaml(text: string, invalid: Invalid): Promise<Parsed> {
  const { isMap, isNode, isScalar, parseDocument } = await import("yaml");
  const document = parseDocument(text, {
    merge: true,
    prettyErrors: false,
    logLevel: "silent",
    stringKeys: true,
    resolveKnownTags: false,
  });
  if (document.errors[0]) throw invalid(document.errors[0].pos[0], document.errors[0].message.split("\n")[0] ?? "");
  function offsetOf(path: readonly string[]): number {
    if (path.length === 0) return 0;
    const parent: unknown = path.length > 1 ? document.getIn(path.slice(0, -1), true) : document.contents;
    const node: unknown = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
      : document.getIn(path, true);
    return isNode(node) ? (node.range?.[0] ?? 0) : offsetOf(path.slice(0, -1));
  }
  try {
    return {
      value: document.toJS({ maxAliasCount: 10_000 }),
      isVerbatim: false,
      offsetsOf: (paths) => Promise.resolve(paths.map(offsetOf)),
    };
  } catch (error) {
    throw invalid(0, (error as Error).message);
  }
}

function lineAt(text: string, offset: number): number {
  return linesAt(text, [offset])[0] ?? 1;
}

/** Converts offsets to line numbers, in one pass over the text. */
function linesAt(text: string, offsets: readonly number[]): number[] {
  const lines = new Map<number, number>();
  let line = 1;
  let nextBreak = text.indexOf("\n");
  for (const offset of offsets.toSorted((a, b) => a - b)) {
    for (; nextBreak >= 0 && nextBreak < offset; line++) nextBreak = text.indexOf("\n", nextBreak + 1);
    lines.set(offset, line);
  }
  return offsets.map((offset) => lines.get(offset) ?? 1);
}
