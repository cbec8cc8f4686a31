import { convert, fromJson, parseType, restoreTypes, toJson } from "../src/index.js";
import { parse, run } from "./support.js";

// The results are those of a variable with that type and that default in OpenTofu.
test.each([
  ["string", "1.50", "1.5"],
  ["number", '"1e2"', 100],
  ["bool", '"true"', true],
  ["list(string)", "[1, true, null]", ["1", "true", null]],
  ["list", '[1, "a"]', ["1", "a"]],
  ["set(number)", '[10, "9", 9]', [9, 10]],
  ["map(list(any))", '{ a = [1], b = ["x"] }', { a: ["1"], b: ["x"] }],
  ["tuple([string, number])", '[1, "2"]', ["1", 2]],
  ["object({ a = string })", "{ a = 1, extra = 2 }", { a: "1" }],
  ["object({ a = optional(string), b = optional(number, 2) })", "{ b = null }", { a: null, b: 2 }],
  ["list(object({ a = optional(object({ b = optional(bool, true) }), {}) }))", "[{}]", [{ a: { b: true } }]],
  ["object({ a = string })", "null", null],
])("the type %s converts %s", (type, value, expected) => {
  expect(toJson(convert(run(value), parseType(type)))).toEqual(expected);
});

test.each([
  ["bool", '"yes"', "true or false is needed"],
  ["list(string)", "{}", "a list is needed"],
  ["map(string)", "[]", "a map is needed"],
  ["list(any)", "[1, []]", "the values have no type in common"],
  ["tuple([string])", "[]", "a list of 1 is needed"],
  ["object({ a = string })", "{}", 'the attribute "a" is needed'],
  ["text", "1", "this is not a type"],
  ["list(string, number)", "[]", "this is not a type"],
])("the type %s refuses %s", (type, value, message) => {
  expect(() => convert(run(value), parseType(type))).toThrow(message);
});

test.each([
  ["set(any)", ["b", "a"], 'toset(["a", "b"])'],
  ["map(list(any))", { k: [1] }, "tomap({ k = tolist([1]) })"],
  ["[any, set(any)]", [[1], [1]], "[[1], toset([1])]"],
  ["{ a = list(any) }", { a: [1], b: [1] }, "{ a = tolist([1]), b = [1] }"],
  ["each(set(any))", [[1], [2]], "[toset([1]), toset([2])]"],
])("the layout %s restores the types that JSON has lost", (layout, json, original) => {
  expect(run(`value == ${original}`, { value: fromJson(json) })).toBe(false);
  expect(run(`value == ${original}`, { value: restoreTypes(fromJson(json), parse(layout)) })).toBe(true);
});

test("a fraction is rounded for a program, and an integer is refused instead", () => {
  expect(toJson(run("[1 / 3, 9007199254740992]"))).toEqual([1 / 3, 2 ** 53]);
  expect(() => toJson(run("9007199254740993"))).toThrow("more digits than a program keeps");
});
