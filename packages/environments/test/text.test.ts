import {
  assertNoErrors,
  decryptDefinition,
  editDefinition,
  encryptDefinition,
  environmentFromWire,
  environmentToWire,
  extractDocument,
  formatName,
  parseDocument,
  parseJson,
  parseName,
  parseValue,
  toJson,
  toPlain,
  valueAt,
} from "../src/index.js";
import { decrypt, reverse, run } from "./support.js";

const TEXT = `# Ünïcode
values:
  plain:
    fn::secret: hush-1 # a comment
  flow: [{ fn::secret: "hush-2 $$ \\u2028" }, 1]
  block:
    fn::secret: |
      hush-3
      more

  after: 1
`;

test("secrets are encrypted in place, and decrypt to the same values", async () => {
  const encrypted = await encryptDefinition({ name: "e", text: TEXT }, reverse);
  expect(encrypted.replace(/ciphertext: \S+/g, "X")).toBe(
    "# Ünïcode\nvalues:\n  plain:\n    fn::secret: { X } # a comment\n  flow: [{ fn::secret: { X } }, 1]\n  block:\n    fn::secret: { X }\n\n  after: 1\n",
  );
  const { shown } = await run(TEXT);
  expect((await run(encrypted)).shown).toEqual(shown);
  expect((await run(encrypted, {}, { mode: "check" })).shown.plain).toBe("[unknown]");
  expect((await run(await decryptDefinition({ name: "e", text: encrypted }, decrypt))).shown).toEqual(shown);
  const inBlockStyle = encrypted.replace(/\{ (ciphertext: \S+) \} # a comment/, "\n      $1\n  # kept");
  expect(await decryptDefinition({ name: "e", text: inBlockStyle }, decrypt)).toContain('"hush-1"\n  # kept\n');
});

test("a document with an error is not encrypted in part", async () => {
  const text = "values: {a: {fn::secret: x}, b: {fn::secret: y, c: 1}}";
  await expect(encryptDefinition({ name: "e", text }, reverse)).rejects.toThrow(
    "e:1:33: fn::secret has to be the only key",
  );
});

test("an edit changes only its value", () => {
  const text = "# top\nvalues:\n  a: 1 # one\n";
  expect(editDefinition({ name: "e", text }, ["values", "b", "c"], parseValue("[1, x]"))).toBe(
    `${text}  b:\n    c:\n      - 1\n      - x\n`,
  );
  expect(["", "007", "a: b", "${a}"].map(parseValue)).toEqual(["", 7, { a: "b" }, "${a}"]);
  expect(() => parseValue("[s3cr3t")).toThrow(/^the value is not valid YAML$/);
});

test.each([
  "environment: [a, b]\nconfig: {}",
  "config: {x: 1}\nenvironment:\n- a\n- b\n",
  "config:\n  x: 1\nenvironment:\n  imports: [a, b]\nencryptionsalt: s\n",
  '{"environment":["a","b"]}',
])("the document in %j can be sent by itself, with its positions", (text) => {
  const source = { name: "s", text, rootKey: "environment" };
  const { imports, diagnostics } = parseDocument(source);
  expect([imports.map(({ name }) => name), diagnostics]).toEqual([["a", "b"], []]);
  expect(parseDocument({ name: "s", text: extractDocument(source) }).imports).toEqual(imports);
});

test("values cross the API with their digits, marks and places, and a hidden secret has no content", async () => {
  const { value, document } = await run("imports: [a]\nvalues: {n: 12345678901234567890, s: [{fn::secret: hush}]}", {
    a: "values: {n: 1}",
  });
  const back = environmentFromWire(parseJson(toJson(environmentToWire(value, true, document))), "e");
  expect(toJson(toPlain(back, false))).toBe('{"n":12345678901234567890,"s":["[secret]"]}');
  expect(valueAt(back, ["n"]).overrode).toMatchObject([{ environment: "default/a", begin: { line: 1, column: 13 } }]);
  expect(toJson(environmentToWire(value, false, document))).not.toContain("hush");
  const split = environmentFromWire({ properties: { parts: { secret: true, value: [{ value: "a" }] } } }, "e");
  expect(valueAt(split, ["parts", 0]).secret).toBe(true);
  expect(() => environmentFromWire(undefined, "e")).toThrow("is not an environment");
});

test("names", () => {
  expect(["a", "p/a@3", "o/p/a:x"].map((text) => formatName(parseName(text)))).toEqual([
    "default/a",
    "p/a@3",
    "o/p/a@x",
  ]);
  for (const text of ["", "../a", "a/b/c/d", "a b", "a@1@2"]) expect(() => parseName(text)).toThrow("is not the name");
});

test("errors are thrown as one, with their next steps, and warnings are passed on", () => {
  const warnings = [];
  const diagnostics = [
    { summary: "one", detail: "Do this." },
    { summary: "two" },
    { summary: "odd", severity: "warning" as const },
  ];
  expect(() => assertNoErrors(diagnostics, (text) => warnings.push(text))).toThrow(
    expect.objectContaining({ message: "the environment has 2 errors:\n  one\n  two", hint: "Do this." }),
  );
  expect(warnings).toEqual(["odd"]);
});

test("the first import goes above the values", () => {
  const text = editDefinition({ name: "a", text: "# Shared.\nvalues:\n  a: 1\n" }, ["imports", 0], "shop/base");
  expect(text).toMatch(/^# Shared.\nimports:\s+\W+shop\/base\W*\nvalues:\n {2}a: 1\n$/);
});
