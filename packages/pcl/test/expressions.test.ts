import type { NodeOf } from "../src/index.js";
import { bind, PRELUDE, projectOf, show, showType } from "./support.js";

async function valueOf(source: string) {
  const { root } = await projectOf(`${PRELUDE}it = ${source}`);
  return (root.nodes.at(-1) as NodeOf<"local">).value;
}

test.each([
  ["1", "int"],
  ["-1.5", "number"],
  ["n * 2 % 3", "int"],
  ["n / 2", "number"],
  ["text + 1", "number"],
  ["n > 1 && !true", "bool"],
  ['"${n}"', "int"],
  ['"n: ${n}"', "string"],
  ['"%{for each in list}${each}%{endfor}%{if n > 1}s%{endif}"', "string"],
  ['[1, "a", null]', "[int, string, null]"],
  ["{ a = 1, b = [text] }", "{a: int, b: [string]}"],
  ["{ (text) = 1, b = 2.5 }", "map(number)"],
  ["n > 1 ? 1 : null", "optional(int)"],
  ['n > 1 ? 1 : "a"', "string"],
  ["n > 1 ? [1] : []", "list(int)"],
  ["n > 1 ? { a = 1 } : { b = 2 }", "map(int)"],
  ["n > 1 ? shelf : till", "resource"],
  ["list[n]", "string"],
  ['[1, "a"][1]', "string"],
  ["map.key", "int"],
  ["maybe.a", "optional(int)"],
  ["any.a[0]", "dynamic"],
  ["[for at, each in list : at]", "list(int)"],
  ["{ for key, each in map : key => each if each > 0 }", "map(int)"],
  ["{ for each in list : each => n... }", "map(list(int))"],
  ["[for each in any : each]", "list(dynamic)"],
  ["maybe[*].a", "list(int)"],
  ["shelf", "Shelf"],
  ["shelf.id", "output(string)"],
  ["shelf.size", "output(optional(int))"],
  ["shelf.door.width", "output(optional(number))"],
  ["[shelf.name]", "[output(string)]"],
  ["[shelf, shelf][*].name", "list(output(string))"],
  ["[for each in shelf.slots : each + 1]", "output(list(int))"],
  ["[for each in list : each if each == shelf.name]", "output(list(string))"],
  ["hidden.key", "output(string)"],
  ["element(list, 3)", "string"],
  ["entries(map)", "list({key: string, value: int})"],
  ["length(shelf.name)", "output(int)"],
  ['lookup(map, "a")', "optional(int)"],
  ['lookup(map, "a", 0)', "int"],
  ["range(n)", "list(int)"],
  ["singleOrNone(list)", "optional(string)"],
  ["max([1, n]...)", "int"],
  ["min(n, 0.5)", "number"],
  ['split(",", text)', "list(string)"],
  ["concat(list, [1])", "list(dynamic)"],
  ["toJSON({ a = shelf.name })", "output(string)"],
  ['assetArchive({ a = fileAsset("a") })', "archive"],
  ["secret(n)", "output(int)"],
  ["try(map.a, 0)", "int"],
  ["can(shelf.slots[0])", "output(bool)"],
  ["recover(shelf.name, error)", "output(string)"],
  ['invoke("shop::getPrice", { item = shelf.name }).cents', "output(int)"],
  ['call(till, "total")', "output(Till/total)"],
])("%s has the type %s", async (source, type) => {
  expect(showType((await valueOf(source)).type)).toBe(type);
});

test.each([
  ["literals are converted at once", '"1" + 2', "+(1, 2)"],
  ["other values are converted at run time", "text + n", "+(number(text), n)"],
  ["a template of literals is a literal", '"a${1}"', '"a1"'],
  ["values of different types are unequal", "n == text", "false"],
  ["null goes on the right", "null == maybe", "==(maybe, null)"],
  ["an operator never sees an output", "shelf.slots[0] + n", "apply(shelf.slots => +(index(slots, 0), n))"],
  [
    "one apply waits for each output once",
    '"${shelf.name}${shelf.id}${shelf.name}"',
    "apply(shelf.name, shelf.id => template(name, id, name))",
  ],
  ["an optional operand is checked", "shelf.size + 1", "apply(shelf.size => +(nonNull(size), 1))"],
  ["both branches become outputs", 'n > 1 ? shelf.name : "a"', 'conditional(>(n, 1), shelf.name, output("a"))'],
  ["try moves inside the apply", "try(shelf.slots[0], 1)", "apply(shelf.slots => try(index(slots, 0), 1))"],
  [
    "in try, a collection for a string fails at run time",
    "try(fromJSON(list), 2)",
    'try(notImplemented("a string is needed"), 2)',
  ],
  [
    "in try, a missing property fails at run time",
    "try({ a = 1 }.b, 2)",
    'try(notImplemented("there is no \\"b\\""), 2)',
  ],
])("%s", async (_, source, lowered) => {
  expect(show(await valueOf(source))).toBe(lowered);
});

test("the single item of a list is converted inside the list, which is not repeated for each property", async () => {
  const door = "singleOrNone([for width in list : { width = width }])";
  const { root } = await projectOf(`${PRELUDE}resource "it" "shop:index:Shelf" {\nname = "a"\ndoor = ${door}\n}`);
  const last = root.nodes.at(-1);
  expect(last?.kind === "resource" && last.inputs.map(({ value }) => show(value)).at(-1)).toBe(
    'singleOrNone(for(list, object("width", number(width))))',
  );
});

test.each([
  ["1e999", "this number is too large"],
  ["n / 0", "this divides by zero"],
  ['"a" * 2', "this is of the type string, and number is needed"],
  ["null + 1", "this is null, and number is needed"],
  ['"a${list}"', "this is of the type list(string), and string is needed"],
  ["{ a = 1, a = 2 }", 'the key "a" is given twice'],
  ["n.a", "int has no properties"],
  ["shelf.door.height", 'shop:index:Door has no property "height"'],
  ["[1][1]", "a list of 1 has no item 1"],
  ["list[-1]", "an index cannot be negative"],
  ["[for each in n : each]", "this is of the type int, and a list or a map is needed"],
  ["element(map, 0)", "a list is needed"],
  ["length()", '"length" takes 1 argument, and is given 0'],
  ["length(list...)", '"length" does not take these arguments from a list'],
  ['getOutput(shelf, "a")', "a stack reference is needed"],
  ["invoke(text)", "the function's token has to be a string in quotes"],
  ['invoke("shop:index:ring")', "shop:index:ring returns no value"],
  ['invoke("shop:index:getPrice")', 'shop:index:getPrice needs "item"'],
  ['invoke("shop:index:getPrice", map)', "the arguments have to be an object whose names are known"],
  ['invoke("shop:index:getPrice", { item = "a" }, { protect = true })', '"invoke" has no option "protect"'],
  ['call(till, "sum")', 'shop:checkout/till:Till has no method "sum"'],
  ['call(n, "total")', "a resource of a package is needed"],
  ["missing.a[0] + length(list)", '"missing" is not defined'],
])("%s has one error", async (source, message) => {
  const { diagnostics } = await bind(`${PRELUDE}it = ${source}`);
  expect(diagnostics.map((each) => each.message)).toEqual([message]);
});
