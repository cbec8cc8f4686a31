import { type ObjectType, openPackage } from "@purlin/schema";
import {
  arrangeModules,
  hasDefaults,
  optionsOf,
  pluginOf,
  relativePath,
  replaceOnChangesPaths,
  usageOf,
} from "../src/index.js";
import { AWKWARD, SHOP } from "./support/fixtures.js";

const ref = (name: string) => ({ $ref: `#/types/p:m:${name}` });
const containing = (name: string) => ({ properties: { a: ref(name) } });

const bound = openPackage({
  name: "p",
  types: {
    "p:m:Input": containing("Nested"),
    "p:m:Nested": { properties: { a: { type: "string", default: "x" } } },
    "p:m:Argument": {},
    "p:m:Result": {},
    "p:m:Unused": { properties: { a: { type: "array", items: ref("Unused") } } },
    "p:m:Rule": { properties: { "a.b": { type: "string", replaceOnChanges: true }, next: ref("Rule") } },
  },
  resources: {
    "p:m:R": {
      inputProperties: { a: { type: "array", items: { oneOf: [{ type: "string" }, ref("Input")] } } },
      properties: {
        key: { type: "string", replaceOnChanges: true },
        list: { type: "array", items: ref("Rule") },
        map: { type: "object", additionalProperties: ref("Rule") },
      },
    },
  },
  functions: { "p:m:f": { inputs: containing("Argument"), outputs: containing("Result") } },
});

test.each([
  ["Input", ["args"], true],
  ["Nested", ["args"], true],
  ["Argument", ["args", "plain"], false],
  ["Result", ["output", "result"], false],
  ["Rule", ["output"], false],
  ["Unused", ["output"], false],
])("the type %s is used as %j, and has defaults: %s", (name, uses, defaults) => {
  const type = bound.type(`p:m:${name}`) as ObjectType;
  expect(Object.entries(usageOf(type)).flatMap(([use, isUsed]) => (isUsed ? use : []))).toEqual(uses);
  expect(hasDefaults(type)).toBe(defaults);
});

test("replaceOnChanges reaches into lists and maps, and follows a recursive type once", () => {
  expect(replaceOnChangesPaths(bound.resource("p:m:R")!)).toEqual(["key", 'list[*]["a.b"]', 'map.*["a.b"]']);
});

test("modules are nested, sorted, and merged where they get one path", () => {
  const resources = { "p:z:A": {}, "p:a/B:B": {}, "p:old:C": {} };
  const { all, config } = arrangeModules(
    openPackage({ name: "p", resources, config: SHOP.config }),
    (module) => module.replace("old", "a/b"),
    (part) => part.toLowerCase(),
  );
  expect(all.map(({ path, resources }) => `${path.join("/")}: ${resources.map(({ name }) => name)}`)).toEqual([
    ": Provider",
    "a: ",
    "a/b: B,C",
    "config: ",
    "z: A",
  ]);
  expect(config?.path).toEqual(["config"]);
});

test.each([
  [[], ["a"], "./a"],
  [["a"], ["a", "b"], "./b"],
  [["a"], ["a"], "../a"],
  [["a", "b"], ["a", "c", "d"], "../c/d"],
])("from %j, %j is %s", (from, to, path) => {
  expect(relativePath(from, to)).toBe(path);
});

test("an option of the wrong type is unset", () => {
  const go = { text: "a", flag: true, list: ["a", 1], map: { a: "b", c: 1 } };
  const options = optionsOf(openPackage({ name: "p", language: { go } }), "go");
  expect([options.text("text"), options.flag("flag"), options.list("list"), options.map("map")]).toEqual([
    "a",
    true,
    ["a"],
    { a: "b" },
  ]);
  expect([options.text("flag"), options.flag("text"), options.list("map"), options.map("list")]).toEqual([
    undefined,
    false,
    undefined,
    {},
  ]);
});

const parameters = { name: "awkward", version: "2.0.0-beta.1", value: "aGVsbG8=" };
const bridge = { resource: true, name: "bridge", version: "0.5.0", server: "https://plugins.example.com" };

test.each([
  ["an ordinary package", SHOP, { resource: true, name: "shop", version: "1.2.0" }],
  ["a package with no version", { name: "p" }, { resource: true, name: "p" }],
  ["a parameterized package", AWKWARD, { ...bridge, parameterization: parameters }],
  [
    "an extension",
    { ...AWKWARD, parameterization: undefined, extensionParameterization: AWKWARD.parameterization },
    { ...bridge, extensionParameterization: parameters },
  ],
])("the plugin of %s", (_, spec, manifest) => {
  expect(pluginOf(openPackage(spec)).manifest).toEqual(manifest);
});
