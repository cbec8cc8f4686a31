import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Block, formatDiagnostics, printBody } from "@purlin/hcl";
import { toJson } from "@purlin/terraform-functions";
import {
  addressOf,
  attributeOf,
  blocksIn,
  loadMappings,
  loadModules,
  automaticFiles,
  readValues,
  type Mapping,
  referencesIn,
  Reporter,
  usedProviders,
} from "../src/index.js";

const root = mkdtempSync(join(tmpdir(), "purlin-config-"));
afterAll(() => rmSync(root, { recursive: true }));

async function load(files: Record<string, string>, options?: Parameters<typeof loadModules>[2]) {
  const folder = mkdtempSync(join(root, "root-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const reporter = new Reporter();
  const modules = await loadModules(folder, reporter, options);
  return {
    folder,
    reporter,
    modules,
    module: modules.at(-1)!,
    problems: () => formatDiagnostics(reporter.diagnostics),
  };
}

test("override files, .tofu files and the JSON syntax make one module", async () => {
  const { module, problems } = await load({
    "a.tf": "this is not read",
    "a.tofu": 'resource "x_y" "a" {\n  b = 1\n  c = 2\n}',
    "a_override.tf": 'resource "x_y" "a" { b = 3 }',
    "b.tf.json": JSON.stringify({ locals: { l: "${x_y.a.id}-${var.v}" }, variable: { v: { default: "${literal}" } } }),
  });
  expect(problems()).toBe("");
  expect(printBody((module.declarations.get("x_y.a") as Block).body)).toBe("c = 2\nb = 3\n");
  const local = module.declarations.get("local.l")!;
  expect(local.kind === "attribute" && referencesIn(local.value)).toEqual(["x_y.a", "var.v"]);
});

test("a remote module is where tofu init has recorded it, or where the caller says", async () => {
  const files = {
    "main.tf": 'module "a" { source = "./local" }',
    "local/main.tf": 'module "b" { source = "team/b/cloud" }',
    ".terraform/modules/modules.json": JSON.stringify({ Modules: [{ Key: "a.b", Dir: "recorded" }] }),
    "recorded/main.tf": "",
    "a.b/main.tf": "",
  };
  const folders = async (options = {}) => (await load(files, options)).modules.map(({ folder }) => folder);
  expect(await folders()).toEqual(["recorded", "local", "."]);
  expect(await folders({ locate: async (key: string) => key })).toEqual(["a.b", "local", "."]);
});

test.each([
  [{ "main.tf": 'module "a" { source = "./" }' }, "calls itself"],
  [{ "main.tf": 'module "a" { source = "./none" }' }, "no .tf files in none"],
  [{ "main.tf": 'variable "a" {}\nvariable "a" {}' }, "declared already, at main.tf:1"],
  [{ "main.tf": 'resource "a" {}' }, "takes 2 labels"],
  [{ "main.tf": "", "override.tf": 'output "a" {}' }, "no such output to override"],
  [{ "main.tf.json": "[]" }, "a JSON object is needed"],
])("%j is an error", async (files, problem) => expect((await load(files)).problems()).toContain(problem));

test("values come from .tfvars files in Terraform's order, and no message quotes one", async () => {
  const { folder, module, reporter, problems } = await load({
    "main.tf": 'variable "a" { type = list(string) }\nvariable "n" { type = number }',
    "terraform.tfvars": 'a = [1]\nn = "hush"',
    "z.auto.tfvars.json": '{ "a": [2] }',
  });
  expect(
    toJson((await readValues(folder, module, await automaticFiles(folder, [], reporter), reporter)).get("a")!),
  ).toEqual(["2"]);
  expect(problems()).toMatch(/terraform\.tfvars:2: .*a number is needed/);
  expect(problems()).not.toContain("hush");
});

test("a provider has the constraints of all modules, unless the lock file has its version", async () => {
  const needs = (version: string) =>
    `terraform {\n required_providers { cloud = { source = "team/cloud", version = "${version}" } }\n}\nresource "cloud_a" "a" {}\n`;
  const { folder, modules, reporter } = await load({
    "main.tf": `${needs(">= 1")}module "m" { source = "./m" }\nresource "null_resource" "a" {}\nresource "terraform_data" "a" {}`,
    "m/main.tf": needs("< 3"),
    ".terraform.lock.hcl": 'provider "registry.opentofu.org/hashicorp/null" { version = "3.2.1" }',
  });
  expect((await usedProviders(folder, modules, reporter)).map(({ source }) => source)).toEqual([
    "team/cloud",
    "hashicorp/null",
  ]);
  const mappings = await loadMappings(
    folder,
    modules,
    async (name, version) => ({ package: { name, version } }) as Mapping,
    reporter,
  );
  expect([...mappings.values()].map((each) => each.package.version)).toEqual(["< 3, >= 1", "3.2.1"]);
});

test("an address has its modules and its resource, with their keys", async () => {
  const { module } = await load({ "main.tf": 'moved { to = module.a["k"].module.b.x_y.z[0] }' });
  expect(addressOf(attributeOf(blocksIn(module, "moved")[0], "to")!.value)).toMatchObject({
    modules: [{ name: "a", key: { value: "k" } }, { name: "b" }],
    resource: { type: "x_y", name: "z", key: { text: "0" } },
  });
});
