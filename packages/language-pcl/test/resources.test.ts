import { existsSync } from "node:fs";
import { join } from "node:path";
import { asUrn, OutputValue, ResourceReference, Secret, STACK_TYPE, Unknown } from "@purlin/model";
import { createClient, createNetwork, fromWireProperties, toWireProperties } from "@purlin/protocol";
import { type Callback, CallbacksDefinition } from "@purlin/protocol/pulumi/callback";
import {
  ErrorHookRequest,
  ErrorHookResponse,
  ResourceHookRequest,
  ResourceHookResponse,
  Result,
} from "@purlin/protocol/pulumi/resource";
import { folderWith, run, runOk, urnOf } from "./fake-monitor.js";

const shelf = (name: string, ...lines: string[]) => `resource "${name}" "shop:index:Shelf" {\n${lines.join("\n")}\n}\n`;
const A = shelf("a", 'label = "a"');
const TILL = 'resource "till" "shop:checkout:Till" {}\n';
const NORTH = 'resource "north" "pulumi:providers:shop" {}\n';
const NORTH_REFERENCE = `${urnOf("north", "pulumi:providers:shop")}::north-id`;

test("a resource gets what its SDK would add: defaults, secrets, aliases and the plugin's version", async () => {
  const { resources } = await runOk(shelf("a", 'label = "a"', "size = { widthCm = 80 }", 'lockCode = "1234"'));
  expect(resources.a?.inputs).toEqual({
    label: "a",
    finish: "oak",
    size: { widthCm: 80, depthCm: 30.5 },
    lockCode: new Secret("1234"),
  });
  expect(resources.a).toMatchObject({
    custom: true,
    parent: urnOf("p-dev", STACK_TYPE),
    version: "1.2.0",
    aliases: [{ alias: { value: { type: "shop:index:Board" } } }],
    additionalSecretOutputs: ["lockCode"],
    replaceOnChanges: ["label"],
  });
});

test.each([
  [{}, 3],
  [{ SHOP_RETRIES: "5" }, 5],
  [{ SHOP_RETRIES: "many" }, 3],
])("with the environment %j, a default is %d", async (env, retries) => {
  expect((await runOk(NORTH, { env })).resources.north?.inputs).toEqual({ retries });
});

test.each<[string, object]>([
  ["parent = a", { parent: urnOf("a") }],
  ["provider = north", { provider: NORTH_REFERENCE }],
  ["dependsOn = [a]", { dependencies: [urnOf("a")] }],
  ["deletedWith = a", { deletedWith: urnOf("a") }],
  ["replaceWith = [a]", { replaceWith: [urnOf("a")] }],
  ["protect = false", { protect: false }],
  ["retainOnDelete = true", { retainOnDelete: true, protect: undefined }],
  ["deleteBeforeReplace = false", { deleteBeforeReplace: false, deleteBeforeReplaceDefined: true }],
  ['import = "b-1"', { importId: "b-1" }],
  ['version = "1.1.0"', { version: "1.1.0" }],
  ["ignoreChanges = [size.widthCm]", { ignoreChanges: ["size.widthCm"] }],
  ["additionalSecretOutputs = [label]", { additionalSecretOutputs: ["label", "lockCode"] }],
  ['customTimeouts = { delete = "1m" }', { customTimeouts: { create: "", delete: "1m" } }],
  ["replacementTrigger = [a.label]", { replacementTrigger: ["a"] }],
  ['aliases = ["urn:old"]', { aliases: [{ alias: { $case: "urn", value: "urn:old" } }, {}] }],
  ["aliases = [{ noParent = true }]", { aliases: [{ alias: { value: { parent: { $case: "noParent" } } } }, {}] }],
])("the option %s", async (option, request) => {
  expect((await runOk(A + NORTH + shelf("b", 'label = "b"', `options { ${option} }`))).resources.b).toMatchObject(
    request,
  );
});

test("a value carries the dependencies and the secrecy of the outputs that it comes from", async () => {
  const { resources } = await runOk(
    shelf("a", 'label = "a"', 'lockCode = "1234"') +
      shelf("b", "label = a.id", 'tags = { x = "${a.lockCode}!", y = "y" }'),
  );
  expect(resources.b).toMatchObject({
    inputs: { label: "a-id", tags: { x: new Secret("1234!"), y: "y" } },
    dependencies: [urnOf("a")],
    propertyDependencies: { label: { urns: [urnOf("a")] }, finish: { urns: [] } },
  });
});

