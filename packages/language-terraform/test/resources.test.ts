import { asSecret, Unknown } from "@purlin/model";
import { run, succeed, urnOf } from "./harness.js";

const aliasesOf = (result, name: string) => result.resources.get(name).aliases.map(({ alias }) => alias.value);

test("arguments and blocks take the provider's names, and come back under Terraform's", async () => {
  const { inputsOf, outputs } = await succeed(`
    resource "cloud_server" "a" {
      host_name = 7
      size      = "12345678901234567890"
      zones     = ["b", "a", "b"]
      password  = null
      routes { next_hop = "x" }
      boot_disk { disk_size = 1 }
      dynamic "port" {
        for_each = { http = 80, ssh = 22 }
        iterator = it
        content { number = it.value }
      }
    }
    resource "cloud_server" "b" {}
    output "a" { value = [cloud_server.a.boot_disk[0].disk_size, cloud_server.a.port[*].number, "\${cloud_server.a.size + 1}!"] }
    output "b" { value = [cloud_server.b.boot_disk, cloud_server.b.tags, cloud_server.b.id, cloud_server.b.password] }
    output "none" { value = null }`);
  expect(inputsOf("a")).toEqual({
    hostName: "7",
    size: "12345678901234567890",
    zones: ["a", "b"],
    routes: [{ nextHop: "x" }],
    bootDisk: { diskSize: 1 },
    port: [{ number: 80 }, { number: 22 }],
  });
  expect(outputs).toEqual({ a: [1, [80, 22], "12345678901234567891!"], b: [[], null, "b-id", asSecret("hush")] });
});

test("the JSON syntax has nested blocks too", async () => {
  const server = {
    boot_disk: { disk_size: "${1 + 1}" },
    dynamic: { port: { for_each: [1], content: { number: "${port.value}" } } },
  };
  const { inputsOf } = await succeed({ "main.tf.json": JSON.stringify({ resource: { cloud_server: { a: server } } }) });
  expect(inputsOf("a")).toEqual({ bootDisk: { diskSize: 2 }, port: [{ number: 1 }] });
});

test("a collection of known size makes its instances in a preview, whatever it holds", async () => {
  const { inputsOf } = await succeed(
    {
      "main.tf": `resource "cloud_server" "a" {}
        module "m" {
          source = "./m"
          ids    = { x = cloud_server.a.id, y = "fixed" }
        }`,
      "m/main.tf": `variable "ids" { type = map(string) }
        resource "cloud_server" "b" {
          for_each  = var.ids
          host_name = each.value
        }`,
    },
    { dryRun: true },
  );
  expect([inputsOf("m-b-x"), inputsOf("m-b-y")]).toEqual([{ hostName: new Unknown() }, { hostName: "fixed" }]);
});

const UNKNOWN_COUNT = `resource "cloud_server" "a" {}
resource "cloud_server" "b" { count = length(cloud_server.a.id) }
resource "cloud_server" "b-2" {}`;

test("an unknown count is refused, unless this run leaves out what it comes from", async () => {
  expect((await run(UNKNOWN_COUNT, { dryRun: true })).error).toMatch(/main\.tf:2:.*known only after the update/);
  const { undecided } = await succeed(UNKNOWN_COUNT, {
    absent: ["a"],
    existing: ["a", "b-0", "b-1", "b-2"].map((name) => urnOf(name)),
  });
  expect(undecided).toEqual([urnOf("b-0"), urnOf("b-1")]);
});

test("order follows references through modules and empty blocks, and a link names the output that is used", async () => {
  const { resources } = await succeed({
    "main.tf": `resource "cloud_server" "a" { host_name = "n" }
      resource "cloud_server" "none" {
        count      = 0
        depends_on = [module.m]
      }
      module "m" {
        source     = "./m"
        depends_on = [cloud_server.a]
      }
      resource "cloud_server" "z" {
        tags = { of = cloud_server.a.host_name, unused = length(cloud_server.none) }
      }`,
    "m/main.tf": 'resource "cloud_server" "b" {}',
  });
  expect(resources.get("m-b")!.dependencies).toEqual([urnOf("a")]);
  expect(resources.get("z")!.dependencies.toSorted()).toEqual([urnOf("a"), urnOf("m-b", 1)]);
  expect({ ...resources.get("z")!.propertyDependencies }).toEqual({
    tags: { urns: [urnOf("a")] },
    '[["tags","of"],["hostName"]]': { urns: [urnOf("a")] },
  });
});

