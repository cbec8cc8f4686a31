import { fileURLToPath } from "node:url";
import { type PropertyMap, Secret, Unknown } from "@purlin/model";
import { createClient, createNetwork, fromWireProperties, toWireProperties } from "@purlin/protocol";
import { DiffResponse_DiffChanges, ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { FUNCTIONS } from "@purlin/terraform-functions";
import { component } from "../src/provider.js";

const network = createNetwork();
const cwd = fileURLToPath(new URL("..", import.meta.url));
const { services } = component({ cwd, env: { HOME: "/home/user" }, args: [], network, output() {} });
const provider = createClient(
  ResourceProviderDefinition,
  network.connect((await network.listen(services, "memory")).address),
);

async function call(name: string, args: PropertyMap) {
  const reply = await provider.invoke({ tok: `terraform-functions:index:${name}`, args: toWireProperties(args) });
  return fromWireProperties(reply.return).result;
}

describe("a function", () => {
  test.each<[string, PropertyMap, unknown]>([
    ["cidrsubnet", { prefix: "10.0.0.0/16", bits: 8, subnet: "2" }, "10.0.2.0/24"],
    ["format", { format: "%s-%03d", values: ["web", 7] }, "web-007"],
    ["merge", {}, {}],
    ["fileexists", { path: "package.json" }, true],
    ["pathexpand", { path: "~/.ssh" }, "/home/user/.ssh"],
    ["evaluate", { expression: "0.1 + 0.2" }, "0.3"],
    ["evaluate", { expression: "[for k, v in s : k]", variables: '{"s": ["b", "a"]}' }, "[0,1]"],
    [
      "evaluate",
      { expression: "[for k, v in s : k]", variables: '{"s": ["b", "a"]}', layout: "{ s = set(any) }" },
      '["a","b"]',
    ],
  ])("%s of %j", async (name, args, result) => {
    expect(await call(name, args)).toEqual(result);
  });

  test.each<[string, PropertyMap, string]>([
    ["join", { separator: "-", lists: [["a", new Secret("b")]] }, "a-b"],
    ["evaluate", { expression: "upper(a)", variables: new Secret('{"a": "b"}') }, '"B"'],
    ["sensitive", { value: "a" }, "a"],
  ])("%s gives a secret", async (name, args, value) => {
    const result = await call(name, args);
    expect([result instanceof Secret, (result as Secret).value]).toEqual([true, value]);
  });

  test("of an unknown is unknown", async () => {
    expect(await call("length", { value: ["a", new Unknown()] })).toBeInstanceOf(Unknown);
  });

  test.each<[string, PropertyMap, string]>([
    ["uper", {}, "there is no function terraform-functions:index:uper"],
    ["max", { numbers: 1 }, '"numbers" has to be a list of arguments'],
    ["parseint", { text: "ffffffffffffffffff", base: 16 }, "more digits than a program keeps"],
    ["evaluate", { expression: "1 +" }, "this is not a Terraform expression"],
    ["evaluate", { expression: "1", variables: "{hunter2" }, '"variables" has to be a JSON object'],
    ["evaluate", { expression: "1 + abs(a)", variables: '{"a": "hunter2"}' }, "abs(a): the argument"],
  ])("%s of %j fails, and quotes no value", async (name, args, message) => {
    const error = await call(name, args).catch((thrown) => thrown);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain("hunter2");
  });
});

describe("terraform_data", () => {
  async function change(olds: PropertyMap, news: PropertyMap) {
    const { changes, replaces } = await provider.diff({ olds: toWireProperties(olds), news: toWireProperties(news) });
    return replaces.length > 0 ? "replace" : changes === DiffResponse_DiffChanges.DIFF_SOME ? "update" : "same";
  }

  test.each<[PropertyMap, PropertyMap, string]>([
    [{ input: { a: 1 } }, { input: { a: 1 } }, "same"],
    [{}, { input: null }, "same"],
    [{ triggersReplace: [{ a: null }] }, { triggersReplace: [{}] }, "same"],
    [{ input: {} }, { input: { a: null } }, "update"],
    [{ input: { a: 1 } }, { input: {} }, "update"],
    [{ triggersReplace: "a" }, { triggersReplace: new Secret("a") }, "same"],
    [{ input: 1 }, { input: 2 }, "update"],
    [{ input: 1 }, { input: new Unknown() }, "update"],
    [{ input: 1 }, { input: 1, triggersReplace: ["a"] }, "replace"],
  ])("from %j to %j is %s", async (olds, news, expected) => {
    expect(await change(olds, news)).toBe(expected);
  });

  test("repeats its input as its output, and has no ID in a preview", async () => {
    const properties = toWireProperties({ input: new Secret("a") });
    const created = await provider.create({ properties });
    expect(created.id).toMatch(/^[\da-f-]{36}$/);
    expect(created.properties).toEqual({ ...properties, output: properties.input });
    expect((await provider.create({ properties, preview: true })).id).toBe("");
    expect((await provider.update({ news: { input: 2 } })).properties).toEqual({ input: 2, output: 2 });
  });

  test("that was imported as tainted is replaced, also after a refresh", async () => {
    const inputs = { input: 1 };
    const { properties } = await provider.read({ id: "a", inputs, properties: { ...inputs, __tainted: true } });
    expect(await change(properties!, inputs)).toBe("replace");
    const healthy = await provider.read({ id: "a", inputs, properties: inputs });
    expect(healthy.properties).toEqual({ input: 1, output: 1 });
  });
});

test("the schema has each function, with its parameters in order", async () => {
  const { functions, resources } = JSON.parse((await provider.getSchema({})).schema);
  expect(Object.keys(functions)).toHaveLength(FUNCTIONS.size + 1);
  expect(functions["terraform-functions:index:cidrsubnets"]).toMatchObject({
    multiArgumentInputs: ["prefix", "bits"],
    outputs: { type: "array", items: { type: "string" } },
  });
  expect(Object.keys(resources)).toEqual(["terraform-functions:index:Data"]);
});
