import {
  applyIgnoreChanges,
  Archive,
  Asset,
  ByteString,
  carrySecrets,
  changedKeys,
  containsSecrets,
  containsUnknowns,
  formatPropertyPath,
  fromStoredValue,
  getAtPath,
  MAX_VALUE_DEPTH,
  OutputValue,
  parsePropertyPath,
  pathContains,
  pathOutsideSecrets,
  ResourceReference,
  revealSecrets,
  Secret,
  stackUrn,
  toStoredValue,
  Unknown,
  valuesEqual,
} from "../src/index.js";

const SIG = "4dabf18193072939515e22adb298388d";
const URN = stackUrn("p", "dev");
const secret = (value) => new Secret(value);
/** `toEqual` cannot see into a secret. */
const expectValue = (actual, expected) => expect(toStoredValue(actual)).toEqual(toStoredValue(expected));

test.each([
  ["a secret", secret({ a: 1 }), { [SIG]: "1b47061264138c4ac30d75fd1eb44270", plaintext: '{"a":1}' }],
  ["an unknown", new Unknown(), "04da6b54-80e4-46f7-96ec-b56ff0331ba9"],
  ["an asset", new Asset({ text: "hi" }, "8f"), { [SIG]: "c44067f5952c0a294b673a41bacd8c17", hash: "8f", text: "hi" }],
  [
    "an archive",
    new Archive({ assets: { a: new Asset({ path: "a.txt" }) } }),
    {
      [SIG]: "0def7320c3a5731c473e5ecbe6d01bc7",
      assets: { a: { [SIG]: "c44067f5952c0a294b673a41bacd8c17", path: "a.txt" } },
    },
  ],
  [
    "a reference",
    new ResourceReference(URN, "id", "1.0.0"),
    { [SIG]: "5cf8f73096256a8f31e491e813e4eb8e", urn: URN, id: "id", packageVersion: "1.0.0" },
  ],
  ["bytes", new ByteString("/w=="), { [SIG]: "803fd3297a5875dc03ca845dda5d2a98", value: "/w==" }],
  ["infinity", Infinity, { [SIG]: "8ad145fe-0d11-4827-bfd7-1abcbf086f5c", value: "7ff0000000000000" }],
])("%s has Pulumi's stored form", (_, value, stored) => {
  expect(toStoredValue(value)).toEqual(stored);
  expect(valuesEqual(fromStoredValue(stored as never), value)).toBe(true);
});

test.each<[unknown, string]>([
  [{ [SIG]: "other" }, "MALFORMED_VALUE"],
  [{ [SIG]: "1b47061264138c4ac30d75fd1eb44270", ciphertext: "v1:" }, "MALFORMED_VALUE"],
  [{ [SIG]: "1b47061264138c4ac30d75fd1eb44270", plaintext: "hush" }, "MALFORMED_VALUE"],
  [{ [SIG]: "c44067f5952c0a294b673a41bacd8c17", text: 1 }, "MALFORMED_VALUE"],
  [{ [SIG]: "0def7320c3a5731c473e5ecbe6d01bc7", assets: { a: "text" } }, "MALFORMED_VALUE"],
  [JSON.parse("[".repeat(MAX_VALUE_DEPTH + 2) + "]".repeat(MAX_VALUE_DEPTH + 2)), "VALUE_TOO_DEEP"],
])("malformed stored value %# is refused, and not quoted", (stored, code) => {
  expect(() => fromStoredValue(stored as never)).toThrow(
    expect.objectContaining({ code, message: expect.not.stringContaining("hush") }),
  );
});

test.each([
  [{ a: null }, {}, true],
  [NaN, NaN, true],
  [[1, 2], [2, 1], false],
  [secret("a"), "a", false],
  [secret(["a"]), secret(["a"]), true],
  [new Asset({ path: "a" }, "1"), new Asset({ path: "b" }, "1"), true],
  [new Asset({ path: "a" }, "1"), new Asset({ path: "a" }, "2"), false],
  [new Archive({ path: "a" }), new Archive({ uri: "a" }), false],
  [new ResourceReference(URN, "a"), new ResourceReference(URN, "b"), false],
  [new OutputValue("a", false, [URN]), new OutputValue("a", false, []), true],
])("equality %#", (a, b, expected) => {
  expect([valuesEqual(a, b), valuesEqual(b, a)]).toEqual([expected, expected]);
});

