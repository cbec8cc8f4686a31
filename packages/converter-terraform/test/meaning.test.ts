// What a converted program has to keep. e2e/terraform runs such programs beside OpenTofu.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ORIGINS_FILE } from "../src/origins.js";
import { convert, convertIn, type Files, folderWith, removeFolders } from "./support.js";

afterAll(removeFolders);

const server = (name: string, body = "") => `resource "cloud_server" "${name}" {\nhost_name = "h"\n${body}\n}\n`;
const call = (name: string, folder: string, body = "") => `module "${name}" {\nsource = "./${folder}"\n${body}\n}\n`;
const FIRST = "lifecycle { create_before_destroy = true }";

async function filesOf(given: Files) {
  const { files, messages } = await convert(given);
  expect(messages).toEqual([]);
  return files;
}

/** Gives the text of each top-level block, by its name. */
function blocksIn(text = "") {
  return Object.fromEntries(
    [...text.matchAll(/^\w+ "(\w+)".*\{(\}|\n[^]*?\n\})$/gm)].map(([all, name]) => [name, all]),
  );
}

describe("create_before_destroy", () => {
  const createdFirst = (text?: string) =>
    Object.entries(blocksIn(text)).flatMap(([name, block]) =>
      block.includes("deleteBeforeReplace = false") ? name : [],
    );

  test("reaches what a module's arguments, count, depends_on and provider use, and nothing else", async () => {
    const files = await filesOf({
      "main.tf": [
        ...["passed", "unused", "counted", "awaited", "configuring"].map((name) => server(name)),
        'provider "cloud" {\nalias = "other"\nregion_name = cloud_server.configuring.id\n}\n',
        call(
          "m",
          "m",
          `used = cloud_server.passed.id\nspare = cloud_server.unused.id\ncount = length([cloud_server.counted])
           depends_on = [cloud_server.awaited]\nproviders = { cloud = cloud.other }`,
        ),
      ].join(""),
      "m/main.tf": `variable "used" {}\nvariable "spare" {}\n${server("a", `root_password = var.used\n${FIRST}`)}`,
    });
    expect(createdFirst(files["main.pp"])).toEqual(["passed", "counted", "awaited", "configuring"]);
  });

  test("reaches into a module through the output that is read, or through all of it by depends_on", async () => {
    const inner = `${server("read")}${server("other")}output "id" { value = cloud_server.read.id }`;
    const through = async (body: string) => {
      const files = await filesOf({ "main.tf": call("m", "m") + server("a", `${body}\n${FIRST}`), "m/main.tf": inner });
      return createdFirst(files["modules/m/main.pp"]);
    };
    expect(await through("root_password = module.m.id")).toEqual(["read"]);
    expect(await through("depends_on = [module.m]")).toEqual(["read", "other"]);
  });
});

test.each([
  ["depends_on = [var.id]", "dependsOn = [after(id, [])]"],
  ['count = var.id == "" ? 0 : 1', "dependsOn = [after(id, [])]"],
  ['count = var.id == "" ? 0 : 1\nroot_password = var.id', undefined],
  ['count = var.constant == "" ? 0 : 1', undefined],
])("a resource of a module with %j has the option %j", async (body, option) => {
  const files = await filesOf({
    "main.tf": server("a") + call("m", "m", 'id = cloud_server.a.id\nconstant = "c"'),
    "m/main.tf": `variable "id" {}\nvariable "constant" {}\n${server("b", body)}`,
  });
  expect(/dependsOn.*/.exec(files["modules/m/main.pp"] ?? "")?.[0]).toBe(option);
});

test("a module is converted the same, whichever attributes its call happens to give", async () => {
  const module = `
    variable "loose" { type = any }
    variable "unset" { default = {} }
    variable "typed" { type = object({ key = optional(string), zones = optional(set(string), ["a"]) }) }
    variable "items" { type = list(any) }
    output "all" {
      value = [
        try(var.loose.key, "none"), lookup(var.unset, "key", "none"), length(var.unset) > 0 ? var.unset.key : "none",
        var.typed.key[*], var.typed.zones, merge(var.loose, { a = 1 }), [for item in var.items : try(item.key, "none")],
      ]
    }`;
  const convertedFor = async (body: string) =>
    (await filesOf({ "main.tf": call("m", "m", body), "m/main.tf": module }))["modules/m/main.pp"];
  const bare = await convertedFor("loose = { other = 1 }\ntyped = {}\nitems = [{}]");
  const given = '{ key = "K" }';
  expect(bare).not.toContain("notImplemented");
  expect(bare).toBe(await convertedFor(`loose = ${given}\nunset = ${given}\ntyped = ${given}\nitems = [${given}]`));
});

