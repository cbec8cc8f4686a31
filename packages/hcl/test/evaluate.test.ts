import { expect, test } from "@jest/globals";
import {
  attributesOf,
  BigFloat,
  blocksOf,
  build,
  evaluate,
  EvaluationError,
  parseExpression,
  parseJson,
  parseTemplate,
  printBody,
  printExpression,
  type Scope,
  SourceFile,
  type Value,
} from "../src/index.js";
import { parse } from "./support.js";

const scope: Scope = {
  variables: new Map<string, Value>([
    ["tags", new Map([["team", "red"]])],
    ["secret", "hunter2"],
  ]),
  functions: new Map([["join", (...args: Value[]) => args.join("+")]]),
};
const run = (text: string) => evaluate(parseExpression(new SourceFile("e", text)).expression, scope);

test.each([
  ['join(1, ["a", "b"]...)', "1+a+b"],
  ["tags.team", "red"],
  ["0.1 + 0.2", "0.3"],
  ['-7.5 % "2"', "-1.5"],
  ["1e-9 * 1e30", "1000000000000000000000"],
  ["[1, {a = 2}] == [1.0, {a = 2}]", "true"],
  ['1 != "1" && 2 >= 2 && !(2 < 1)', "true"],
  ["true || nothing", "true"],
])("%s is %s", (text, printed) => {
  expect(String(run(text))).toBe(printed);
});

test.each([
  ["tag", 'there is no variable "tag"', 'Did you mean "tags"?'],
  ["tags.teem", 'there is no attribute "teem"', 'Did you mean "team"?'],
  ["tags[secret]", "the collection has no such element", undefined],
  ["secret.a", "only a collection has elements", undefined],
  ["secret + 1", "this has to be a number", undefined],
  ["secret ? 1 : 2", "this has to be true or false", undefined],
  ['"a${tags}"', "this has to be a string", undefined],
  ["1 / 0", "this divides by zero", undefined],
  ["[for a in secret : a]", "this has to be a collection", undefined],
  ["{for a in [1, 1] : a => a}", "two elements have the same key", 'Group them with "..." after the value.'],
])("%s fails with a diagnostic", (text, message, hint) => {
  expect(() => run(text)).toThrow(EvaluationError);
  expect(() => run(text)).toThrow(expect.objectContaining({ diagnostic: expect.objectContaining({ message, hint }) }));
});

test("a number has 512 bits", () => {
  expect(BigFloat.of(2n ** 511n + 1n).toString()).toBe(String(2n ** 511n + 1n));
  expect(BigFloat.of(2n ** 512n + 1n).toString()).toBe(String(2n ** 512n));
});

test("a template file needs no quotes, and has no escapes", () => {
  const { expression } = parseTemplate(new SourceFile("t", '"\\n" %{ for k, v in tags ~}\n${k}=${v}%{ endfor }\n'));
  expect(evaluate(expression, scope)).toBe('"\\n" team=red\n');
});

test("JSON keeps its digits and its duplicate keys, and its strings are no templates", () => {
  const { expression } = parseJson(new SourceFile("j", '{"a": [-12345678901234567890.50, true, null], "a": "${b}"}'));
  expect(printExpression(expression)).toBe('{\n  a = [-12345678901234567890.50, true, null]\n  a = "$${b}"\n}');
});

test.each(["", "[1,]", "[1 2]", "{a: 1}", '{"a" 1}', "01", "-true", '"a', '"\\x"', "1 // c"])(
  "%j is refused as JSON",
  (text) => {
    expect(parseJson(new SourceFile("j", text)).diagnostics[0]?.message).toMatch(/^this is not valid JSON/);
  },
);

test("a tree that is built prints with the parentheses and the quotes that it needs", () => {
  const a = build.variable("a");
  const product = build.binary(build.binary(a, "+", build.literal(-1)), "*", build.member(a, "b c"));
  const value = build.conditional(build.call("f", product), build.template(["x", a]), build.literal({ for: [null] }));
  const printed = printBody({ items: [build.block("b", ["l"], [build.attribute("v", value)])] });
  expect(printed).toBe('b "l" {\n  v = f((a + -1) * a["b c"]) ? "x${a}" : {\n    "for" = [null]\n  }\n}\n');
  expect(attributesOf(blocksOf(parse(printed).body, "b")[0].body)).toMatchObject([{ name: "v" }]);
});
