import { membersOf, placeOf, valueAt } from "../src/index.js";
import { run, valueOf } from "./support.js";

test.each([
  ['"${n}"', 3],
  ['"${n}${list[1]}-${map[\\"k\\"]} $${n} $x"', "3b-v ${n} $x"],
  ["${context.stack.name}/${context.currentEnvironment.name}", "dev/default/root"],
  ['{fn::join: ["-", "${list}"]}', "a-b"],
  ['{fn::split: ["", "a😀"]}', ["a", "😀"]],
  ['{fn::concat: ["${list}", [1]]}', ["a", "b", 1]],
  [
    "{fn::toJSON: {b: <, a: [12345678901234567890, 0x10, 1.50, 1e7, ~]}}",
    '{"a":[12345678901234567890,16,1.5,1e+07,null],"b":"\\u003c"}',
  ],
  [`{fn::toJSON: {fn::fromJSON: '{"__proto__": 1.000000000000000000001}'}}`, '{"__proto__":1.000000000000000000001}'],
  ['{fn::toString: {b: [x, "\\t"], a: null}}', '"a"="","b"="\\"x\\",\\"\\\\t\\""'],
  [
    '{fn::toYAML: {a10: [{x: yes, z: []}], a9: "l1\\nl2", b: "a: b"}}',
    "a9: |-\n    l1\n    l2\na10:\n    - x: \"yes\"\n      z: []\nb: 'a: b'\n",
  ],
  ["{fn::fromBase64: {fn::toBase64: é}}", "é"],
  ["{fn::open: {provider: echo, inputs: {a: 1}}}", { a: 1 }],
  ["{fn::secret: 'pa$$word ${n}'}", "pa$$word ${n}"],
  ["2026-01-02", "2026-01-02"],
])("%s", async (expression, expected) => {
  expect(await valueOf(expression)).toMatchObject({ shown: expected, problems: [] });
});

test.each([
  '"a ${hush}"',
  '{fn::join: ["", ["${hush}"]]}',
  '{fn::split: ["c", "${hush}"]}',
  '{fn::concat: [["${hush}"]]}',
  '{fn::toJSON: {a: "${hush}"}}',
  '{fn::toYAML: ["${hush}"]}',
  '{fn::toString: ["${hush}"]}',
  '{fn::toBase64: "${hush}"}',
  "{fn::fromBase64: {fn::secret: czNjcjN0}}",
  `{fn::fromJSON: {fn::secret: '{"s3c": 3}'}}`,
  '{fn::final: "${hush}"}',
  '{fn::validate: {schema: true, value: "${hush}"}}',
  '{fn::open::echo: {a: "${hush}"}}',
])("a secret stays secret through %s, and in each part of the result", async (expression) => {
  const { value, masked, problems } = await run(`values:\n  hush: {fn::secret: s3cr3t}\n  it: ${expression}`);
  expect([JSON.stringify(masked.it), problems]).toEqual([expect.stringMatching(/^\W*(a\W+)?secret\W*$/), []]);
  const leaves = (each) => (each.depth === 0 ? [each] : [...each.data.values()].flatMap(leaves));
  expect(leaves(valueAt(value, ["it"])).filter(({ secret }) => !secret)).toEqual([]);
});

