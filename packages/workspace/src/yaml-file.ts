import {
  type ErrorCode,
  type ExactJson,
  exactNumber,
  type ExactObject,
  isExactObject,
  type JsonObject,
  mapBigInts,
  messageOf,
  type PropertyPath,
  PurlinError,
  roundedJson,
  toGoText,
} from "@purlin/model";
import { type Document, isAlias, isMap, isNode, isScalar, parseDocument, type Scalar, visit } from "yaml";
import type { TimestampFormat } from "./timestamp.js";
import { resolveScalar, resolveTagged } from "./yaml-scalars.js";

export const EXTENSIONS = [".yaml", ".yml", ".json"];
/** Enough for any real use of anchors, and far short of a file that expands without end. */
const MAX_ALIAS_COUNT = 10_000;

/** A parsed project or stack file, whose scalars mean what they do to Pulumi. JSON is read as the YAML that it also is. */
export class YamlFile {
  readonly document: Document.Parsed;
  readonly value: JsonObject;
  /** Like `value`, but large integers are not rounded. */
  readonly exact: ExactObject;

  /** Without a format, a timestamp is the text that is written. */
  constructor(
    readonly path: string,
    readonly text: string,
    readonly timestampFormat?: TimestampFormat,
  ) {
    let exact: ExactJson;
    this.document = parseDocument(text, {
      schema: "failsafe",
      merge: true,
      prettyErrors: false,
      logLevel: "silent",
      stringKeys: true,
      resolveKnownTags: false,
    });
    const [error] = this.document.errors;
    const comment = error && this.isJson ? /^[ \t]*\/[/*]/m.exec(text) : null;
    if (comment) throw this.#errorAt(comment.index, "JSON cannot have comments");
    // Text that is copied from a web page has these, and they look like ordinary spaces.
    const space = error ? /^[ \t]*[\w:.-]+:\u00a0/m.exec(text) : null;
    if (space) throw this.#errorAt(space.index, "the colon is followed by a no-break space, and needs an ordinary one");
    // The parser's messages can quote a line, and that line may be about to become a secret.
    if (error) throw this.#errorAt(error.pos[0], error.message.split("\n")[0] ?? "");
    try {
      visit(this.document, { Scalar: (role, node) => this.#resolve(node, role === "key") });
      exact = (this.document.toJS({ maxAliasCount: MAX_ALIAS_COUNT }) ?? {}) as ExactJson;
      this.value = roundedJson(exact) as JsonObject;
    } catch (cause) {
      if (cause instanceof PurlinError) throw cause;
      throw this.#errorAt(
        0,
        cause instanceof TypeError || cause instanceof RangeError
          ? "it nests too deeply, or contains itself"
          : messageOf(cause),
      );
    }
    if (!isExactObject(exact)) throw this.#errorAt(0, "it has to be a map of keys and values");
    this.exact = exact;
  }

  withText(text: string): YamlFile {
    return new YamlFile(this.path, text, this.timestampFormat);
  }

  /** Returns the map under `config`. Pulumi reads each number of a JSON file as a float, and so rounds large integers. */
  configValues(): ExactObject {
    const config = this.exact.config ?? {};
    if (!isExactObject(config)) throw this.error(["config"], "`config` has to be a map");
    return this.isJson ? (mapBigInts(config, (integer) => exactNumber(Number(integer))) as ExactObject) : config;
  }

  get isJson(): boolean {
    return this.path.endsWith(".json");
  }

  error(path: PropertyPath, problem: string, hint?: string, code?: ErrorCode): PurlinError {
    return this.#errorAt(this.#offsetOf(path), problem, hint, code);
  }

  /** Returns the line of the key at the end of a path. */
  lineOf(path: PropertyPath): number {
    return this.#lineAt(this.#offsetOf(path));
  }

  /** A scalar as it was typed, so that `1.10` stays `1.10` and `007` stays `007`. */
  sourceAt(path: PropertyPath): string | undefined {
    const resolve = (node: unknown): unknown => (isAlias(node) ? node.resolve(this.document) : node);
    const find = (node: unknown, key: string | number): unknown => {
      if (!isMap(node)) return undefined;
      const merged = node.items
        .filter(({ key: name }) => isScalar(name) && name.source === "<<")
        .map(({ value }) => resolve(value));
      return resolve(node.get(key, true)) ?? merged.map((other) => find(other, key)).find(Boolean);
    };
    const node = path.reduce(find, this.document.contents);
    return isScalar(node) && node.value !== null ? node.source : undefined;
  }

  /** Gives a scalar its value. A key is read like a value, and then printed: `010` is "8". */
  #resolve(node: Scalar, isKey: boolean): void {
    const text = node.source ?? "";
    const tag = node.tag === "!" ? undefined : node.tag?.replace("tag:yaml.org,2002:", "");
    if ((!tag && node.type !== "PLAIN") || (isKey && text === "<<")) return;
    const resolved = tag ? resolveTagged(text, tag) : resolveScalar(text);
    if (!resolved) throw this.#errorAt(node.range?.[0] ?? 0, `the value is not what its tag !!${tag} says`);
    const value = resolved.tag === "timestamp" ? (this.timestampFormat?.(resolved.value) ?? text) : resolved.value;
    node.value = isKey ? toGoText(value) : value;
    if (resolved.tag === "str") node.source = resolved.value;
  }

  #offsetOf(path: PropertyPath): number {
    const parent: unknown = this.document.getIn(path.slice(0, -1), true);
    const key = isMap(parent)
      ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === path.at(-1))?.key
      : parent;
    return isNode(key) ? (key.range?.[0] ?? 0) : 0;
  }

  #lineAt(offset: number): number {
    return this.text.slice(0, offset).split("\n").length;
  }

  #errorAt(offset: number, problem: string, hint = "Correct the file.", code: ErrorCode = "FILE_INVALID"): PurlinError {
    return new PurlinError(code, `${this.path}:${this.#lineAt(offset)}: ${problem}`, { hint });
  }
}
