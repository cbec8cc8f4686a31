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

test("no piece of a state has more than one large resource", () => {
  const resources = ["a", "b", "c"].map((urn) => ({ urn, outputs: { blob: "x".repeat(2 ** 21) } }));
  const sent = { checkpoints: [{ state: { deployment: { resources } } }] };
  expect(Math.max(...Array.from(jsonPieces(sent), ({ length }) => length))).toBe(JSON.stringify(resources[0]).length);
  expect(jsonSize(sent) / JSON.stringify(sent).length).toBeCloseTo(1);
});

test("batches keep the order and the limits", () => {
  expect(batchesBySize([1, 2, 9, 1, 1, 1], (size) => size, 3, 2)).toEqual([[1, 2], [9], [1, 1], [1]]);
});
