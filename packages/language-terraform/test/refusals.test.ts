import { run, succeed } from "./harness.js";

const FIRST = 'resource "cloud_server" "first" {}\n';
const server = (body: string) => `resource "cloud_server" "a" {\n${body}\n}`;

test.each([
  ['output "a" { value = var.nam }\nvariable "name" {}', /:2:.*var\.nam is not declared.*"var\.name"/s],
  ['output "a" { value = true ? 1 : nope(1) }', /:2:.*no function "nope"/],
  ["locals {\n a = local.b\n b = local.a\n}", /:3:.*cycle: local\.a, local\.b/],
  ['variable "needed" {}', /:2:.*has no value.*purlin config set needed/s],
  ['variable "a" { sensitve = true }', /:2:.*"sensitve" is not supported.*"sensitive"/s],
  ['resource "cloud_servr" "a" {}', /:2:.*no resource "cloud_servr".*"cloud_server"/s],
  ['resource "other_thing" "a" {}', /:2:.*hashicorp\/other cannot be loaded/],
  [
    'terraform {\n required_providers { cloud = { version = "~> 2.0" } }\n}',
    /:1:.*needs hashicorp\/cloud ~> 2\.0, and the project has 1\.2\.0/,
  ],
  [server("hostname = 1"), /:3:.*no argument or block "hostname".*"host_name"/s],
  [server("boot_disk = {}"), /:3:.*is a block/],
  [server("count = 1\nfor_each = {}"), /:4:.*cannot be used together/],
  [server("provider = cloud.west"), /:2:.*provider cloud\.west is not declared/],
  [server("lifecycle { ignore_changes = [nope] }"), /:3:.*no attribute "nope"/],
  [server('provisioner "remote-exec" {}'), /:3:.*"remote-exec" is not supported/],
  [server('provisioner "local-exec" {\n when = destroy\n command = cloud_server.first.id\n}'), /:5:.*only to self/],
  ['ephemeral "cloud_token" "a" {}', /:2:.*ephemeral resource is not supported/],
  ['provider "cloud" {\n for_each = {}\n}', /:3:.*needs an "alias"/],
  [`provider "cloud" {\n alias = "a"\n for_each = {}\n}\n${server("provider = cloud.a")}`, /:6:.*needs a key/],
  [`provider "cloud" { alias = "a" }\n${server('provider = cloud.a["b"]')}`, /:4:.*takes no key/],
  ['import {\n to = cloud_server.nope\n id = "1"\n}', /:3:.*no such resource/],
  ['module "m" {\n source = "./m"\n b = 1\n}', /:2:.*module needs "a".*:4:.*no variable "b"/s],
  ['module "m" {\n source = "./m"\n a = module.m.out\n}', /cycle: module\.m\.var\.a, module\.m\.output\.out/],
  ['module "m" {\n source = "./m"\n a = 1\n}\noutput "a" { value = module.m.ot }', /:6:.*no output "ot"/],
  ['module "m" { source = "s3::https://bucket/m.zip" }', /:2:.*kind that is not supported/],
  ['module "../m" { source = "a/b/c" }', /:2:.*has to be an identifier/],
  ['module "m" { source = "a/b/c//../.." }', /:2:.*leads out of its package/],
])("%j is refused before anything is declared", async (text, problem) => {
  const { error, resources } = await run({
    "main.tf": FIRST + text,
    "m/main.tf": 'variable "a" {}\noutput "out" { value = var.a }',
  });
  expect(error).toMatch(problem);
  expect(resources.size).toBe(0);
});

test.each([
  ["count = -1", "whole number"],
  ['for_each = ["a"]', "a map or a set of strings"],
  ["for_each = toset([1])", "only strings"],
  ['for_each = toset([sensitive("a")])', "cannot be sensitive"],
  ["size = []", '"size" cannot have this value'],
  ['password = "a"', "the provider computes"],
  ["boot_disk {}\nboot_disk {}", "only one block"],
])("%j fails at its line", async (body, problem) => {
  expect((await run(server(body))).error).toMatch(new RegExp(`main\\.tf:[23]:.*${problem}`));
});

test.each([
  ['"wets"', /no instance "wets".*"west"/s],
  ["null", /null/],
  ['sensitive("west")', /cannot be sensitive/],
])("the key %s of a provider fails at its line", async (key, problem) => {
  const provider = 'provider "cloud" {\nalias = "a"\nfor_each = toset(["west"])\n}\n';
  const { error } = await run(provider + server(`provider = cloud.a[${key}]`));
  expect([error, error]).toEqual([expect.stringContaining("main.tf:6:"), expect.stringMatching(problem)]);
});

test("a folder with no configuration is an error, and not an empty program", async () => {
  expect((await run({ "notes.txt": "" })).error).toContain("there are no .tf files");
});

test("what is not supported is no obstacle while it has no instances", async () => {
  const files = (count: number) => server(`count = ${count}\nprovisioner "file" {}`);
  await succeed(files(0));
  const { error, resources } = await run(files(1));
  expect([error, resources.size]).toEqual([expect.stringContaining('"file" is not supported'), 0]);
});

test("a long chain of local values needs no deep stack", async () => {
  const chain = Array.from({ length: 5000 }, (_, at) => `l${at} = local.l${at + 1}`).join("\n");
  expect((await succeed(`locals {\n${chain}\nl5000 = 1\n}\noutput "a" { value = local.l0 }`)).outputs.a).toBe(1);
});