test.each([
  ["${nothing}", '2:9 there is no key "nothing": the keys here are hush, it, list, map, n'],
  ["${list[2]}", "2:13 there is no item 2"],
  ["${n.x}", '2:10 there is no key "x" in a number'],
  ["${it}", "2:7 this value depends on itself"],
  ["a ${map", "2:14 this reference is malformed"],
  ["${environments.a}", "2:7 name an environment like"],
  ["{fn::join: [a, [1]]}", "2:23 expected a string, and this is a number"],
  ["{fn::Join: []}", "2:8 fn::Join is not a function"],
  ["{fn::toJSON: 1, b: 2}", "2:7 fn::toJSON has to be the only key"],
  ["{fn::fromJSON: {fn::secret: s3cr3t}}", "2:7 the argument of fn::fromJSON is not JSON"],
  ["{fn::fromBase64: /w==}", "2:7 the argument of fn::fromBase64 is not padded base64 of text"],
  ["{fn::secret: 1234}", "2:20 fn::secret takes one string"],
  ["{fn::secret: {ciphertext: abcd}}", "2:7 this ciphertext is damaged"],
  ["{fn::open::nothing: {}}", '2:7 there is no provider "nothing" here'],
  ["{fn::open: {provider: echo}}", "2:18 fn::open takes a map with"],
  ["{fn::rotate::password: {inputs: {}}}", '2:7 there is no rotator "password" here'],
  ["{a: 1, a: 2}", '2:14 the key "a" is repeated'],
  ["{1: a}", "2:8 a key has to be a string"],
  ["[&a x, *a]", "2:14 an environment cannot have YAML aliases"],
  ['"s3cr3t\\q"', "2:14 Invalid escape sequence"],
])("%s is an error", async (expression, expected) => {
  const { problems } = await valueOf(expression);
  expect(problems).toEqual([expect.stringContaining(`root.yaml:${expected}`)]);
  expect(problems.join()).not.toContain("s3cr3t");
});

test.each<[string, string, string?]>([
  ["{type: integer, multipleOf: 0.1, maximum: 9007199254740993}", "9007199254740993"],
  ["{maximum: 9007199254740992}", "9007199254740993", "at most 9007199254740992"],
  ["{type: integer}", "1.5", "a multiple of 1"],
  ["{exclusiveMinimum: 0}", "0", "more than 0"],
  ["{pattern: '^(a+)+$', maxLength: 99}", `${"a".repeat(60)}b`, "a match of the pattern"],
  ["{pattern: '('}", "a", "is not a regular expression"],
  ["{enum: [a, {b: 1}]}", "{b: 1}"],
  ["{const: a}", '"${hush}"', 'expected "a"'],
  ['{const: "${hush}"}', "a", "this breaks its schema"],
  ["{uniqueItems: true, minItems: 1}", "[a, a]", "no item to be repeated"],
  ["{prefixItems: [true], items: false}", "[a, b]", "no value is allowed here"],
  ["{properties: {a: true}, additionalProperties: false}", "{b: 1}", 'the key "b" is not allowed'],
  ["{dependentRequired: {a: [b]}}", "{a: 1}", 'the key "b" is missing'],
  ["{oneOf: [{type: number}, {minimum: 0}]}", "1", "more than one"],
  ["{anyOf: [{type: number}, {type: 'null'}]}", "a", "none of its schemas"],
  ["{$ref: '#/$defs/a', $defs: {a: {items: {$ref: '#'}, type: array}}}", "[[], [1]]", "expected a list"],
  ["{allOf: []}", "1", 'the key "allOf" is not allowed'],
])("the schema %s on %s", async (...[schema, value, problem]) => {
  const { problems } = await valueOf(`{fn::validate: {schema: ${schema}, value: ${value}}}`);
  expect(problems).toEqual(problem ? [expect.stringContaining(problem)] : []);
});

test("maps merge, all else replaces, an import is bound early, and each value knows what it overrode", async () => {
  const { shown, value, problems } = await run(
    "imports: [a, b, {c: {merge: false}}]\nvalues:\n  region: own\n  map: {z: '${map.x}', gone: null}\n  c: ${imports.c.only}\n  d: ${environments.default.d.v}",
    {
      a: "values:\n  region: a\n  url: at ${region}\n  map: {x: 1, gone: 1, list: [1, 2]}",
      b: "imports: [a]\nvalues:\n  region: b\n  map: {list: [3]}",
      c: "values: {only: 1}",
      d: "values: {v: '${context.rootEnvironment.name}'}",
    },
  );
  expect([shown, problems]).toEqual([
    { region: "own", url: "at a", map: { x: 1, z: 1, gone: null, list: [3] }, c: 1, d: "default/root" },
    [],
  ]);
  const { origin, overrode } = membersOf(value).get("region");
  expect([origin, ...overrode].map(placeOf)).toEqual(["root.yaml:3:11", "default/b:3:11", "default/a:2:11"]);
});

