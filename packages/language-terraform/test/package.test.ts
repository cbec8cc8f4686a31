import { asSecret, OutputValue, type PropertyMap, ResourceReference, type Urn } from "@purlin/model";
import { createClient, fromWireProperties, toWireProperties } from "@purlin/protocol";
import { type ConstructRequest, ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { readArguments } from "../src/package/parameters.js";
import { component } from "../src/package/provider.js";
import { folderWith, SERVER, startEngine, urnOf, type World } from "./harness.js";

const MODULE = `terraform {
  required_providers { cloud = { configuration_aliases = [cloud.west] } }
}
variable "host_names" {
  type        = list(string)
  description = "One server each."
}
variable "boot" {
  type    = object({ disk_size = optional(number, 8) })
  default = {}
}
variable "id" {
  default   = null
  sensitive = true
}
resource "cloud_server" "this" {
  count     = length(var.host_names)
  host_name = var.host_names[count.index]
  tags      = { id = var.id }
  boot_disk { disk_size = var.boot.disk_size }
}
resource "cloud_server" "copy" {
  count    = var.id == "west" ? 1 : 0
  provider = cloud.west
}
output "server_ids" { value = cloud_server.this[*].id }
output "first_size" { value = try(cloud_server.this[0].size, null) }
output "mixed" { value = try(cloud_server.this[0].size, "") }
output "id" {
  value     = "x\${length(var.host_names)}"
  sensitive = true
}`;
const COMPONENT = "urn:pulumi:dev::p::farm:index:Module::a";
const childUrn = (name: string) => `urn:pulumi:dev::p::farm:index:Module$${SERVER}::${name}`;

async function start(world: World = {}) {
  const engine = await startEngine(world);
  const { network, address } = engine;
  const cwd = folderWith({ "Pulumi.yaml": "name: p\nruntime: nodejs\n", "modules/farm/main.tf": MODULE });
  const { services } = component({ network, env: {}, cwd, args: [address], output: () => undefined });
  const provider = createClient(
    ResourceProviderDefinition,
    network.connect((await network.listen(services, "memory")).address),
  );
  await provider.handshake({ mapperTarget: address });
  await provider.parameterize({ parameters: { $case: "args", value: { args: ["./modules/farm"] } } });
  const schema = JSON.parse((await provider.getSchema({})).schema);
  const value = { name: "farm", version: "0.0.0", value: Buffer.from(schema.parameterization.parameter, "base64") };
  await provider.parameterize({ parameters: { $case: "value", value } });
  const construct = (inputs: PropertyMap, rest: Partial<ConstructRequest> = {}) =>
    provider.construct({
      project: "p",
      stack: "dev",
      type: "farm:index:Module",
      name: "a",
      monitorEndpoint: address,
      dryRun: world.dryRun,
      inputs: toWireProperties(inputs),
      ...rest,
    });
  return { ...engine, ...engine.seen, schema, construct };
}

test("the schema has the variables' types, and those of the outputs that are certain", async () => {
  const { resources, types } = (await start()).schema;
  const { inputProperties, requiredInputs, properties } = resources["farm:index:Module"];
  expect(inputProperties).toMatchObject({
    hostNames: { type: "array", items: { type: "string" }, description: "One server each." },
    boot: { $ref: "#/types/farm:index:ModuleBoot" },
    moduleId: { secret: true },
  });
  expect([requiredInputs, types["farm:index:ModuleBoot"].properties]).toEqual([
    ["hostNames"],
    { diskSize: { type: "number" } },
  ]);
  expect(properties).toEqual({
    serverIds: { type: "array", items: { type: "string" } },
    firstSize: { type: "number" },
    mixed: { $ref: "pulumi.json#/Any" },
    moduleId: { type: "string", secret: true },
  });
});

test("resources are children of the component, and each depends on what it uses", async () => {
  const { construct, resources, inputsOf } = await start();
  const [source, named] = [urnOf("source"), urnOf("named")];
  const { urn, state, stateDependencies } = await construct(
    { hostNames: [new OutputValue("x", false, [source as Urn]), "y"], boot: { diskSize: 2 } },
    { inputDependencies: { hostNames: { urns: [source] } }, dependencies: [source, named], protect: true },
  );
  expect([urn, resources.get("a")!.protect, resources.get("a-this-0")!.parent]).toEqual([COMPONENT, true, COMPONENT]);
  expect(inputsOf("a-this-1")).toEqual({ hostName: "y", tags: { id: null }, bootDisk: { diskSize: 2 } });
  expect(resources.get("a-this-1")!.dependencies.toSorted()).toEqual([named, source]);
  expect([0, 1].map((at) => resources.get(`a-this-${at}`)!.propertyDependencies.hostName.urns)).toEqual([[source], []]);
  expect(fromWireProperties(state)).toMatchObject({
    serverIds: ["a-this-0-id", "a-this-1-id"],
    moduleId: asSecret("x2"),
  });
  expect(stateDependencies.serverIds.urns).toEqual([COMPONENT, childUrn("a-this-0"), childUrn("a-this-1")]);
});

test("an input that is unknown as a whole leaves its instances undecided, and says so", async () => {
  const { construct, undecided, warnings } = await start({
    dryRun: true,
    existing: [childUrn("a-this-0"), childUrn("b-this-0")],
  });
  await construct({ hostNames: new OutputValue(undefined, false, []) });
  expect([undecided, warnings]).toEqual([
    [childUrn("a-this-0")],
    [expect.stringMatching(/main\.tf:17: "count" is not known yet/)],
  ]);
});

test("a provider with an alias comes from the program", async () => {
  const { construct, resources } = await start();
  const inputs = { hostNames: [], moduleId: "west" };
  await expect(construct(inputs)).rejects.toThrow('needs the provider "cloud.west" in providerAliases');
  const west = urnOf("west", 0, "pulumi:providers:cloud") as Urn;
  await construct({ ...inputs, providerAliases: { "cloud.west": new ResourceReference(west, "1") } });
  expect(resources.get("a-copy-0")!.provider).toBe(`${west}::1`);
});

test.each([
  [{}, 'the variable "host_names" needs a value'],
  [{ hostNames: [], boot: { disk_size: 1 } }, 'a.boot has no input "disk_size"'],
  [{ hostNames: "x" }, "a list is needed"],
])("the inputs %j are refused", async (inputs, problem) => {
  await expect((await start()).construct(inputs)).rejects.toThrow(problem);
});

test.each([
  ["terraform-aws-modules/s3-bucket/aws", "s3-bucket"],
  ["terraform-aws-modules/iam/aws//modules/iam-role", "iam-role"],
  ["git::https://example.test/team/terraform-null-label.git?ref=1.0.0", "label"],
  ["./modules/My_Network/", "my-network"],
  ["a/b/c --name other", "other"],
])("%s is the package %s", (args, name) => expect(readArguments(args.split(" "), "/p", "/p").name).toBe(name));

test.each([
  ["", "takes a source"],
  ["./m 1.0.0", "a folder has no version"],
  ["./2nd", "cannot be the name"],
  ["a/b/c --nam x", "--nam"],
  ["git::https://user:hush@example.test/m.git", /^the source has a password/],
])("the arguments %j are refused", (args, problem) =>
  expect(() => readArguments(args.split(" "), "/p", "/p")).toThrow(problem),
);
