import {
  type ErrorCode,
  isJsonObject,
  type JsonObject,
  messageOf,
  type PropertyPath,
  PurlinError,
} from "@purlin/model";
import { type Document, isAlias, isMap, isNode, isScalar, parseDocument, type Tags } from "yaml";

export const EXTENSIONS = [".yaml", ".yml", ".json"];
/** Enough for any real use of anchors, and far short of a file that expands without end. */
const MAX_ALIAS_COUNT = 10_000;

/** These would give objects that JSON has no form for. Without them, a value is the text, list or map that is written. */
const FOREIGN_TAGS = /:(binary|omap|pairs|set|timestamp)$/;

function onlyJsonTags(tags: Tags): Tags {
  return [
    ...tags.filter((tag) => typeof tag === "string" || !FOREIGN_TAGS.test(tag.tag)),
    { tag: "tag:yaml.org,2002:binary", resolve: (text: string) => Buffer.from(text, "base64").toString() },
  ];
}

/** A parsed project or stack file. JSON is read as the YAML that it also is. */
export class YamlFile {
  readonly document: Document.Parsed;
  readonly value: JsonObject;

  constructor(
    readonly path: string,
    readonly text: string,
  ) {
    let value: unknown;
    this.document = parseDocument(text, {
      merge: true,
      prettyErrors: false,
      logLevel: "silent",
      stringKeys: true,
      resolveKnownTags: false,
      customTags: onlyJsonTags,
    });
    const [error] = this.document.errors;
    const comment = error && path.endsWith(".json") ? /^[ \t]*\/[/*]/m.exec(text) : null;
    if (comment) throw this.#errorAt(comment.index, "JSON cannot have comments");
    // Text that is copied from a web page has these, and they look like ordinary spaces.
    const space = error ? /^[ \t]*[\w:.-]+:\u00a0/m.exec(text) : null;
    if (space) throw this.#errorAt(space.index, "the colon is followed by a no-break space, and needs an ordinary one");
    // The parser's messages can quote a line, and that line may be about to become a secret.
    if (error) throw this.#errorAt(error.pos[0], error.message.split("\n")[0] ?? "");
    try {
      value = this.document.toJS({ maxAliasCount: MAX_ALIAS_COUNT }) ?? {};
      JSON.stringify(value);
    } catch (cause) {
      throw this.#errorAt(
        0,
        cause instanceof TypeError || cause instanceof RangeError
          ? "it nests too deeply, or contains itself"
          : messageOf(cause),
      );
    }
    if (!isJsonObject(value)) throw this.#errorAt(0, "it has to be a map of keys and values");
    this.value = value;
  }

  error(path: PropertyPath, problem: string, hint?: string, code?: ErrorCode): PurlinError {
    const parent: unknown = this.document.getIn(path.slice(0, -1), true);
    const key = isMap(parent)
      ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === path.at(-1))?.key
      : parent;
    return this.#errorAt(isNode(key) ? (key.range?.[0] ?? 0) : 0, problem, hint, code);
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
    if (!isScalar(node) || node.value === null) return undefined;
    return typeof node.value === "string" ? node.value : node.source;
  }

  #errorAt(offset: number, problem: string, hint = "Correct the file.", code: ErrorCode = "FILE_INVALID"): PurlinError {
    return new PurlinError(code, `${this.path}:${this.text.slice(0, offset).split("\n").length}: ${problem}`, { hint });
  }
}