test("a final value stays, also for whoever refers into it", async () => {
  const { shown, diagnostics } = await run("imports: [a]\nvalues: {m: {k: 2}, seen: '${m.k}'}", {
    a: "values: {m: {fn::final: {k: 1}}}",
  });
  expect([shown, diagnostics]).toMatchObject([{ m: { k: 1 }, seen: 1 }, [{ severity: "warning" }]]);
});

test("a cycle, a missing import, a wrong reference and a wrong type are all reported in one run", async () => {
  const { problems } = await run(
    "imports:\n  - a\n  - absent\n  - o/p/n\nvalue: 1\nvalues:\n  x: ${y}\n  z: {fn::toBase64: 1}",
    {
      a: "imports: [b]",
      b: "imports: [a]",
    },
  );
  expect(problems.toSorted()).toEqual([
    "default/b:1:11 the imports form a cycle: default/a -> default/b -> default/a",
    "root.yaml:3:5 default/absent does not exist",
    "root.yaml:4:5 an import cannot name an organization, as o/p/n does",
    "root.yaml:5:1 `value` is not one of description, imports and values",
    'root.yaml:7:8 there is no key "y": the keys here are x, z',
    "root.yaml:8:21 expected a string, and this is a number",
  ]);
});

test("an override replaces an import at any depth, and may import what it replaces", async () => {
  const others = { a: "imports: [b]", b: "values: {x: b, y: b}", c: "imports: [b]\nvalues: {x: c}" };
  expect((await run("imports: [a]", others, { overrides: { b: "default/c" } })).shown).toEqual({ x: "c", y: "b" });
});

const lines = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => `  v${at + 1}: ${line(at)}\n`).join("");

test.each([
  ["a string that doubles", lines(60, (at) => `\${v${at}}\${v${at}}`), "expands to more than 16 MiB"],
  ["a list that doubles", lines(60, (at) => `["\${v${at}}", "\${v${at}}"]`), "expands to more than 16 MiB"],
  ["quotes inside quotes", `  a: {fn::toString: ${"[".repeat(60)}x${"]".repeat(60)}}`, "expands to more than 16 MiB"],
  [
    "many large values",
    lines(22, (at) => `\${v${at}}\${v${at}}`) + lines(99, () => "x${v22}").replaceAll("  v", "  w"),
    "computes more than",
  ],
  ["nesting by references", lines(150, (at) => `["\${v${at}}"]`), "nested more than 100"],
  ["nesting as written", `  a: ${"[".repeat(150)}${"]".repeat(150)}`, "nested more than 100"],
  ["a long chain", `  a: \${v2000}\n${lines(2000, (at) => `\${v${at}}`)}`, "in a chain"],
  [
    "a chain of providers",
    lines(60, (at) => `{fn::open::echo: {a: {fn::toBase64: "\${v${at}${at ? ".b" : ""}}"}, b: x}}`),
    "50 providers",
  ],
  ["a schema that loops", "  a: {fn::validate: {schema: {$ref: '#'}, value: 1}}", "in a chain"],
  ["a large document", `  a: ${"x".repeat(2 ** 20)}`, "larger than 1 MiB"],
])("%s is refused", async (_, values, expected) => {
  expect((await run(`values:\n  v0: x\n${values}`)).problems).toEqual([expect.stringContaining(expected)]);
});

test("a name of the context that the host lacks says how to get one", async () => {
  const { diagnostics } = await run("values: {a: '${context.project.name}'}");
  expect(diagnostics).toMatchObject([
    { summary: expect.stringContaining("needs a project"), detail: expect.stringContaining("--stack") },
  ]);
});

test("a function's result is not final, and is secret as a whole if any part of it is", async () => {
  const a = `values:
  kept: {fn::final: 1}
  checked: {fn::validate: {schema: {}, value: '\${kept}'}}
  joined: {fn::concat: [[a], [{fn::secret: hush}]]}`;
  expect((await run("imports: [a]\nvalues: {checked: 2}", { a })).masked).toEqual({
    kept: 1,
    checked: 2,
    joined: "[secret]",
  });
});
