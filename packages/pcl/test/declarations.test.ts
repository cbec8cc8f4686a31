import type { NodeOf } from "../src/index.js";
import { bind, PRELUDE, projectOf, show, showType } from "./support.js";

const shelf = (body: string) => `${PRELUDE}resource "it" "shop:index:Shelf" {\n${body}\n}`;
const withOption = (option: string) => shelf(`name = "a"\noptions {\n${option}\n}`);

async function resourceOf(source: string) {
  return (await projectOf(source)).root.nodes.at(-1) as NodeOf<"resource">;
}

test.each([
  ['config "a" {}', "dynamic"],
  ['config "a" { default = 1 }', "number"],
  ['config "a" "int" { nullable = true }', "optional(int)"],
  ['config "a" "int" { default = null }', "optional(int)"],
  ['config "a" "set(tuple([bool, any]))" {}', "list([bool, dynamic])"],
  ['config "a" "string" { secret = true }', "output(string)"],
  ['config "storedAsSecret" "string" {}', "output(string)"],
])("%s declares a variable of the type %s", async (source, type) => {
  const { root } = await projectOf(source, { isSecret: (key) => key === "storedAsSecret" });
  expect(showType((root.nodes[0] as NodeOf<"config">).variable.type)).toBe(type);
});

test.each([
  ['size = "3"', "3"],
  ["size = text", "int(text)"],
  ["size = null", undefined],
  ["size = maybe.a", "maybe.a"],
  ["size = shelf.name", "apply(shelf.name => int(name))"],
  ['slots = ["1", n]', "tuple(1, n)"],
  ["slots = list", "for(list, int(item))"],
  ["tags = map", "for(map, key, string(item))"],
  [
    "tags = shelf.door",
    'apply(shelf.door => conditional(==(door, null), null, object("width", string(nonNull(door).width))))',
  ],
  ['door = n > 1 ? { width = "1" } : null', 'conditional(>(n, 1), object("width", 1), null)'],
  ["door = shelf.door", "shelf.door"],
  ['mount = { on = "wall", screws = "4" }', 'object("on", "wall", "screws", 4)'],
  ['mount = { on = "floor", screws = 4 }', 'object("on", "floor", "screws", "4")'],
])("the input %s is bound as %s", async (input, bound) => {
  const [, given] = (await resourceOf(shelf(`name = "a"\n${input}`))).inputs;
  expect(given && show(given.value)).toBe(bound);
});

test.each([
  ["true", "bool", "optional(Shelf)"],
  ["n", "count", "list(Shelf)"],
  ["list", "list", "list(Shelf)"],
  ["map", "map", "map(Shelf)"],
  ["any", "map", "map(Shelf)"],
  ["shelf.slots", "list", "output(list(Shelf))"],
])("the range %s repeats over a %s, and the variable is a %s", async (range, over, type) => {
  const { repeat, variable } = await resourceOf(withOption(`range = ${range}`));
  expect([repeat?.over, showType(variable.type)]).toEqual([over, type]);
});

test.each([
  ["hidden", "secret(value)"],
  ["derived", "secret(value)"],
  ["secret(list)", "secret(value)"],
  ["shelf.codes", "secret(value)"],
  ["unsecret(hidden)", "value"],
  ["list", "value"],
])("in the range %s, range.value is %s", async (range, value) => {
  const body = `name = range.value\noptions {\nrange = ${range}\nreplacementTrigger = range.value\nprotect = range.value == "a"\n}`;
  const { inputs, options } = await resourceOf(`derived = [for each in hidden : each]\n${shelf(body)}`);
  expect([inputs[0]!.value, options.replacementTrigger!].map(show)).toEqual([value, value]);
  expect(show(options.protect!)).toBe('==(value, "a")');
});

test("property paths are spelled as the engine reads them", async () => {
  const { options } = await resourceOf(
    withOption('ignoreChanges = [name, tags["a.b"], slots[0], door.width, "any.text"]'),
  );
  expect(options.ignoreChanges).toEqual(["name", 'tags["a.b"]', "slots[0]", "door.width", "any.text"]);
});

test.each([
  ["[shelf, till]", "tuple(shelf, till)"],
  ["{ a = shelf }", "tuple(shelf)"],
  ["[shelf, n > 1 ? till : null]", "resources(shelf, conditional(>(n, 1), till, null))"],
])("dependsOn = %s is bound as %s", async (written, bound) => {
  expect(show((await resourceOf(withOption(`dependsOn = ${written}`))).options.dependsOn!)).toBe(bound);
});

