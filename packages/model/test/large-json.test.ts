import fc from "fast-check";
import { batchesBySize, jsonPieces, jsonSize, parseJsonBytes, toJsonBytes } from "../src/index.js";

test("pieces join to what JSON.stringify gives, and parse back one member at a time", () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 8, stringUnit: "binary" }), fc.constantFrom(0, 4), (value, indent) => {
      const json = JSON.stringify(value, null, indent);
      expect(toJsonBytes(value, indent).toString()).toBe(json);
      expect(JSON.stringify(parseJsonBytes(Buffer.from(json), 0))).toBe(JSON.stringify(JSON.parse(json)));
    }),
  );
});

test("undefined, `__proto__`, escapes and a byte order mark are treated as JSON does", () => {
  const value = { gone: undefined, list: [undefined], ...JSON.parse('{"__proto__":{"a\\":,":"\\\\"}}') };
  expect(toJsonBytes(value).toString()).toBe(JSON.stringify(value));
  expect(JSON.stringify(parseJsonBytes(Buffer.from(`\uFEFF ${JSON.stringify(value)}\n`), 0))).toBe(
    JSON.stringify(value),
  );
});

test.each(["", "[1,]", "[,]", '{"a"}', '{"a":1,}', "{1:2}", '{"a":[1}', "[1] [2]", '["a]', '{"a":1}}'])(
  "%j is malformed",
  (json) =>
    expect(() => parseJsonBytes(Buffer.from(json), 0)).toThrow(expect.objectContaining({ name: "SyntaxError" })),
);

test("a piece has at most 1 MiB, however large a resource is", () => {
  const resources = ["a", "b", "c"].map((urn) => ({ urn, outputs: { blob: "x".repeat(2 ** 21) } }));
  const sent = { checkpoints: [{ state: { deployment: { resources } } }] };
  expect(Math.max(...Array.from(jsonPieces(sent), ({ length }) => length))).toBeLessThanOrEqual(2 ** 20);
  expect(jsonSize(sent) / JSON.stringify(sent).length).toBeCloseTo(1);
});

test.each([0, 4])("a large text is cut without a change to its JSON, with an indent of %i", (indent) => {
  const texts = ["", "a"].map((start) => `${start}${'😀\n"\ud800'.repeat(9000)}${"😀".repeat(300_000)}\ud800`);
  const resource = { urn: "a", outputs: { texts, gone: undefined, empty: {}, when: new Date(0) } };
  expect(toJsonBytes([resource], indent).equals(Buffer.from(JSON.stringify([resource], null, indent)))).toBe(true);
});

test("batches keep the order and the limits", () => {
  expect(batchesBySize([1, 2, 9, 1, 1, 1], (size) => size, 3, 2)).toEqual([[1, 2], [9], [1, 1], [1]]);
});
