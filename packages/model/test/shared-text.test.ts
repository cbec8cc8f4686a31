import { jsonLinePieces, parseSharedJson, shareText, toJsonBytes } from "../src/index.js";

const large = (start: string) => start.padEnd(300_000, "é");

test("sharing changes no text", () => {
  const texts = ["", "__proto__", large("a"), large("b"), large("\ud800"), "1".repeat(300_000)];
  expect(texts.every((text) => shareText(text) === text)).toBe(true);
});

test("JSON with large texts is parsed as JSON.parse does it", () => {
  const json = `{"__proto__":"${large("a")}","list":[null,0,false,["${large("b")}"],{"c":"${large("a")}"}]}`;
  expect(JSON.stringify(parseSharedJson(json)) === json).toBe(true);
  expect(parseSharedJson(JSON.stringify(large("c"))) === large("c")).toBe(true);
});

test.each([0, 4])("bytes that outgrow their estimate are whole, with an indent of %i", (indent) => {
  const value = Array.from({ length: 12 }, (_, at) => ({ urn: large(`${at}\u0000😀`) }));
  expect(toJsonBytes(value, indent, "\n").equals(Buffer.from(`${JSON.stringify(value, null, indent)}\n`))).toBe(true);
});

test("JSON lines are those of JSON.stringify", () => {
  const values = [{ sequenceID: 1, state: { urn: "a\n" } }, { sequenceID: 2, newSnapshot: { resources: [] } }, 3];
  expect([...jsonLinePieces(values)].join("")).toBe(values.map((value) => JSON.stringify(value)).join("\n"));
});