test("in a preview, what depends on a missing output is unknown, and is not invoked", async () => {
  const source = A + shelf("b", 'label = "${a.id}!"', 'slots = [invoke("shop:index:getPrice", { item = a.id }).cents]');
  const { resources, requests } = await runOk(source, { dryRun: true });
  expect(resources.b?.inputs).toEqual({ finish: "oak", label: new Unknown(), slots: [new Unknown()] });
  expect(requests.invoke).toBeUndefined();
});

test.each([
  ["2", "range.value", { "b-0": "0", "b-1": "1" }],
  ['["x"]', "range.value", { "b-0": "x" }],
  ['{ k = "x" }', '"${range.key}=${range.value}"', { "b-k": "k=x" }],
  ["true", '"x"', { b: "x" }],
  ["false", '"x"', {}],
  ['split(",", a.label)', "range.value", { "b-0": "a" }],
  ['secret({ k = "x" })', "range.value", { "b-k": new Secret("x") }],
  ['secret({ k = "x" })', "range.key", { "b-k": "k" }],
])("the range %s with the label %s", async (range, label, labels) => {
  const { resources } = await runOk(A + shelf("b", `options { range = ${range} }`, `label = ${label}`));
  expect(Object.fromEntries(Object.entries(resources).map(([name, { inputs }]) => [name, inputs.label]))).toEqual({
    a: "a",
    ...labels,
  });
});

describe("a range that only the provider makes secret", () => {
  const respond = ({ name }: { name: string }) =>
    name === "a" ? { object: toWireProperties({ slots: new Secret([4]) }) } : {};

  test("makes the inputs that use its elements secret", async () => {
    const source = A + shelf("b", "options { range = a.slots }", 'label = "${range.key}!"', "slots = [range.value]");
    expect((await runOk(source, { respond })).resources["b-0"]?.inputs).toEqual({
      finish: "oak",
      label: "0!",
      slots: new Secret([4]),
    });
  });

  test.each([
    ['resource "b" "shop:checkout:Till"', "lanes"],
    ['component "b" "./inner"', "n"],
  ])("is not passed in plain to %s", async (block, input) => {
    const main = `${A}${block} {\noptions { range = a.slots }\n${input} = range.value\n}`;
    const { error, resources } = await run({ "main.pp": main, "inner/main.pp": 'config "n" "int" {}' }, { respond });
    expect(error).toContain(`the range is secret, and "${input}" takes a plain value`);
    expect(Object.keys(resources)).toEqual(["a"]);
  });
});

test("a local component is the parent of its resources, and depending on it means depending on them", async () => {
  const { resources, outputs, outputsOf } = await runOk({
    "main.pp": `component "row" "./row" { text = "t" }\n${shelf("b", 'label = "b"', "options { dependsOn = [row] }")}output "it" { value = row.id }`,
    "row/main.pp": `config "text" "string" {}\n${shelf("a", "label = text")}output "id" { value = a.id }`,
  });
  const row = urnOf("row", "components:index:Row");
  expect(resources).toMatchObject({
    row: { custom: false, remote: false, inputs: { text: "t" } },
    "row-a": { parent: row, inputs: { label: "t" } },
    b: { dependencies: [urnOf("row-a")] },
  });
  expect([outputsOf(row), outputs]).toEqual([{ id: "row-a-id" }, { it: "row-a-id" }]);
});

describe("components that refer to each other", () => {
  const main = 'component "x" "./c" { other = y.text }\ncomponent "y" "./c" { other = x.text }';
  const inner = (output: string) =>
    `config "other" "string" {}\n${shelf("a", "label = other")}output "text" { value = ${output} }`;

  test("get each other's outputs", async () => {
    const { resources } = await runOk({ "main.pp": main, "c/main.pp": inner('"t"') });
    expect([resources["x-a"]?.inputs.label, resources["y-a"]?.inputs.label]).toEqual(["t", "t"]);
  });

  test("fail if their values really are a cycle", async () => {
    expect((await run({ "main.pp": main, "c/main.pp": inner("a.label") })).error).toContain("wait for each other");
  });
});

test("a remote component gets constants, references, and the origin of each output", async () => {
  const { resources } = await runOk(
    `${A}${NORTH}resource "till" "shop:checkout:Till" {\nshelf = a\noptions { providers = [north] }\n}`,
  );
  expect(resources.till).toMatchObject({
    remote: true,
    providers: { shop: NORTH_REFERENCE },
    inputs: { currency: "EUR", shelf: new ResourceReference(asUrn(urnOf("a")), "a-id") },
  });
});

