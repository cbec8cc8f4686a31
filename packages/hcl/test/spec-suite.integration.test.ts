// HCL's own suite. Each case has an input, a spec in the language of `hcldec` that decodes it, and the expected result.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { CORPUS, describeWithCorpus } from "../../../e2e/support/corpus.js";
import {
  attributesOf,
  BigFloat,
  type Block,
  blocksOf,
  type Body,
  evaluate,
  type Expression,
  type Range,
  type Scope,
  type Value,
} from "../src/index.js";
import { expectRoundTrip, parse } from "./support.js";

const SUITE = join(CORPUS, "hcl-spec");
const read = (name: string) => readFileSync(join(SUITE, name), "utf8");
const find = (body: Body, name: string) => attributesOf(body).find((item) => item.name === name)?.value;
const values = (body?: Body) =>
  new Map((body ? attributesOf(body) : []).map(({ name, value }) => [name, evaluate(value)]));

/** Reports what the spec does not ask for. */
function decodeBody(spec: Block, body: Body, scope: Scope, errors: Range[]): Value {
  const used = new Set<unknown>();
  const nested = (of: Block, block: Block) => (
    used.add(block),
    decodeBody(blocksOf(of.body)[0]!, block.body, scope, errors)
  );
  function decode(of: Block): Value {
    const name =
      of.labels[0]?.value ??
      (values({ items: of.body.items.filter((item) => "name" in item && item.name === "block_type") }).get(
        "block_type",
      ) as string);
    if (of.type === "literal") return evaluate(find(of.body, "value")!);
    if (of.type === "object") return new Map(blocksOf(of.body).map((field) => [field.labels[0]!.value, decode(field)]));
    if (of.type === "block") return blocksOf(body, name).map((block) => nested(of, block))[0] ?? null;
    if (of.type === "block_list") return blocksOf(body, name).map((block) => nested(of, block));
    if (of.type === "block_map")
      return new Map(blocksOf(body, name).map((block) => [block.labels[0]!.value, nested(of, block)]));
    expect(of.type).toBe("attr");
    const attribute = attributesOf(body).find((item) => item.name === name);
    used.add(attribute);
    return attribute ? evaluate(attribute.value, scope) : null;
  }
  const result = decode(spec);
  for (const item of body.items)
    if (!used.has(item)) errors.push(item.kind === "block" ? item.typeRange : item.nameRange);
  return result;
}

function hasType(value: Value, type: Expression): boolean {
  if (type.kind === "variable")
    return {
      any: true,
      number: value instanceof BigFloat,
      bool: typeof value === "boolean",
      string: typeof value === "string",
    }[type.name]!;
  if (type.kind !== "call" || !(value instanceof Map)) return false;
  const inner = type.args[0]!;
  if (inner.kind !== "object") return [...value.values()].every((item) => hasType(item, inner));
  return (
    value.size === inner.items.length &&
    inner.items.every((item) => hasType(value.get(evaluate(item.key) as string)!, item.value))
  );
}

function comparable(value: Value): unknown {
  if (value instanceof BigFloat) return { number: value.toString() };
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, comparable(item)]));
  return Array.isArray(value) ? value.map(comparable) : value;
}

describeWithCorpus("HCL's specification suite", ["hcl-spec"], () => {
  const cases = readdirSync(SUITE, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".t"));

  test.each(cases.map((name) => name.slice(0, -2)))("%s", (name) => {
    const [input, spec, expected] = [".hcl", ".hcldec", ".t"].map((suffix) => parse(read(name + suffix)));
    for (const suffix of [".hcldec", ".t"]) expectRoundTrip(read(name + suffix));
    const errors = input!.diagnostics.map(({ range }) => range);
    let result: Value = null;
    if (errors.length === 0) {
      expectRoundTrip(read(`${name}.hcl`));
      const variables = values(blocksOf(spec!.body, "variables")[0]?.body);
      result = decodeBody(blocksOf(spec!.body).at(-1)!, input!.body, { variables }, errors);
    }
    const place = ({ file }: Range, byte: number) => ({ ...file.position(byte), byte });
    const wanted = blocksOf(expected!.body, "diagnostics").flatMap((block) => blocksOf(block.body));
    const numbers = (block: Block) =>
      Object.fromEntries([...values(block.body)].map(([key, value]) => [key, Number(value)]));
    expect(errors.map((range) => [place(range, range.start), place(range, range.end)])).toEqual(
      wanted.map((error) => blocksOf(error.body).map(numbers)),
    );
    const [value, type] = [find(expected!.body, "result"), find(expected!.body, "result_type")];
    if (value) expect(comparable(result)).toEqual(comparable(evaluate(value)));
    if (type) expect(hasType(result, type)).toBe(true);
  });
});
