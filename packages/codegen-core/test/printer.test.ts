import { block, literal, quote, SourceFile } from "../src/index.js";
import { Helpers, joinStatements, parenthesize, printComments, printList } from "../src/program/index.js";

const STYLE = { marker: "//", unit: "  " };

test.each([
  ['a"\\\n', '"a\\"\\\\\\n"'],
  ["é😀", '"é😀"'],
  ["\u2028\u202e\ufeff", '"\\u2028\\u202e\\ufeff"'],
  ["\ud800", '"\ufffd"'],
])("%j is quoted as %s", (text, quoted) => {
  expect([quote(text), literal(text)]).toEqual([quoted, quoted]);
});

test("a block indents its lines and skips those that are false", () => {
  expect(block("{", ["a", false, ["", undefined, "b"]], "}")).toEqual(["{", "    a", "", "    b", "}"]);
  expect(block("{", [false], "}")).toEqual(["{}"]);
});

test("a file imports what it uses, once, under names that are free", () => {
  const file = new SourceFile((name) => name === "taken");
  file.add(
    [file.use("z", "lib"), file.use("y", "lib"), file.use("z", "other"), file.use("x", "taken")].join(" "),
    false,
  );
  expect(file.render((imports) => imports.map(([source, alias]) => `import ${source} as ${alias}`))).toBe(
    "import x as taken_\nimport y as lib_\nimport z as lib\n\nlib lib_ lib taken_\n",
  );
});

test.each([
  ["#", " a\u2028b", ["// a", "// b"]],
  ["/*", "*\n * a\n * b\n ", ["// a", "// b"]],
  ["//", " @ts-ignore", ["// - @ts-ignore"]],
  ["//", "+build linux", ["// - +build linux"]],
  ["//", "go:embed x", ["// go:embed x"]],
  ["#", " coding: latin-1", ["// coding : latin-1"]],
] as const)("the comment %s%j stays a plain comment", (marker, text, lines) => {
  expect(printComments([{ marker, text }], STYLE)).toEqual(lines);
});

test.each([
  ["no items", [], "[]"],
  ["short items", ["a", "b"], "[a, b]"],
  ["a long item", ["a".repeat(61)], `[\n  ${"a".repeat(61)},\n]`],
  ["an item of two lines", ["a\nb"], "[\n  a\n  b,\n]"],
  ["a comment", [{ code: "a", trailing: [{ marker: "#", text: " why" }] }], "[\n  a, // why\n]"],
] as const)("a list with %s", (_, items, printed) => {
  expect(printList(["[", "]"], items, STYLE)).toBe(printed);
});

test("only a statement of several lines gets blank lines around it", () => {
  expect(joinStatements(["a", "", "b", "c\nd", "e"])).toBe("a\nb\n\nc\nd\n\ne");
});

test("parentheses are added only where precedence needs them", () => {
  expect([parenthesize(["a + b", 1], 2), parenthesize(["a * b", 2], 2)]).toEqual(["(a + b)", "a * b"]);
});

test("helpers that use each other are each included once", () => {
  const helpers: Helpers<string> = new Helpers((name) => `${name} calls ${helpers.use(name === "a" ? "b" : "a")}`);
  helpers.use("b");
  expect(helpers.sources).toEqual(["a calls b", "b calls a"]);
});
