import { splitText } from "../src/program/index.js";

test.each([
  ["words", "some words, ".repeat(40)],
  ["lines", "line\n\n".repeat(40)],
  ["one word", "x".repeat(1000)],
  ["characters outside the BMP", "😀".repeat(500)],
  ["other line breaks", "a\r\u2028 ".repeat(100)],
])("the parts of a long text of %s are short and whole, and add up to it", (_, text) => {
  const parts = splitText(text);
  expect(parts.join("")).toBe(text);
  expect(parts.filter((part) => [...part].length > 161 || /\p{Cs}/u.test(part))).toEqual([]);
});

test("a short text is not split at its line breaks", () => {
  expect(splitText("a\nb")).toEqual(["a\nb"]);
});
