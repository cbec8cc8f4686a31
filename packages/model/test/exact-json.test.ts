import { parseExactJson, roundedJson, stringifyExactJson, toGoJson, toGoText } from "../src/index.js";

test("integers keep their digits, and nothing else changes", () => {
  const text = '{"z":[-1234567890123456789,1.5,1e+21],"__proto__":{"a\\"1234567890123456789":"1234567890123456789"}}';
  expect(stringifyExactJson(parseExactJson(text))).toBe(text);
  expect(roundedJson(parseExactJson(text))).toEqual(JSON.parse(text));
});

test("Go's JSON has its keys in the order of their bytes, and escapes HTML", () => {
  expect(toGoJson({ "😀": 1, Ａ: 2, b: "<&>\u2028", 9: null, 10: [true], B: "\ud800" })).toBe(
    '{"10":[true],"9":null,"B":"\ufffd","b":"\\u003c\\u0026\\u003e\\u2028","Ａ":2,"😀":1}',
  );
});

test("Go's text of a value", () => {
  expect(toGoText({ b: ["x", true, null], a: [1234567, 1234567.5, 0.00001, 0.5] })).toBe(
    "map[a:[1234567 1.2345675e+06 1e-05 0.5] b:[x true <nil>]]",
  );
});
