import { hasParts, type NodeOf } from "../src/index.js";
import { PRELUDE, projectOf, show, showType } from "./support.js";

async function repeated(range: string, locals = "") {
  const resource = `resource "each" "shop:index:Shelf" {\nname = "a"\ntags = { a = toJSON(range.value) }\noptions { range = ${range} }\n}`;
  const { root } = await projectOf(`${PRELUDE}${locals}\n${resource}`);
  return root.nodes.at(-1) as NodeOf<"resource">;
}

test.each([
  ['[shelf.name, "b"]', "[output(string), output(string)]"],
  ["length([shelf.name])", "int"],
  ["concat(list, [shelf.name])", "list(output(string))"],
  ["concat(any, [shelf.name])", "list(output(dynamic))"],
  ["concat([for item in list : [{ a = item, b = shelf.name }]]...)", "list({a: string, b: output(string)})"],
  ["merge(map, { a = shelf.slots[0] })", "map(output(int))"],
  ["n > 0 ? [shelf.name] : []", "list(output(string))"],
  ["{ (text) = shelf.name }", "map(output(string))"],
  ['lookup({ a = [shelf.name] }, text, ["b"])', "list(output(string))"],
  ["[for item in [{ on = n > 0, id = shelf.id }] : item.id if item.on]", "list(output(string))"],
  ["(n > 0 ? [shelf.name] : null) == null ? 0 : 1", "int"],
  ["concat(list, shelf.codes)", "output(list(dynamic))"],
])("the range %s has the type %s", async (range, type) => {
  expect(showType((await repeated(range)).repeat!.collection.type)).toBe(type);
});

test.each([
  "{ for key, item in items : key => item if item.on }",
  "{ for key, item in { for key, item in items : key => item if item.on } : key => item.id }",
  "{ for key, item in items : item.on => item.id... }",
  "shelf.size > 0 ? items : {}",
  "shelf.size > 0 ? [till.urn] : [shelf.id, shelf.name]",
  "secret(items)",
  "unsecret(secret(items))",
  "(shelf.size > 0 ? { all = items } : { all = {} }).all",
  "(shelf.size > 0 ? [items] : [])[0]",
  "merge(shelf.size > 0 ? items : {}, items)",
  "concat(shelf.codes, [shelf.id])",
  "concat([for code in shelf.codes : [till.urn]]...)",
  "merge([for name in list : shelf.size > 0 ? items : {}]...)",
  'lookup(shelf.size > 0 ? { all = items } : {}, "all", {})',
  "singleOrNone(shelf.size > 0 ? [items] : [])",
  "(shelf.size > 0 ? [{ id = shelf.id }] : [])[*].id",
  "shelf.size > 0 ? items : [shelf.id]",
])("the keys of the range %s do not wait for its values", async (range) => {
  const items = "items = { for name in list : name => { on = shelf.size > 0, id = till.urn } }\nchosen = ";
  const { repeat } = await repeated("chosen", items + range);
  expect([hasParts(repeat!.collection.type), repeat!.value.type.kind]).toEqual([true, "output"]);
});

test("an output keeps its parts on the way into a component and out of it", async () => {
  const { root } = await projectOf({
    "main.pp": `${PRELUDE}component "c" "./part" { given = shelf.size > 0 ? [shelf.id] : [] }\nback = c.back`,
    "part/main.pp":
      'config "given" "list(string)" {\nplain = true\nsecret = true\n}\noutput "back" {\nvalue = given\nplain = true\n}',
  });
  expect(hasParts((root.nodes.at(-1) as NodeOf<"local">).value.type)).toBe(true);
});

test("an instance's element does not wait for those of the other instances", async () => {
  const resource = 'resource "each" "shop:index:Shelf" {\nname = element(ids, range.key)\noptions { range = 2 }\n}';
  const { root } = await projectOf(`${PRELUDE}ids = concat([shelf.id], ["b"])\n${resource}`);
  expect(show((root.nodes.at(-1) as NodeOf<"resource">).inputs[0]!.value)).toBe("element(ids, i)");
});

test.each([
  ["list(string)", ['["a"]', "[shelf.name]"], "list(output(string))"],
  ["list(string)", ["[shelf.name]", "shelf.codes"], "output(list(string))"],
  [
    "object({a = int, b = optional(string)})",
    ["{ a = 1 }", "{ a = 2, b = shelf.id }", "any"],
    "{a: int, b: output(optional(string))}",
  ],
  ["any", ["{ a = shelf.id, b = 1 }", "{}"], "optional(map(output(dynamic)))"],
  ["any", ["[shelf.id]", '"a"'], "output(dynamic)"],
])("a plain argument of the type %s that is given %j is held as %s", async (declared, values, type) => {
  const calls = values.map((value, at) => `component "c${at}" "./part" { given = ${value} }\n`).join("");
  const { components } = await projectOf({
    "main.pp": PRELUDE + calls,
    "part/main.pp": `config "given" "${declared}" { plain = true }`,
  });
  expect(showType((components[0]!.nodes[0] as NodeOf<"config">).variable.type)).toBe(type);
});

test("only a plain output of a component is not wrapped, and a secret argument is never recorded", async () => {
  const { root, components } = await projectOf({
    "main.pp": 'component "c" "./part" {\na = 1\nb = 2\nc = 3\n}\nboth = [c.kept, c.wrapped]',
    "part/main.pp": `config "a" "int" {}\nconfig "b" "int" { secret = true }\nconfig "c" "int" { recorded = false }
      output "kept" {\nvalue = [b]\nplain = true\n}\noutput "wrapped" { value = [b] }`,
  });
  expect(showType((root.nodes[1] as NodeOf<"local">).value.type)).toBe("[[output(int)], output([int])]");
  expect(components[0]!.nodes.slice(0, 3)).toMatchObject([true, false, false].map((isRecorded) => ({ isRecorded })));
});

test.each([
  ["after(list, 1)", "1"],
  ["after(shelf, 1)", "apply(shelf.urn => 1)"],
  ["after([shelf, shelf.name], 1)", "apply(output(tuple(shelf.urn, shelf.name)) => 1)"],
])("%s is bound as %s", async (source, bound) => {
  const { root } = await projectOf(`${PRELUDE}value = ${source}`);
  expect(show((root.nodes.at(-1) as NodeOf<"local">).value)).toBe(bound);
});

test("a secret stays known as one on its way into a component and out of it, so a range keeps it secret", async () => {
  const each = (range: string) =>
    `resource "each" "shop:index:Shelf" {\nname = range.value\noptions { range = ${range} }\n}\n`;
  const { root, components } = await projectOf({
    "main.pp": `${PRELUDE}component "c" "./part" { given = hidden }\n${each("c.back")}`,
    "part/main.pp": `config "given" "map(string)" {}\noutput "back" { value = given }\n${each("given")}`,
  });
  for (const { nodes } of [root, ...components])
    expect(show((nodes.at(-1) as NodeOf<"resource">).inputs[0]!.value)).toBe("secret(value)");
});

test("a plain argument of the type any stays so in a component that also handles other kinds of value", async () => {
  const { components } = await projectOf({
    "main.pp": `${PRELUDE}component "c" "./part" { given = [shelf.id] }`,
    "part/main.pp": 'config "given" "any" { plain = true }\nname = can(concat(given)) ? given[0] : given.name',
  });
  expect(showType((components[0]!.nodes[0] as NodeOf<"config">).variable.type)).toBe("output(dynamic)");
});
