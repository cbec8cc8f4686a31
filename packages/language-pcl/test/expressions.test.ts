import { Archive, Asset, ByteString, Secret } from "@purlin/model";
import { run, runOk } from "./fake-monitor.js";

const CONFIG = { "p:n": "7", "p:any": '{"list": ["b", "a"], "word": "hunter2", "none": null}' };
const program = (value: string) => ({
  "main.pp": `config "n" "int" {}\nconfig "any" "any" {}\noutput "it" { value = ${value} }`,
  "abc.txt": "abc",
});

test.each<[string, unknown]>([
  ["[n + 1, n - 9, n * 2, n / 2, -n % 4]", [8, -2, 14, 3.5, -3]],
  ["[n < 7, n <= 7, n > 7, n >= 7, !(n == 7)]", [false, true, false, true, false]],
  ['[any.list == ["b", "a"], { a = [n] } != { a = [7] }]', [true, false]],
  ["[n > 9 && any.missing, n > 1 || any.missing]", [false, true]],
  ['n > 1 ? "yes" : any.missing', "yes"],
  ['"${n} ${n > 1} %{for x in any.list}<${x}>%{endfor}"', "7 true <b><a>"],
  ['[for key, value in { b = 1, a = 2 } : "${key}${value}"]', ["a2", "b1"]],
  ["{ for x in [1, 2, 3, 4] : x % 2 => x... if x > 1 }", { 0: [2, 4], 1: [3] }],
  ["[{ a = n }, { a = 2 }][*].a", [7, 2]],
  ["element(any.list, 3)", "a"],
  [
    "entries({ b = 1, a = 2 })",
    [
      { key: "a", value: 2 },
      { key: "b", value: 1 },
    ],
  ],
  ['[length(any.list), length("e\\u0301👍🏽")]', [2, 2]],
  ['[lookup(any, "word", "x"), lookup(any, "constructor", "x")]', ["hunter2", "x"]],
  ["[range(2), range(5, n), range(n, 0)]", [[0, 1], [5, 6], []]],
  ["[singleOrNone([n]), singleOrNone([])]", [7, null]],
  ["[min(n, 2.5), max([1, n]...)]", [2.5, 7]],
  ["[concat(any.list, [1]), merge({ a = 1 }, null, { a = 2, b = 3 })]", [["b", "a", 1], { a: 2, b: 3 }]],
  ['[join("-", split(",", "a,b")), split("", "ab")]', ["a-b", ["a", "b"]]],
  ['toJSON({ b = [n, null], a = "\\"" })', '{"b":[7,null],"a":"\\""}'],
  ['fromJSON("{\\"a\\": [1]}").a', [1]],
  ['[toBase64("é"), fromBase64("w6k="), toBase64(fromBase64("/w=="))]', ["w6k=", "é", "/w=="]],
  ['fromBase64("/w==")', new ByteString("/w==")],
  ['sha1("abc")', "a9993e364706816aba3e25717850c26c9cd0d89d"],
  ['[readFile("abc.txt"), filebase64("abc.txt")]', ["abc", "YWJj"]],
  ['filebase64sha256("abc.txt")', "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0="],
  ['assetArchive({ a = stringAsset("a") })', new Archive({ assets: { a: new Asset({ text: "a" }) } })],
  ["[stack(), project()]", ["dev", "p"]],
  ["[try(any.missing, any.list[2], n), can(any.none), can(any.none.a)]", [7, true, false]],
  ['["${secret(n)}!", unsecret(secret(n))]', [new Secret("7!"), 7]],
  ["recover(secret(any).missing, error)", "the map has no such key"],
])("%s", async (source, value) => {
  expect((await runOk(program(source), { config: CONFIG })).outputs.it).toEqual(value);
});

test.each([
  ["any.word + 1", "this is not a number"],
  ["!any.word", "this is neither true nor false"],
  ['"a${any.list}"', "this is not a string"],
  ["any.list[n]", "the list has no such item"],
  ["any[any.word]", "the map has no such key"],
  ["1 / (n - 7)", "this divides by zero, or is too large"],
  ["{ for x in any.list : any.word => x }", "two elements have the same key"],
  ["singleOrNone(any.list)", "the list has more than one item"],
  ["range(n * 1000000)", "a range has at most 1000000 numbers"],
  ["fromJSON(any.word)", "this is not JSON"],
  ['fromBase64("${any.word}!")', "this is not base64"],
  ["readFile(any.word)", "this file cannot be read (ENOENT)"],
  ["secret(any).word * 2", "this is not a number"],
  ['notImplemented("later")', "later"],
])("%s fails with its position, and without the value", async (source, message) => {
  const { error } = await run(program(source), { config: CONFIG });
  expect(error.split("\n")[0]?.replace(/^main\.pp:3:\d+: /, "")).toBe(`error: ${message}`);
  expect(error).not.toContain("hunter2");
});

const reading = (declaration: string) => `config "a" ${declaration}\noutput "it" { value = [a] }`;

test.each<[string, string | undefined, unknown]>([
  ['"string" {}', "007", "007"],
  ['"number" {}', "1.5", 1.5],
  ['"bool" {}', "false", false],
  ['"list(string)" {}', "[1]", ["1"]],
  ['"object({n = int, o = optional(bool)})" {}', '{"n": "1"}', { n: 1 }],
  ['"any" {}', "not JSON", "not JSON"],
  ['"int" { default = 3 }', undefined, 3],
  ['"int" { nullable = true }', undefined, null],
  ['"int" { secret = true }', "1", new Secret(1)],
])("config %s reads %j", async (declaration, text, value) => {
  const config = text === undefined ? {} : { "p:a": text };
  expect((await runOk(reading(declaration), { config })).outputs.it).toEqual([value]);
});

test.each([
  ['"int" {}', "1.5"],
  ['"bool" {}', "yes"],
  ['"list(int)" {}', "{}"],
  ['"map(int)" {}', '{"a": []}'],
  ['"object({n = int})" {}', "{}"],
])("config %s refuses %j", async (declaration, text) => {
  expect((await run(reading(declaration), { config: { "p:a": text } })).error).toContain("p:a does not have the type");
});

test("config that is stored as a secret is one, and a missing value names the command that sets it", async () => {
  const stored = { config: { "p:a": "x" }, configSecretKeys: ["p:a"] };
  expect((await runOk(reading('"string" {}'), stored)).outputs.it).toEqual([new Secret("x")]);
  expect(await run(reading('"string" { secret = true }'), { env: { PURLIN_PACKAGE_PATH: "." } })).toMatchObject({
    bail: true,
    logged: [
      expect.stringMatching(
        /Missing required configuration variable 'p:a'[^]*purlin config set --secret p:a <value> --stack p\/dev/,
      ),
    ],
  });
});
