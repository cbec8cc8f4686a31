import { getAtPath } from "@purlin/model";
import fc from "fast-check";
import { parse, parseDocument, stringify } from "yaml";
import { editYaml } from "../src/yaml-edit.js";
import { YamlFile } from "../src/yaml-file.js";

const edit = (text: string, path: (string | number)[], value) =>
  editYaml(new YamlFile("f.yaml", text), path, value).text;

test.each([
  ["a:   1   # one\nb: '2'\n", ["a"], "yes", "a:   \"yes\"   # one\nb: '2'\n"],
  ["a:\n    x: 1 # one\n\n# next\nb: 2", ["a", "y"], "2020_1", 'a:\n    x: 1 # one\n    "y": "2020_1"\n\n# next\nb: 2'],
  ["a:\n- 1\n- 2 # two\n", ["a", 2], 3, "a:\n- 1\n- 2 # two\n- 3\n"],
  ["a:\n  - x: 1\n    z: 2\n", ["a", 0, "x"], undefined, "a:\n  - z: 2\n"],
  ["a: {x: 1,   z: 2} # flow\n", ["a", "z"], undefined, "a: {x: 1} # flow\n"],
  ["a: |\n  long\n  text\nb: 1\n", ["a"], "two\nlines", 'a: "two\\nlines"\nb: 1\n'],
  ["# only a comment", ["a", "b"], 1, "# only a comment\na:\n  b: 1\n"],
  ["a:\nb: 1\n", ["a", "x"], 1, "a:\n  x: 1\nb: 1\n"],
  ["a: &s {x: 1}\nb: *s\n", ["b", "x"], 2, "a: &s {x: 1}\nb:\n  x: 2\n"],
])("in %j, %j becomes %j", (text, path, value, expected) => {
  expect(edit(text, path, value)).toBe(expected);
});

test("a change that would reach other keys, or that does not fit, is refused", () => {
  expect(() => edit("c:\n  a: &s {x: 1}\n  b: *s\n", ["c", "a", "x"], 2)).toThrow("f.yaml:2: a.x is shared");
  expect(() => edit("c:\n  a: [1]\n", ["c", "a", 5], 2)).toThrow("a has only 1 items");
});

test("any value can be set at, or removed from, any place of any document", () => {
  const key = fc.oneof(
    fc.constantFrom("a", "b", "p:k", "__proto__", "1", "no"),
    fc.string({ maxLength: 3 }).filter((text) => text !== "<<"),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.string({ unit: fc.constantFrom(..."ab1 \n\t#:-'\"é") }),
      fc.integer(),
      fc.boolean(),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  const style = fc.record({
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    collectionStyle: fc.constantFrom("any", "flow"),
    aliasDuplicateObjects: fc.constant(false),
  });
  const property = fc.property(
    value,
    style,
    fc.array(fc.nat(3), { maxLength: 4 }),
    fc.option(value, { nil: undefined }),
    (start, options, turns, next) => {
      const text = stringify({ before: 1, config: start, after: 2 }, options);
      fc.pre(parseDocument(text).errors.length === 0);
      const path: (string | number)[] = ["config"];
      for (const turn of turns) {
        const here = getAtPath(parse(text), path);
        if (typeof here === "object")
          path.push(Array.isArray(here) ? turn % (here.length + 1) : (Object.keys(here!)[turn] ?? "new"));
      }
      const edited = parse(edit(text, path, next));
      expect([edited.before, edited.after]).toEqual([1, 2]);
      if (next !== undefined) expect(JSON.stringify(getAtPath(edited, path))).toHaveLength(JSON.stringify(next).length);
    },
  );
  fc.assert(property, { seed: 1, numRuns: process.env.PURLIN_LONG ? 50_000 : 1000 });
});