test("the keys inside a secret stay out of the links", async () => {
  const { resources } = await succeed(`resource "cloud_server" "a" {}
    resource "cloud_server" "b" { tags = sensitive({ hidden = cloud_server.a.id }) }`);
  expect(Object.keys(resources.get("b")!.propertyDependencies).join()).not.toContain("hidden");
});

test("two large blocks are linked instance by instance", async () => {
  const { resources } = await succeed(`resource "cloud_server" "a" { count = 50 }
    resource "cloud_server" "b" {
      count     = 50
      host_name = cloud_server.a[count.index].id
    }`);
  expect(resources.get("b-7")!.dependencies).toEqual([urnOf("a-7")]);
});

test("lifecycle settings become options, and create_before_destroy spreads across modules", async () => {
  const { resources } = await succeed({
    "main.tf": `resource "cloud_server" "base" {}
      resource "cloud_server" "apart" {
        lifecycle {
          prevent_destroy = true
          ignore_changes  = [tags["a.b"], boot_disk[0].disk_size, password]
        }
      }
      module "m" {
        source = "./m"
        base   = cloud_server.base.id
      }`,
    "m/main.tf": `variable "base" {}
      resource "cloud_server" "top" {
        host_name = var.base
        lifecycle { create_before_destroy = true }
      }`,
  });
  expect(["base", "m-top", "apart"].map((name) => resources.get(name)!.deleteBeforeReplace)).toEqual([
    false,
    false,
    true,
  ]);
  expect(resources.get("apart")).toMatchObject({ protect: true, ignoreChanges: ['tags["a.b"]', "bootDisk.diskSize"] });
});

test.each([
  ["{ a = 1 }", 'input["a"]', "input"],
  ["{ a = 1 }", "input.a", "input.a"],
  ["sensitive(tomap({ a = 1 }))", 'input["a"]', "input.a"],
  ["[{ a = { b = 1 } }]", 'input[0].a["b"]', "input[0].a"],
])("with the input %s, to ignore %s is to ignore %s", async (input, path, ignored) => {
  const { resources } = await succeed(
    `resource "terraform_data" "a" {\ninput = ${input}\nlifecycle { ignore_changes = [${path}] }\n}`,
  );
  expect(resources.get("a")).toMatchObject({ ignoreChanges: [ignored] });
});

test("replace_triggered_by asks what this run changes", async () => {
  const files = `resource "cloud_server" "a" { count = 2 }
    resource "cloud_server" "each" {
      count = 2
      lifecycle { replace_triggered_by = [cloud_server.a[count.index].host_name] }
    }
    resource "cloud_server" "any" {
      lifecycle { replace_triggered_by = [cloud_server.a] }
    }`;
  expect((await succeed(files)).triggered).toEqual([]);
  const { triggered, resources } = await succeed(files, { changed: [urnOf("a-1"), `${urnOf("a-1")} hostName`] });
  expect(triggered.toSorted()).toEqual([urnOf("any"), urnOf("each-1")]);
  expect(resources.get("any")!.replaceWith).toEqual([urnOf("a-0"), urnOf("a-1")]);
});

test("moves chain, cross modules and keep their keys", async () => {
  const result = await succeed({
    "main.tf": `module "new" { source = "./m" }
      resource "cloud_server" "kept" {}
      resource "cloud_server" "taken" {}
      moved {
        from = module.old
        to   = module.new
      }
      moved {
        from = cloud_server.kept[0]
        to   = cloud_server.taken
      }`,
    "m/main.tf": `resource "cloud_server" "b" { for_each = toset(["k"]) }
      moved {
        from = cloud_server.a
        to   = cloud_server.b
      }`,
  });
  expect(aliasesOf(result, "new-b-k")).toEqual(
    expect.arrayContaining(["new-a-k", "old-b-k", "old-a-k"].map((name) => urnOf(name, 1))),
  );
  expect(aliasesOf(result, "taken")).toEqual([urnOf("kept-0"), urnOf("taken-0")]);
  expect(aliasesOf(result, "kept")).toEqual([]);
});

test("removed blocks keep what is at their address, and nothing else", async () => {
  const kept = [urnOf("web"), urnOf("web-k"), urnOf("m-0", 0, "terraform:index:Module"), urnOf("m-0-x", 1)];
  const others = [
    urnOf("web-two"),
    urnOf("web", 0, "cloud:index/disk:Disk"),
    urnOf("web", 1),
    urnOf("m-x"),
    urnOf("gone"),
  ];
  const { retained } = await succeed(
    `resource "cloud_server" "web-two" {}
    removed { from = cloud_server.web }
    removed {
      from = module.m
      lifecycle { destroy = false }
    }
    removed {
      from = cloud_server.gone
      lifecycle { destroy = true }
    }`,
    { existing: [...kept, ...others] },
  );
  expect(retained).toEqual(kept);
});