test("a parameterized package is registered once", async () => {
  const { requests, resources } = await runOk('resource "a" "awkward:class:Node" {\noptions { range = 2 }\n}');
  expect(requests.registerPackage).toMatchObject([
    { name: "bridge", version: "0.5.0", parameterization: { name: "awkward" } },
  ]);
  expect(Object.values(resources).map(({ packageRef }) => packageRef)).toEqual(["package-1", "package-1"]);
});

test("a resource that an output refers to is fetched", async () => {
  const parent = new ResourceReference(asUrn(urnOf("b", "awkward:class:Node")), "b-id");
  const { outputs } = await runOk(
    'resource "a" "awkward:class:Node" {}\noutput "it" { value = a.parent.elementType }',
    {
      respond: () => ({ object: toWireProperties({ parent }) }),
      monitor: { invoke: ({ args }) => ({ return: { state: { elementType: args?.urn } } }) },
    },
  );
  expect(outputs.it).toBe(parent.urn);
});

test("`read` and stack references are read, and only a stack's secret outputs are secret", async () => {
  const properties = toWireProperties({ outputs: { a: 1, b: new Secret(2) }, secretOutputNames: ["b"] });
  const source = `read "old" "shop:index:Shelf" { id = "s-1" }
resource "other" "pulumi:pulumi:StackReference" { name = "acme/other/dev" }
output "it" { value = [old.id, getOutput(other, "a"), getOutput(other, "b")] }`;
  const { requests, resources, outputs } = await runOk(source, {
    monitor: { readResource: ({ name }) => ({ urn: urnOf(name), properties }) },
  });
  expect([resources, requests.readResource?.map(({ id }) => id).sort()]).toEqual([{}, ["acme/other/dev", "s-1"]]);
  expect(outputs.it).toEqual(["s-1", 1, new Secret(2)]);
});

test("a function gets plain arguments, and its result is secret if one of them was", async () => {
  const source = `${NORTH}output "it" { value = invoke("shop:index:getPrice", { item = secret("tea") }, { provider = north }).cents }`;
  const { requests, outputs } = await runOk(source);
  expect(requests.invoke).toMatchObject([
    { tok: "shop:index:getPrice", args: { item: "tea" }, provider: NORTH_REFERENCE },
  ]);
  expect(outputs.it).toEqual(new Secret(250));
});

test("a method gets its resource, and a plain one returns its only value", async () => {
  const { requests, outputs } = await runOk(
    `${TILL}output "it" { value = [call(till, "total").cents, call(till, "serial")] }`,
  );
  expect(fromWireProperties(requests.call?.[0]?.args as never)).toMatchObject({
    __self__: { urn: urnOf("till", "shop:checkout:Till") },
  });
  expect(outputs.it).toEqual([990, 990]);
});

test("the engine can call a hook back while the program waits for the end", async () => {
  const folder = folderWith({});
  const callbacks: Callback[] = [];
  const replies: unknown[] = [];
  async function callBack({ target, token }: Callback, request: Uint8Array): Promise<Uint8Array> {
    const channel = createNetwork().connect(target);
    const reply = createClient(CallbacksDefinition, channel).invoke({ token, request });
    return (await reply.finally(() => channel.close())).response;
  }
  const keep = ({ callback }: { callback?: Callback }) => (callbacks.push(callback!), {});
  const source = `hook resource "h" { command = ["mkdir", args.newInputs.path] }
hook error "e" { command = ["test", args.name, "=", "a"] }
${shelf("a", 'label = "a"', "options { hooks = { afterCreate = [h], onError = [e] } }")}`;
  const { resources } = await runOk(source, {
    env: { PATH: process.env.PATH ?? "" },
    monitor: {
      registerResourceHook: keep,
      registerErrorHook: keep,
      async signalAndWaitForShutdown() {
        const request = ResourceHookRequest.encode(
          ResourceHookRequest.create({ newInputs: { path: join(folder, "made") } }),
        ).finish();
        for (let n = 0; n < 2; n++)
          replies.push(ResourceHookResponse.decode(await callBack(callbacks[0]!, request)).error);
        for (const name of ["a", "b"]) {
          const failure = ErrorHookRequest.encode(ErrorHookRequest.create({ name })).finish();
          replies.push(ErrorHookResponse.decode(await callBack(callbacks[1]!, failure)).retry);
        }
        return {};
      },
    },
  });
  expect(resources.a?.hooks).toMatchObject({ afterCreate: ["h"], onError: ["e"] });
  expect(existsSync(join(folder, "made"))).toBe(true);
  expect(replies).toEqual(["", expect.stringContaining("its command"), true, false]);
});

