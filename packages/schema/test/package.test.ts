import { describeType, loadPackage, openPackage, parseSchema } from "../src/index.js";

const STRING = { type: "string" };
const open = (spec: object) => openPackage({ name: "p", ...spec });
const names = (members: readonly { name: string }[] | undefined) => members?.map(({ name }) => name);

test.each([
  [{ type: "integer" }, "integer"],
  [{ type: "array", items: { type: "object", additionalProperties: { type: "boolean" } } }, "list of map of boolean"],
  [{ type: "object" }, "map of string"],
  [{ oneOf: [STRING, { type: "number" }] }, "(string or number)"],
  [{ $ref: "pulumi.json#/Any" }, "any"],
  [{ $ref: "pulumi.json#/Json" }, "any"],
  [{ $ref: "pulumi.json#/Asset" }, "asset"],
  [{ $ref: "pulumi.json#/Archive" }, "archive"],
  [{ $ref: "#/types/p:a%2Fb:Object" }, "object Object"],
  [{ $ref: "/p/v9.0.0/schema.json#/types/p:a/b:Object" }, "object Object"],
  [{ type: "string", $ref: "#/types/p:index:Enum" }, "enum Enum"],
  [{ $ref: "#/resources/p:index:Resource" }, "resource Resource"],
  [{ $ref: "#/provider" }, "resource Provider"],
  [{ $ref: "#/types/p:index:Lost" }, "any"],
  [{ type: "string", $ref: "#/types/p:index:Lost" }, "string"],
])("%j is bound as %s", (type, described) => {
  const [variable] = open({
    config: { variables: { a: type } },
    types: { "p:a/b:Object": {}, "p:index:Enum": { type: "string", enum: [{ value: "x" }] } },
    resources: { "p:index:Resource": {} },
  }).config();
  expect(describeType(variable!.type, ({ kind, definition }) => `${kind} ${definition.name}`)).toBe(described);
});

test.each([
  [undefined, "p:index:R", ""],
  [undefined, "p:apps/v1:R", "apps/v1"],
  ["(.*)(?:/[^/]*)", "p:s3/bucket:R", "s3"],
  ["(.*)(?:/[^/]*)", "p:index/thing:R", ""],
  ["(?P<module>.*)/.*", "p:s3/bucket:R", "s3"],
])("with the module format %s, %s is in the module '%s'", (moduleFormat, token, module) => {
  expect(open({ meta: { moduleFormat }, resources: { [token]: {} } }).resource(token)?.module).toBe(module);
});

test("lists are sorted, begin with the provider, and leave out overlays and methods", () => {
  const bound = open({
    version: "v1.2.3",
    resources: { "p:m:B": { methods: { go: "p:m:B/go" } }, "p:m:A": {}, "p:m:C": { isOverlay: true } },
    functions: { "p:m:f": {}, "p:m:B/go": { inputs: { properties: { __self__: STRING, to: STRING } } } },
  });
  expect(bound.version).toBe("1.2.3");
  expect([names(bound.resources()), names(bound.functions())]).toEqual([["Provider", "A", "B"], ["f"]]);
  expect(bound.resource("p:m:B")?.methods).toMatchObject([{ name: "go", function: { inputs: [{ name: "to" }] } }]);
  expect(bound.resource("p:m:A")).toBe(bound.resources()[1]);
});

test("an extension has no provider", () => {
  expect(open({ extensionParameterization: { baseProvider: { name: "q", version: "1.0.0" } } }).resources()).toEqual(
    [],
  );
});

test("outputs leave out what the base classes have, and a provider's non-string config", () => {
  const properties = { id: STRING, urn: STRING, size: { type: "integer" }, zone: STRING };
  const resources = { "p:m:Component": { isComponent: true, properties }, "p:m:Custom": { properties } };
  const bound = open({ provider: { properties }, resources });
  expect(bound.resources().map(({ kind, outputs }) => [kind, names(outputs)])).toEqual([
    ["provider", ["zone"]],
    ["component", ["id", "size", "zone"]],
    ["custom", ["size", "zone"]],
  ]);
});

test("a resource has its aliases, its state, and the details of its inputs", () => {
  const a = { ...STRING, plain: true, secret: true, default: "x", defaultInfo: { environment: ["A"] } };
  const spec = {
    aliases: ["p:m:Old", { type: "p:m:Older" }, {}],
    inputProperties: { a, b: { ...STRING, const: "b" } },
    requiredInputs: ["a"],
    stateInputs: { properties: { c: STRING } },
  };
  expect(open({ resources: { "p:m:R": spec } }).resource("p:m:R")).toMatchObject({
    aliases: ["p:m:Old", "p:m:Older"],
    state: [{ name: "c" }],
    inputs: [
      { required: true, secret: true, type: { plain: true }, default: { value: "x", environment: ["A"] } },
      { required: false, secret: false, type: { plain: false }, default: undefined, constant: "b" },
    ],
  });
});

test.each([
  [{}, { outputs: undefined, returns: undefined }],
  [{ outputs: { properties: { a: STRING } } }, { outputs: [{ name: "a" }], returns: undefined }],
  [{ returnType: { type: "object", properties: { a: STRING } } }, { outputs: [{ name: "a" }], returns: undefined }],
  [{ outputs: { type: "object" } }, { outputs: [], returns: undefined }],
  [{ returnType: { ...STRING, plain: true } }, { outputs: undefined, returns: { kind: "string" }, isPlain: true }],
  [{ outputs: { type: "object", additionalProperties: STRING } }, { outputs: undefined, returns: { kind: "map" } }],
  [{ plain: false }, { outputs: [], isOutputOnly: true }],
  [
    { inputs: { properties: { a: STRING, b: STRING } }, multiArgumentInputs: ["b", "a"] },
    { isPositional: true, inputs: [{ name: "b" }, { name: "a" }] },
  ],
])("the function %j", (spec, expected) => {
  expect(open({ functions: { "p:m:f": spec } }).function("p:m:f")).toMatchObject(expected);
});

test("a member is bound only when it is read", () => {
  const bound = open({ resources: { "p:m:Good": {}, "p:m:Bad": { inputProperties: { a: {} } } } });
  expect([bound.resource("p:m:Good")?.inputs, bound.problems]).toEqual([[], []]);
  expect([bound.resource("p:m:Bad")?.inputs.length, bound.problems.length]).toEqual([1, 1]);
});

test("packages that refer to each other are each loaded once", async () => {
  const referring = (name: string, to: string) => {
    const other = { $ref: `/${to}/v1.0.0/schema.json#/types/${to}:m:T` };
    return JSON.stringify({ name, config: { variables: { a: other, b: other } }, types: { [`${name}:m:T`]: {} } });
  };
  const asked: string[] = [];
  const bound = await loadPackage(await parseSchema(referring("p", "q"), "p.json"), (name, version) => {
    asked.push(`${name} ${version}`);
    return Promise.resolve(referring(name, name === "q" ? "r" : "q"));
  });
  expect(asked).toEqual(["q 1.0.0", "r 1.0.0"]);
  expect(bound.config()[0]?.type).toMatchObject({ definition: { token: "q:m:T", package: { version: "1.0.0" } } });
});
