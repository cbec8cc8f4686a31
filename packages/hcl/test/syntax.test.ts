import { expect, test } from "@jest/globals";
import { BigFloat, evaluate, formatDiagnostics, parseExpression, SourceFile, type Value } from "../src/index.js";
import { expectRoundTrip, parse, shape } from "./support.js";

function plain(value: Value): unknown {
  if (value instanceof BigFloat) return value.toNumber();
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, plain(item)]));
  return Array.isArray(value) ? value.map(plain) : value;
}

test.each([
  ["1 + 2 * 3 - -1", 8],
  ["false ? 1 : true ? 2 : 3", 2],
  ['"${9007199254740993 + 0} ${1e3} ${1 / 8}"', "9007199254740993 1000 0.125"],
  ['"${1}"', 1],
  ['" ${~1}"', "1"],
  ['"$${a} %%{b} $ \\U0001F600"', "${a} %{b} $ 😀"],
  ['"%{ for i, v in ["a", "b"] ~} ${i}%{ if v == "a" }!%{ else }?%{ endif }%{ endfor }"', "0!1?"],
  ["[{a = [1, 2]}, {a = [3]}][*].a[0]", [1, 3]],
  ["[{a = [1, 2]}, {a = [3]}].*.a[0]", [1, 2]],
  ["[[1, 2]].0.1", 2],
  ['{for k, v in {b = "x", a = "x", c = "y"} : v => k... if k != "c"}', { x: ["a", "b"] }],
  ["{null = 1, (1 + 1) : 2}", { null: 1, 2: 2 }],
])("%s", (text, expected) => {
  const { expression, diagnostics } = parseExpression(new SourceFile("e", text));
  expect(diagnostics).toEqual([]);
  expect(plain(evaluate(expression))).toEqual(expected);
});

const TIDY = `# About it
resource site "a:b:C" {
  tags = {
    // Who pays
    owner = "ops" # for now
    "a b" = (1 + 2) * 3
  }
  ports = [
    80, # web
    # 443,
  ]
  page = <<-EOT
    <p>
      \${text}
  EOT

  options {}
} # end
`;

test("tidy text prints as it is, comments included", () => {
  expect(expectRoundTrip(TIDY)).toBe(TIDY);
});

test("a byte order mark and CRLF make no difference", () => {
  expect(shape(parse(`\uFEFF${TIDY.replaceAll("\n", "\r\n")}`))).toBe(shape(parse(TIDY)));
});

test.each(["# c\ra = 1\r", "a = 1 // c\rb = 2\n"])("a comment does not swallow the line after a CR: %j", (text) => {
  expect(parse(text).diagnostics).toMatchObject([{ message: "this line ends with a CR alone" }]);
});

test("every error is reported, and the rest is parsed", () => {
  const { body, diagnostics } = parse("a = [1,\nb {\n  c = 'x'\n  d = 1\n  d = 2\n}\ne = \"open\nf = 1\n");
  expect(diagnostics.map(({ range }) => range.file.position(range.start).line)).toEqual([2, 3, 5, 7]);
  expect(body.items.map((item) => (item.kind === "block" ? item.type : item.name))).toEqual(["a", "b", "e", "f"]);
  expect(formatDiagnostics(diagnostics.slice(1, 2))).toBe(
    `main.hcl:3:7: error: expected an expression, and found "'"\n  3 |   c = 'x'\n    |       ^\n  Strings stand in plain double quotes: "text".`,
  );
});

test.each(["[", "(", "{a=", "f(", '"${', "-", "a?b:", "a[", "[for a in "])(
  "deep nesting of %s is refused",
  (opener) => {
    expect(parse(`a = ${opener.repeat(100_000)}`).diagnostics[0]?.message).toMatch(/more than 200 levels/);
  },
);

test.each([
  ["operators", `a = 1${" + 1".repeat(50_000)}`],
  ["members", `a = b${".c".repeat(50_000)}`],
  ["splats", `a = b${"[*]".repeat(50_000)}`],
  ["directives", `a = "${"%{if a}".repeat(20_000)}${"%{endif}".repeat(20_000)}"`],
  ["blocks", "a {\n".repeat(50_000)],
])("a long chain of %s is refused", (_, text) => {
  expect(parse(text).diagnostics[0]?.message).toMatch(/more than 200 levels/);
});