test("a move to another type is refused only while the stack has the old resource", async () => {
  const files = 'resource "terraform_data" "a" {}\nmoved {\n from = cloud_server.a\n to = terraform_data.a\n}';
  await succeed(files);
  const { error, resources } = await run(files, { existing: [urnOf("a")] });
  expect([error, resources.size]).toEqual([expect.stringMatching(/main\.tf:2:.*another type/), 0]);
});

test("an import block applies to what is not in the stack yet", async () => {
  const { resources } = await succeed(
    `resource "cloud_server" "a" { for_each = toset(["x", "y", "z"]) }
    import {
      for_each = ["x", "y"]
      to       = cloud_server.a[each.value]
      id       = "i-\${each.key}"
    }`,
    { existing: [urnOf("a-x")] },
  );
  expect(["a-x", "a-y", "a-z"].map((name) => resources.get(name)!.importId)).toEqual(["", "i-1", ""]);
});

test("providers are inherited or passed, and one that nothing uses is not started", async () => {
  const { resources, inputsOf } = await succeed({
    "main.tf": `provider "cloud" { region = "east" }
      provider "cloud" {
        alias  = "west"
        region = "west"
      }
      provider "cloud" { alias = "idle" }
      module "a" { source = "./m" }
      module "b" {
        source    = "./m"
        providers = { cloud = cloud.west }
      }`,
    "m/main.tf": 'resource "cloud_server" "s" {}',
  });
  const providerOf = (name: string) => resources.get(name)!.provider.split("::").at(-2)!;
  expect(["a-s", "b-s"].map((name) => inputsOf(providerOf(name)))).toEqual([{ region: "east" }, { region: "west" }]);
  expect(resources.has("cloud-idle")).toBe(false);
});

test("a provider with for_each has an instance for each key that a resource or a call picks", async () => {
  const { resources, inputsOf } = await succeed({
    "main.tf": `locals { regions = { a = "east", b = "west", idle = "north" } }
      provider "cloud" {
        alias    = "by"
        for_each = local.regions
        region   = each.value
      }
      resource "cloud_server" "s" {
        for_each = toset(["a", "b"])
        provider = cloud.by[each.key]
      }
      module "m" {
        source    = "./m"
        count     = 1
        providers = { cloud = cloud.by[keys(local.regions)[count.index + 1]] }
      }`,
    "m/main.tf": 'module "n" { source = "../n" }',
    "n/main.tf": 'resource "cloud_server" "s" {}',
  });
  const providers = ["s-a", "s-b", "m-0-n-s"].map((name) => resources.get(name)!.provider.split("::").at(-2)!);
  expect(providers).toEqual(["cloud-by-a", "cloud-by-b", "cloud-by-b"]);
  expect(providers.map((name) => inputsOf(name).region)).toEqual(["east", "west", "west"]);
  expect(resources.has("cloud-by-idle")).toBe(false);
});

test("a data source waits for the resources that it names, but not for those behind a local value", async () => {
  const { outputs } = await succeed(
    `resource "cloud_server" "a" { host_name = "n" }
    locals { name = cloud_server.a.host_name }
    data "cloud_image" "direct" { name = cloud_server.a.host_name }
    data "cloud_image" "indirect" { name = local.name }
    output "all" { value = [data.cloud_image.direct, data.cloud_image.indirect.id] }`,
    { dryRun: true },
  );
  expect(outputs.all).toEqual([{ id: new Unknown(), name: "n" }, "image-n"]);
});

test("a provider's function is called once for each argument, also in a loop and on its own result", async () => {
  const { outputs, invokes } = await succeed(`terraform {
      required_providers { cloud = { source = "hashicorp/cloud" } }
    }
    output "a" { value = [for x in ["a", "b", "a"] : provider::cloud::shout(provider::cloud::shout(x))] }`);
  expect([outputs.a, invokes.length]).toEqual([["a!!", "b!!", "a!!"], 4]);
});

test("terraform_data keeps the type of its input", async () => {
  const { outputs } = await succeed(
    'resource "terraform_data" "a" { input = toset(["x"]) }\noutput "a" { value = terraform_data.a.output == toset(["x"]) }',
  );
  expect(outputs.a).toBe(true);
});
