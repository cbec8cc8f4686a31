import type { InstalledModule, ModuleMapper } from "@purlin/terraform-config";
import { mapper } from "./cloud.js";
import { convertIn, folderWith, removeFolders } from "./support.js";

afterAll(removeFolders);

const TEXT = { kind: "string" } as const;
const REMOTE = `variable "host_name" { default = "h" }
variable "boot" { default = {} }
resource "terraform_data" "a" { input = var.host_name }
output "server_id" { value = terraform_data.a.id }
output "fixed" { value = "f" }`;
const call = (name: string, body = "") => `module "${name}" {\n source = "team/farm/cloud"\n${body}\n}\n`;

async function convert(main: string, args: string[] = []) {
  const asked: InstalledModule[] = [];
  const modules: ModuleMapper = async (module) => ({
    package: {
      name: (asked.push(module), module.name),
      version: "1.0.0",
      baseProvider: { name: "tf-module", version: "1.0.0" },
      parameter: "",
      parameters: [module.source],
    },
    token: `${module.name}:index:Module`,
    inputs: [
      { name: "host_name", property: "hostName", type: TEXT },
      {
        name: "boot",
        property: "boot",
        type: { kind: "object", fields: [{ name: "disk_size", property: "diskSize", type: { kind: "number" } }] },
      },
    ],
    outputs: [{ name: "server_id", property: "serverId", type: TEXT }],
  });
  const installed = ["web_a", "web_b"].map((Key) => ({ Key, Dir: `.terraform/modules/${Key}` }));
  const files = Object.fromEntries(installed.map(({ Dir }) => [`${Dir}/main.tf`, REMOTE]));
  const root = folderWith({
    "main.tf": main,
    ".terraform/modules/modules.json": JSON.stringify({ Modules: installed }),
    ...files,
  });
  return { ...(await convertIn(root, args, mapper, modules)), asked };
}

test("calls of one remote module share a package, and take its names", async () => {
  const { files, messages, asked } = await convert(
    'variable "name" {\n type = string\n default = null\n}\n' +
      call("web_a", "host_name = var.name\nboot = { disk_size = 2 }") +
      call("web_b", "host_name = 7\ndepends_on = [module.web_a]") +
      'output "id" { value = module.web_b.server_id }',
  );
  expect([messages, asked]).toEqual([[], [{ name: "web-a", source: "team/farm/cloud", version: "", key: "web_a" }]]);
  expect(files["main.pp"].replace(/\s+/g, " ")).toMatch(
    /resource "?webA"? "web-a:index:Module" {.*hostName = name boot = { diskSize = 2 } nullIfAbsent = \["hostName"\] }.*hostName = "7" options { dependsOn = \[webA\] } }.*webB\.serverId/,
  );
  expect(JSON.parse(files["Pulumi.yaml"]).packages).toEqual({
    "web-a": { source: "tf-module", parameters: ["team/farm/cloud"] },
  });
  expect(
    Object.keys(files)
      .filter((name) => name.includes("modules/"))
      .sort(),
  ).toEqual([".terraform/modules/modules.json", ".terraform/modules/web_a/main.tf"]);
});

test.each([
  [call("web_a", "host_name = module.web_a.fixed"), "its arguments need its own outputs"],
  [
    `${call("web_a")}moved {\n from = terraform_data.a\n to = module.web_a.terraform_data.a\n}`,
    'a "moved" or an "import" names something in it',
  ],
  [
    `${call("web_a")}resource "terraform_data" "b" {\n input = module.web_a.server_id\n lifecycle { create_before_destroy = true }\n}`,
    '"create_before_destroy" reaches it from outside',
  ],
])("%j is converted, since a package would behave differently", async (main, reason) => {
  const { files, messages } = await convert(main);
  expect(messages).toEqual([`main.tf:1: warning: this module is converted too, because ${reason}`]);
  expect(files["main.pp"]).toContain("component");
});

test("--convert-modules keeps none", async () => {
  const { files, messages, asked } = await convert(call("web_a"), ["--convert-modules"]);
  expect([messages, asked, files["modules/webA/main.pp"]]).toEqual([
    [],
    [],
    expect.stringContaining("terraform-functions:index:Data"),
  ]);
});