describe("a program that has not declared everything does not succeed:", () => {
  test.each([
    ["a mistake, before any resource is registered", `${A}b = c`, /main\.pp:4:5: error: "c" is not defined/, []],
    ["a failure midway", `${A}b = fromJSON("")\n${TILL}`, /this is not JSON/, ["a"]],
    ["a failure in an output that nothing uses", `${A}b = a.label + 1`, /this is not a number/, ["a"]],
    ["a failure in a range", A + shelf("b", "options { range = a.label + 1 }", 'label = "b"'), /not a number/, ["a"]],
    ["a version that the engine refuses", `pulumi { requiredVersionRange = "<3" }\n${A}`, /too new/, []],
    ["a function that fails", 'a = invoke("shop:checkout:addTax", -1)', /addTax has failed: net: negative/, []],
    ["a plain method that returns a secret", `${TILL}a = call(till, "serial")`, /returned a secret/, ["till"]],
  ])("%s", async (_, source, message, registered) => {
    const monitor = {
      invoke: () => ({ failures: [{ property: "net", reason: "negative" }] }),
      call: () => ({ return: toWireProperties({ it: new Secret("x") }) }),
    };
    const { error, resources, requests } = await run(source, { monitor });
    expect(error).toMatch(message);
    expect([Object.keys(resources), requests.signalAndWaitForShutdown]).toEqual([registered, undefined]);
  });

  test("a folder with no program", async () => {
    await expect(run({ "main.txt": "" })).rejects.toMatchObject({ code: "PROGRAM_NOT_FOUND" });
  });
});

test("the outputs of a resource that has failed are unknown, and the program goes on", async () => {
  const source = `${A}${shelf("b", "label = a.label")}output "x" { value = recover(a.label, "other") }`;
  const { error, bail, resources, outputs } = await run(source, {
    respond: ({ name }) => (name === "a" ? { result: Result.FAIL, object: {} } : {}),
  });
  expect([error, bail, Object.keys(resources), outputs]).toEqual(["", false, ["a", "b"], { x: new Unknown() }]);
});

test("a read takes its ID from the engine, and is unknown if the engine says so", async () => {
  const source = ["a", "b"]
    .map((name) => `read "${name}" "shop:index:Shelf" { id = "given" }\noutput "${name}Id" { value = ${name}.id }\n`)
    .join("");
  const readResource = ({ name }: { name: string }) => (name === "a" ? { id: "real" } : { unknown: true });
  expect((await run(source, { monitor: { readResource } })).outputs).toEqual({ aId: "real", bId: new Unknown() });
});

test("resourceExists asks the engine, which may not know", async () => {
  const source = ["yes", "no", "maybe"]
    .map((id) => `output "${id}" { value = resourceExists("shop:index:Shelf", "${id}", { label = "x" }) }\n`)
    .join("");
  const existsResource = ({ id, properties }: { id: string; properties?: { label?: unknown } }) => ({
    exists: id === "yes" && properties?.label === "x",
    unknown: id === "maybe",
  });
  const { outputs } = await run(source, { monitor: { existsResource } });
  expect(outputs).toEqual({ yes: true, no: false, maybe: new Unknown() });
});

test("inputs may be quoted under `_`, once each, and a resource says where it is declared", async () => {
  const quoted = (rest: string) => `\nresource "a" "shop:index:Shelf" {\n_ = { "label" = "x" }\n${rest}\n}\n`;
  const { requests } = await run(quoted('options { ignoreChanges = [_["label"]] }'));
  expect(requests.registerResource?.at(-1)).toMatchObject({
    object: { label: "x" },
    ignoreChanges: ["label"],
    sourcePosition: { uri: expect.stringMatching(/^file:.*\/main.pp$/), line: 2, column: 1 },
  });
  expect((await run(quoted('label = "y"'))).error).toContain('the input "label" is given twice');
});

test("where the engine offers output values, a member of a function's result has only its own dependencies", async () => {
  const [a, b] = [asUrn(urnOf("a")), asUrn(urnOf("b"))];
  const result = { cents: new OutputValue(1, false, [a]), other: new OutputValue(2, true, [b]) };
  const monitor = {
    getDeploymentInfo: () => ({ supportedFeatures: [17] }),
    invoke: () => ({ return: toWireProperties(result) }),
  };
  const price = 'invoke("shop:index:getPrice", { item = "${a.label}${b.label}" })';
  const source = A + shelf("b", 'label = "b"') + shelf("c", 'label = "c"', `slots = [${price}.cents]`);
  const { error, requests, resources } = await run(source, { monitor });
  expect([error, requests.invoke?.[0]?.acceptOutputValues, resources.c?.dependencies]).toEqual(["", true, [a]]);
});