test("the changed keys are sorted, and inherited names are no keys", () => {
  expect(changedKeys({ z: 1, same: 1, gone: null }, { same: 1, constructor: 1 } as never)).toEqual([
    "constructor",
    "z",
  ]);
});

test("secrets and unknowns are found at any depth, and secrets can be revealed", () => {
  const value = { list: [new OutputValue(undefined, true, [])] };
  expect([containsSecrets(value), containsUnknowns(value)]).toEqual([true, true]);
  expect([containsSecrets({ a: [1] }), containsUnknowns(new ResourceReference(URN, ""))]).toEqual([false, true]);
  expect(revealSecrets({ a: secret([secret(1)]) })).toEqual({ a: [1] });
  expect(JSON.stringify(secret("hush"))).not.toContain("hush");
});

test.each<[string, (string | number)[]]>([
  ["a.b[0]", ["a", "b", 0]],
  ['a["b.c"].d', ["a", "b.c", "d"]],
  ['["say \\"hi\\""]', ['say "hi"']],
  ["tags.*", ["tags", "*"]],
])("the path %s", (text, path) => {
  expect([parsePropertyPath(text), formatPropertyPath(path)]).toEqual([path, text]);
});

test.each(["", "a.", "a[", "a[x]", "a..b"])("%j is no path", (text) => {
  expect(() => parsePropertyPath(text)).toThrow(expect.objectContaining({ code: "INVALID_PROPERTY_PATH" }));
});

test("a path matches wildcards, leads through secrets, and can be cut where one starts", () => {
  const root = { list: [{ users: secret({ alice: 1 }) }] };
  const path = ["list", 0, "users", "alice"];
  expect([pathContains(["list", "*"], path), pathContains(["list", 1], path)]).toEqual([true, false]);
  expect([getAtPath(root, path), getAtPath(root, ["toString"])]).toEqual([1, undefined]);
  expect(pathOutsideSecrets(path, {}, root)).toEqual(["list", 0, "users"]);
});

test("a value gets the marks of its namesake, and a list gets one as a whole", () => {
  const source = { a: secret(1), map: { b: secret(2), c: 3 }, list: [secret("x"), "y"] };
  expectValue(carrySecrets({ a: 1, map: { b: 2, c: 3 }, list: ["y", "x"], other: 1 }, source), {
    ...source,
    list: secret(["y", "x"]),
    other: 1,
  });
});

test.each([
  ["a", { a: 2, b: 2 }, { a: 1, b: 1 }, { a: 1, b: 2 }],
  ["a", { a: 2 }, {}, {}],
  ["a.b", {}, { a: { b: 1 } }, {}],
  ["a.b", { a: new Unknown() }, { a: { b: 1 } }, { a: new Unknown() }],
  ["a[*].b", { a: [{ b: 2 }, { b: 3 }] }, { a: [{ b: 1 }] }, { a: [{ b: 1 }, { b: 3 }] }],
  ["a", { a: secret(2) }, { a: 1 }, { a: secret(1) }],
  ["a", { a: 2 }, { a: secret(1) }, { a: secret(1) }],
  ["a", { a: { b: secret(2) } }, { a: { b: 1, c: 1 } }, { a: { b: secret(1), c: 1 } }],
  ["a[*]", { a: [secret(2)] }, { a: [1] }, { a: secret([1]) }],
  ["a.b", { a: { b: 2 } }, { a: secret({ b: 1 }) }, { a: secret({ b: 1 }) }],
])("ignoreChanges of %s, case %#", (path, news, olds, expected) => {
  expectValue(applyIgnoreChanges(news, olds, [path]), expected);
});
