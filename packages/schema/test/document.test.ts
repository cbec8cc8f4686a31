import { parseSchema } from "../src/index.js";

test.each([
  ["JSON", "s.json", '{"name": "p"}'],
  ["JSON with a byte order mark", "s.json", '\ufeff{"name": "p"}'],
  ["JSON with comments and a trailing comma", "s.json", '// About.\r\n{"name": "p", /* x */}'],
  ["JSON with null for an unset field", "s.json", '{"name": "p", "version": null}'],
  ["YAML", "s.yaml", "name: p"],
  ["YAML in flow style", "s.yml", "{name: p}"],
  ["YAML with a merge key", "s.yaml", "<<: {name: p}"],
  ["YAML from a source with no file name", "the schema", "name: p"],
])("%s is read", async (_, location, text) => {
  const document = await parseSchema(text, location);
  expect([document.spec, JSON.parse(document.json())]).toEqual([{ name: "p" }, { name: "p" }]);
});

test.each([
  ["broken JSON", "s.json", '{\n"name": "p"\n"version": "1"}', "s.json:3: this is not valid JSON: comma expected"],
  ["broken YAML", "s.yaml", "name: p\nname: q", "s.yaml:2: Map keys must be unique"],
  ["a list", "s.yaml", "- name: p", "s.yaml:1: a schema has to be a map with a `name`"],
  ["an empty file", "s.json", "", "s.json:1: a schema has to be a map with a `name`"],
  ["deep nesting", "s.json", `${'{"a":'.repeat(102)}1${"}".repeat(102)}`, "more than 100 levels deep"],
  ["unclosed deep nesting", "s.json", '{"a":'.repeat(100_000), "more than 100 levels deep"],
  ["an alias that contains itself", "s.yaml", "a: &a {b: *a}", "or contains itself"],
])("%s is refused", async (_, location, text, message) => {
  await expect(parseSchema(text, location)).rejects.toMatchObject({
    code: "SCHEMA_INVALID",
    message: expect.stringContaining(message),
  });
});

test.each([
  ["s.json", '{\n"name": "p",\n"a/b": {\n"list": [1,\n2]}}'],
  ["s.yaml", "# About.\nname: p\na/b:\n  list: [1,\n    2]"],
])("in %s a pointer has the line of its target, or of the nearest ancestor", async (location, text) => {
  const document = await parseSchema(text, location);
  expect(await document.linesOf(["#/a~1b/list/1", "#/name", "#/a~1b/missing/deeper", "#"])).toEqual([5, 2, 3, 1]);
});
