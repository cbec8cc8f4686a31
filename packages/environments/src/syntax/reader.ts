// Turns YAML nodes into expressions.
import { resolveScalar, resolveTagged } from "@purlin/workspace/yaml";
import { isAlias, isMap, isNode, isScalar, isSeq, type Scalar, type YAMLMap } from "yaml";
import type { Diagnostic, Range, Report } from "../values/diagnostics.js";
import { checkNesting } from "../values/limits.js";
import { Decimal } from "../values/value.js";
import { type Expression, FUNCTION_NAMES, type SecretExpression } from "./expression.js";
import type { Locator } from "./source.js";
import { parseTemplate } from "./template.js";

export interface Entry {
  readonly key: string;
  readonly keyNode: unknown;
  readonly node: unknown;
}

const WITH_PROVIDER = /^fn::(open|rotate)::./;

export class Reader {
  readonly diagnostics: Diagnostic[] = [];
  readonly secrets: SecretExpression[] = [];
  /** The environments that references such as `${environments.shop.dev}` name. */
  readonly referenced = new Set<string>();
  readonly report: Report = (range, summary, detail) => void this.diagnostics.push({ range, summary, detail });

  constructor(readonly locator: Locator) {}

  rangeOf(node: unknown): Range {
    const [from, to] = spanOf(node);
    if (from < to) return this.locator.range(from, to);
    // A value that is left out is placed right after its dash or colon.
    let at = from;
    while (this.locator.source.text[at - 1] === " ") at--;
    return this.locator.range(at, at);
  }

  /** Returns what a scalar means, and undefined for any other node. */
  scalarOf(node: unknown): null | boolean | Decimal | string | undefined {
    if (node === null) return null;
    if (!isScalar(node)) return undefined;
    const text = node.source ?? "";
    const tag = node.tag === "!" ? undefined : node.tag?.replace("tag:yaml.org,2002:", "");
    if (!tag && node.type !== "PLAIN") return text;
    const resolved = tag ? resolveTagged(text, tag) : resolveScalar(text);
    if (!resolved) this.report(this.rangeOf(node), `the value is not what its tag !!${tag} says`);
    if (!resolved || resolved.tag === "timestamp") return text;
    const { value } = resolved;
    if (typeof value !== "number" && typeof value !== "bigint") return value;
    return new Decimal(resolved.tag === "float" ? floatText(Number(value)) : String(value));
  }

  /** Leaves out, and reports, each key that is not a string or is repeated. */
  entriesOf({ items }: YAMLMap): Entry[] {
    const seen = new Set<string>();
    return items.flatMap(({ key: keyNode, value: node }) => {
      const key = this.scalarOf(keyNode);
      if (typeof key === "string" && !seen.has(key)) return (seen.add(key), { key, keyNode, node });
      const problem = typeof key === "string" ? `the key ${JSON.stringify(key)} is repeated` : undefined;
      this.report(
        this.rangeOf(keyNode),
        problem ?? "a key has to be a string",
        problem ? undefined : "Put it in quotes.",
      );
      return [];
    });
  }

  /** `parent` locates a value that is left out, as in `{a}`. */
  expression(node: unknown, depth: number, parent?: unknown): Expression {
    const range = this.rangeOf(node ?? parent);
    checkNesting(depth, range);
    if (isSeq(node)) return { kind: "list", range, items: node.items.map((item) => this.expression(item, depth + 1)) };
    if (isMap(node)) return this.#mapOrCall(node, range, depth);
    if (isAlias(node)) {
      this.report(range, "an environment cannot have YAML aliases", "Refer to the value like ${a.b}.");
      return { kind: "invalid", range };
    }
    const data = this.scalarOf(node) ?? null;
    return typeof data === "string" ? this.#template(node as Scalar, data, range) : { kind: "literal", range, data };
  }

  #template(node: Scalar, text: string, range: Range): Expression {
    const [start, end] = spanOf(node);
    // With quotes or line breaks, an offset in the value is not one in the document.
    const isVerbatim = node.type === "PLAIN" && end - start === text.length;
    const rangeOf = (from: number, to: number): Range =>
      isVerbatim ? this.locator.range(start + from, start + to) : range;
    const expression = parseTemplate(text, range, rangeOf, this.report);
    const { kind } = expression;
    for (const part of kind === "reference" ? [expression.steps] : kind === "template" ? expression.parts : []) {
      const [root, project, name] = typeof part === "string" ? [] : part;
      if (root?.key === "environments" && project && name) this.referenced.add(`${project.key}/${name.key}`);
    }
    return expression;
  }

  #mapOrCall(node: YAMLMap, range: Range, depth: number): Expression {
    const entries = this.entriesOf(node);
    const call = entries.find(({ key }) => /^fn::/i.test(key));
    if (call) {
      const { key: name, keyNode } = call;
      if (entries.length > 1) this.report(range, `${name} has to be the only key of its map`);
      else if (name === "fn::secret") return this.#secret(call.node, range);
      else if (WITH_PROVIDER.test(name) || FUNCTION_NAMES.some((known) => known === name))
        return { kind: "call", range, name, argument: this.expression(call.node, depth + 1, keyNode) };
      else this.report(this.rangeOf(keyNode), `${name} is not a function`, `They are ${FUNCTION_NAMES.join(", ")}.`);
      return { kind: "invalid", range };
    }
    const members = new Map<string, Expression>();
    for (const { key, keyNode, node: member } of entries) {
      if (key.replaceAll("$$", "").includes("${")) this.report(this.rangeOf(keyNode), "a key cannot have a reference");
      else members.set(key.replaceAll("$$", "$"), this.expression(member, depth + 1, keyNode));
    }
    return { kind: "map", range, members };
  }

  /** A secret's text is taken as it is: a `$` in it has no meaning. */
  #secret(argument: unknown, range: Range): Expression {
    const isEncrypted = isMap(argument) && argument.items.length === 1 && argument.has("ciphertext");
    const text = this.scalarOf(isEncrypted ? argument.get("ciphertext", true) : argument);
    const secret = { kind: "secret", range, isEncrypted, span: spanOf(argument) } as const;
    if (typeof text === "string") return (this.secrets[this.secrets.length] = { ...secret, text });
    this.report(argument ? this.rangeOf(argument) : range, "fn::secret takes one string", "Put the text in quotes.");
    return { ...secret, isEncrypted: false, text: "" };
  }
}

/** The parser's range of a block collection also covers the comments after it, so that ends with its last value. */
function spanOf(node: unknown): [from: number, to: number] {
  const [from = 0, to = 0] = (isNode(node) && node.range) || [];
  const last = isMap(node) && !node.flow ? node.items.at(-1)?.value : undefined;
  return [from, last ? spanOf(last)[1] : to];
}

/** Go's shortest form of a float, which has an exponent from a million up. */
function floatText(number: number): string {
  const size = Math.abs(number);
  if (size === 0 || (size >= 1e-4 && size < 1e6)) return String(number);
  return number.toExponential().replace(/(?<=e[-+])\d$/, "0$&");
}
