import { checkPackage, describeProblem, parseSchema } from "../src/index.js";

async function check(text: string, location = "s.json") {
  return checkPackage(await parseSchema(text, location), () => Promise.resolve(undefined));
}

async function problemsOf(spec: object) {
  const problems = await check(JSON.stringify({ name: "p", ...spec }));
  return problems.map(({ severity, pointer, message }) => `${severity} ${pointer}: ${message}`);
}

const withProperty = (a: object) => ({ types: { "p:m:T": { properties: { a } } } });

test.each([
  [{}, "error #: it needs a `type`, a `$ref` or `oneOf`"],
  [{ type: "text" }, 'error #/type: "text" is not a type'],
  [{ type: "array" }, "error #: an array needs `items`"],
  [{ type: "array", items: { type: "int" } }, 'error #/items/type: "int" is not a type'],
  [{ oneOf: [{ type: "string" }] }, "error #/oneOf: a union needs at least two types"],
  [{ $ref: "T" }, 'error #/$ref: "T" is not a reference such as #/types/<token>'],
  [{ $ref: "#/types/p:m:Lost" }, "dangling #/$ref: p has no type p:m:Lost"],
  [{ $ref: "#/types/constructor" }, "dangling #/$ref: p has no type constructor"],
  [{ $ref: "#/resources/p:m:T" }, "dangling #/$ref: p has no resource p:m:T"],
  [
    { $ref: "/q/v1.0.0/schema.json#/types/q:m:T" },
    "warning #/$ref: the package q 1.0.0 is not available, so this value is untyped",
  ],
  [{ type: "integer", default: 1.5 }, "error #/default: 1.5 is not of the property's type"],
  [{ type: "boolean", const: "true" }, `error #/const: "true" is not of the property's type`],
  [{ type: "string", secret: "yes" }, "error #/secret: it must be boolean"],
  [{ type: 1 }, "error #/type: it must be string"],
])("the property %j has one problem", async (property, problem) => {
  expect(await problemsOf(withProperty(property))).toEqual([problem.replace("#", "#/types/p:m:T/properties/a")]);
});

test.each([
  [{ name: undefined }, "#: it must have required property 'name'"],
  [{ name: "../p" }, "#/name: it must match pattern"],
  [{ version: "1.0" }, "#/version: it must match pattern"],
  [{ resources: [] }, "#/resources: it must be object"],
  [{ meta: { moduleFormat: "(" } }, "#/meta/moduleFormat: this is not a regular expression"],
  [{ resources: { "q:m:R": {} } }, "#/resources/q:m:R: a token has to be like p:module:Name"],
  [{ resources: { R: {} } }, "#/resources/R: a token has to be like p:module:Name"],
  [{ resources: { "p:a/b:R": { requiredInputs: ["x"] } } }, '#/resources/p:a~1b:R/requiredInputs/0: "x" is required'],
  [{ provider: { methods: { m: "p:m:f" } } }, "#/provider/methods/m: there is no function p:m:f"],
  [{ provider: { methods: { m: "p:m:f" } }, functions: { "p:m:f": {} } }, "#/provider/methods/m: p:m:f has no input"],
  [{ functions: { "p:m:f": { multiArgumentInputs: ["x"] } } }, "#/functions/p:m:f/multiArgumentInputs: it has to list"],
  [{ config: { variables: { "a b": { type: "string" } } } }, "#/config/variables/a b: a property's name has to be"],
  [{ types: { "p:m:T": { type: "string" } } }, "#/types/p:m:T/type: a type has to be an object, or have an `enum`"],
  [{ types: { "p:m:T": { type: "object", enum: [] } } }, "#/types/p:m:T/type: an enum has to be of strings"],
  [{ types: { "p:m:T": { type: "string", enum: [{ value: 1 }] } } }, "#/types/p:m:T/enum/0/value: 1 is not of the"],
])("the schema %j has one error", async (spec, problem) => {
  expect(await problemsOf(spec)).toEqual([expect.stringContaining(`error ${problem}`)]);
});

test.each([
  ["a token of an allowed package", { allowedPackageNames: ["q"], resources: { "q:m:R": {} } }],
  ["a default of one member of a union", withProperty({ oneOf: [{ type: "string" }, { type: "number" }], default: 1 })],
  ["a type that refers to itself", withProperty({ $ref: "#/types/p:m:T" })],
  [
    "a reference to an overlay",
    { ...withProperty({ $ref: "#/resources/p:m:R" }), resources: { "p:m:R": { isOverlay: true } } },
  ],
])("%s is valid", async (_, spec) => {
  expect(await problemsOf(spec)).toEqual([]);
});

test("problems of shape and of meaning come in one run, in the order of their lines", async () => {
  const text = `name: p
resources:
  p:index:Thing:
    inputProperties:
      a: { type: text }
    isComponent: maybe
    requiredInputs: [b]
`;
  expect((await check(text, "s.yaml")).map(describeProblem)).toEqual([
    's.yaml:5: #/resources/p:index:Thing/inputProperties/a/type: "text" is not a type',
    "s.yaml:6: #/resources/p:index:Thing/isComponent: it must be boolean",
    's.yaml:7: #/resources/p:index:Thing/requiredInputs/0: "b" is required, and is not a property',
  ]);
});