test.each(
  [
    ['variable "a" {}', 'there is no block "variable"'],
    ['resource "a" {}', 'this "resource" has the wrong number of labels'],
    ['config "a" "strng" {}', 'there is no type "strng"'],
    ['config "a" "list" {}', "this is not a type"],
    ['config "a" { secret = "yes" }', '"secret" has to be true or false'],
    ['config "a" { type = "int" }', '"config" takes no "type"'],
    ['output "a" {}', 'an output needs a "value"'],
    ['output "a" { value = 1 }\noutput "a" { value = 2 }', '"a" is declared already, at main.pp:1'],
    ['hook before "a" {}', 'a hook is for "resource" or for "error"'],
    ['hook error "a" {}', 'a hook needs a "command"'],
    ['read "a" "shop:index:Shelf" {}', '"read" needs an "id"'],
    ['read "a" "shop:checkout:Till" { id = "a" }', "shop:checkout/till:Till cannot be read"],
    ['component "a" {}', 'a component needs a folder, or a "token"'],
    ['component "a" "./missing" {}', "there are no .pp files in missing"],
    ['component "a" "/a" {}', "a component's folder has to be relative"],
    ["package {}", "this package has no name"],
    [shelf('name = "a"\nfinish = "pine"'), "this is not a value of shop:index:Finish"],
    [shelf('name = "a"\nsize = 1.5'), "this is of the type number, and int is needed"],
    [shelf('name = "a"\ndoor = {}'), 'shop:index:Door needs "width"'],
    [shelf('name = "a"\nmount = 1'), "this is of the type int, and shop:index:Wall or shop:index:Floor is needed"],
    [shelf('name = "a"\nfixed = shelf.name == "a"'), "this is an output, and a plain value is needed"],
    [withOption('protect = shelf.name == "a"'), "this is an output or a secret, and a plain value is needed"],
    [withOption("providers = []"), '"options" takes no "providers"'],
    [withOption("ignoreChanges = [colour]"), 'there is no property "colour"'],
    [withOption("ignoreChanges = list"), '"ignoreChanges" has to be written out, as a list'],
    [withOption('customTimeouts = { creat = "1m" }'), 'there is no "creat" in customTimeouts'],
    [withOption("dependsOn = [n]"), "this is of the type int, and resource is needed"],
  ].map(([source, message]) => [message, source]),
)("one error: %s", async (message, source) => {
  expect((await bind(source)).diagnostics.map((each) => each.message)).toEqual([message]);
});

describe("components", () => {
  const inner = 'config "a" "string" {}\nconfig "b" "string" { default = "" }\noutput "a" { value = a }';

  test("an argument is an output only if some caller passes one, however deeply", async () => {
    const { components } = await projectOf({
      "main.pp": 'component "x" "./my-outer" { a = secret("a") }',
      "my-outer/main.pp": 'config "a" "string" {}\ncomponent "y" "../inner" {\na = a\nb = "b"\n}',
      "inner/main.pp": inner,
    });
    expect(components.map(({ name }) => name)).toEqual(["Inner", "MyOuter"]);
    const configs = components[0]!.nodes.filter((node) => node.kind === "config");
    expect(configs.map(({ variable }) => showType(variable.type))).toEqual(["output(string)", "string"]);
  });

  test("a cycle through an argument is broken by a deferred output", async () => {
    const { root, components } = await projectOf({
      "main.pp": 'component "x" "./inner" { a = y.a }\ncomponent "y" "./inner" { a = x.a }',
      "inner/main.pp": inner,
    });
    expect(root.nodes.map(({ kind }) => kind)).toEqual(["deferred", "component", "component", "resolve"]);
    expect(components[0]?.nodes[0]).toMatchObject({ logicalName: "a", isRecorded: false });
  });

  test("arguments and outputs are checked", async () => {
    const { diagnostics } = await bind({ "main.pp": 'component "x" "./inner" {}\nv = x.b', "inner/main.pp": inner });
    expect(diagnostics.map(({ message }) => message)).toEqual([
      'the component Inner needs "a"',
      'component has no property "b"',
    ]);
  });
});