test("a whole resource in replace_triggered_by stands for its ID and what the configuration sets", async () => {
  const follower = server("b", "lifecycle { replace_triggered_by = [cloud_server.a] }");
  const { b = "" } = blocksIn((await filesOf({ "main.tf": server("a", "cpu_count = 1") + follower }))["main.pp"]);
  expect(b.match(/(?<= = a\.)\w+/g)).toEqual(["id", "hostName", "cpuCount"]);
});

test("a computed attribute can be set to null, and fails the program if it is anything else", async () => {
  const files = await filesOf({ "main.tf": `variable "ip" { default = null }\n${server("a", "private_ip = var.ip")}` });
  expect(files["main.pp"]).toContain('ip == null ? null : notImplemented("main.tf:4: only the provider can set');
});

test("what is wrong in a dynamic block fails only if that block is there", async () => {
  const dynamic = 'dynamic "open_port" {\nfor_each = []\ncontent { unheard_of = 1 }\n}';
  const { files } = await convert({ "main.tf": server("a", dynamic) });
  expect(files["main.pp"]).toMatch(/openPort = \[for \w+ in \[\] : notImplemented/);
});

test.each([
  "compact(var.words)",
  "distinct(var.words)",
  "slice(var.words, 0, 1)",
  "flatten([for word in var.words : [word]])",
  "flatten([var.loose])",
  "setsubtract(var.words, var.words)",
  "coalescelist(var.words, var.words)",
  "zipmap(var.words, var.words)",
  "merge([for word in var.words : { (word) = 1 }]...)",
  '[for word in var.words : format("%s-a", word) if contains(var.words, word) && !startswith(word, "a")]',
  "try(flatten([var.loose.rules]), [])",
  "try(jsondecode(var.loose), var.loose)",
  'try(coalesce(var.words[0], var.words[1]), "")',
])("%s needs no call of the provider", async (expression) => {
  const variables = 'variable "words" { type = list(string) }\nvariable "loose" { default = {} }\n';
  const files = await filesOf({ "main.tf": `${variables}output "a" { value = ${expression} }` });
  expect(files["main.pp"]).not.toContain("invoke");
});

test("each declaration's place in the configuration is recorded", async () => {
  const root = folderWith({
    "main.tf": `\n${call("m", "m")}`,
    "m/net.tf": `locals {\na = 1\nb = 2\n}\n${server("a")}`,
  });
  await convertIn(root);
  expect(JSON.parse(readFileSync(join(root, "target", ORIGINS_FILE), "utf8"))).toMatchObject({
    "main.pp": [{ file: "main.tf", line: 2, column: 1 }],
    "modules/m/net.pp": [2, 3, 5].map((line) => ({ file: "m/net.tf", line })),
  });
});

test.each([
  ["{ a = 1 }", 'input["a"]', "input"],
  ["{ a = 1 }", "input.a", 'input["a"]'],
  ["tomap({ a = 1 })", 'input["a"]', 'input["a"]'],
  ["{ a = { b = 1 } }", 'input.a["b"]', 'input["a"]'],
])("with the input %s, to ignore %s is to ignore %s", async (input, path, ignored) => {
  const block = `resource "terraform_data" "a" {\ninput = ${input}\nlifecycle { ignore_changes = [${path}] }\n}`;
  expect((await filesOf({ "main.tf": block }))["main.pp"]).toContain(`= [${ignored}]\n`);
});

test.each([
  "reverse(local.ids)",
  "chunklist(local.ids, 2)",
  'setproduct(local.ids, ["a"])',
  'formatlist("%s-a", local.ids)',
  "lookup(local.named, cloud_server.a.host_name)",
  "coalesce(var.loose, local.named)",
  "coalescelist(var.loose, local.ids)",
  "zipmap(var.loose, local.ids)",
])("where a count needs it, %s does not wait for the provider", async (expression) => {
  const head = `variable "loose" { default = [] }\n${server("a")}locals {
    ids = [cloud_server.a.id]\nnamed = { a = [cloud_server.a.id] }\nmade = ${expression}\n}\n`;
  expect((await filesOf({ "main.tf": head }))["main.pp"]).toContain("invoke");
  expect((await filesOf({ "main.tf": head + server("b", "count = length(local.made)") }))["main.pp"]).not.toContain(
    "invoke",
  );
});
