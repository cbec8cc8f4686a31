import { mapper } from "./cloud.js";
import { convert, convertIn, folderWith, removeFolders } from "./support.js";

afterAll(removeFolders);

const server = (body: string) => `resource "cloud_server" "a" {\n  ${body}\n}\n`;
const output = (value: string) => `variable "any" { sensitive = true }\noutput "a" { value = ${value} }\n`;

test.each([
  ["a provisioner is not converted", server('provisioner "local-exec" { command = "true" }')],
  ['the provider has no argument "hostname" here', server('hostname = "a"')],
  ['"host_name" is an attribute, and not a block', server("host_name {}")],
  ['a dynamic block needs "for_each" and "content"', server('dynamic "open_port" {}')],
  ['"for_each" takes a map or a set, and this is a list', server('for_each = ["a"]')],
  ['this "prevent_destroy" is not converted', server("lifecycle { prevent_destroy = !false }")],
  ['the provider has no resource "cloud_sever"', '\nresource "cloud_sever" "a" {}'],
  ['a provider with "for_each" is not converted', '\nprovider "cloud" { for_each = {} }'],
  ["an ephemeral resource is not converted", '\nephemeral "cloud_token" "a" {}'],
  ['"terraform_remote_state" is not converted', '\ndata "terraform_remote_state" "a" { backend = "local" }'],
  ["this module is not installed", '\nmodule "net" { source = "acme/net/aws" }'],
  ['only an import by "id" is converted', `\nimport { to = cloud_server.a }\n${server("")}`],
  ['there is no function "uper"', output('uper("a")')],
  ['"upper" takes 1 argument', output("upper()")],
  ['there is no attribute "b"', output("{ a = 1 }.b")],
  ["this number has more digits than a program keeps", output("9007199254740993")],
  ["whether this is sensitive is not known before it runs", output("issensitive(upper(var.any))")],
])("%s: there is a warning, and the program fails at that place", async (message, text) => {
  const { files, messages } = await convert({ "main.tf": text });
  expect(messages).toEqual([expect.stringContaining(`main.tf:2: warning: ${message} (The program fails here`)]);
  expect(files["main.pp"]).toContain(`notImplemented(${JSON.stringify(`main.tf:2: ${message}`)})`);
});

test.each([
  ["a check only ever warns, and is left out", 'check "a" {}'],
  ["this removal is not carried over", "removed { from = cloud_server.a }"],
  ["this move is not carried over", "moved {\nfrom = null_resource.a\nto = terraform_data.a\n}"],
])("%s: there is a warning", async (message, text) => {
  const { files, messages } = await convert({ "main.tf": text });
  expect([messages, files["main.pp"]]).toEqual([[expect.stringContaining(`main.tf:1: warning: ${message}`)], ""]);
});

const CALL = 'module "m" {\n  source = "./m"\n  nam = 1\n}';

test.each<[Record<string, string>, string[]]>([
  [{}, ["error: there are no .tf files in"]],
  [
    { "main.tf": 'a = 1\nresorce "a" "b" {}\noutput {}\nlocals { b = }' },
    [":1: error: only blocks", ':2: error: there is no block "resorce"', ':3: error: "output" takes 1 label', ":4: "],
  ],
  [
    { "main.tf": 'locals { a = local.a }\nvariable "name" {}\noutput "b" { value = var.nam }' },
    [":1: error: local.a depends on itself", ':3: error: var.nam is not declared (Did you mean "var.name"?)'],
  ],
  [
    { "a.tf": "locals { a = 1 }", "b.tf": "locals { a = 2 }" },
    ["b.tf:1: error: local.a is declared already, at a.tf:1"],
  ],
  [{ "main.tf": 'variable "a" {\n  type = number\n  default = "x"\n}' }, [":3: error: the variable cannot have this"]],
  [{ "main.tf": 'resource "other_thing" "a" {}' }, [":1: error: the provider hashicorp/other cannot be loaded"]],
  [{ "main.tf": server("provider = cloud.south") }, [":2: error: this provider is not declared"]],
  [{ "main.tf": server("count = 1\nfor_each = {}") }, [':1: error: only one of "count", "for_each" and "enabled"']],
  [{ "main.tf": 'module "m" { source = "./" }' }, [":1: error: this module calls itself"]],
  [{ "main.tf": CALL }, [":2: error: there are no .tf files in m"]],
  [
    { "main.tf": CALL, "m/main.tf": 'variable "name" {}' },
    [':1: error: the module needs "name"', ':3: error: the module has no variable "nam"'],
  ],
  [{ "main.tf": "", "override.tf": 'output "a" {}' }, ["override.tf:1: error: there is no such output to override"]],
  [{ "main.tf.json": '{ "locals": 1 }' }, [':1: error: a JSON object is needed for "locals"']],
])("what Terraform refuses is an error, and nothing is written: %j", async (given, expected) => {
  expect(await convert(given)).toEqual({ files: {}, messages: expected.map((part) => expect.stringContaining(part)) });
});

test.each(['token = "a" hunter2', "token = hunter2", "token = hunter2()", 'token = ["hunter2"]', 'token = "hunter2'])(
  "a mistake in a .tfvars file is reported with its line, and without its text: %s",
  async (text) => {
    const given = { "main.tf": 'variable "token" { type = string }', "prod.tfvars": text };
    const { messages } = await convert(given, ["-var-file=prod.tfvars"]);
    expect(messages).toEqual([expect.stringContaining("error: prod.tfvars:1: ")]);
    expect(messages[0]).not.toContain("hunter2");
  },
);

test.each([
  [[], "warning: prod.tfvars was not read (To use it, add: -- --var-file prod.tfvars)"],
  [["--var-file", "test.tfvars"], "error: test.tfvars does not exist"],
  [["--var", "a=1"], "This converter takes only --var-file FILE, --stack NAME and --convert-modules."],
  [["--stack", "prod"], "error: --stack needs a --var-file"],
  [["--var-file", "prod.tfvars", "--stack", "../a"], 'error: "../a" cannot be the name of a stack'],
])("the arguments %j", async (args, message) => {
  expect((await convert({ "main.tf": "", "prod.tfvars": "" }, args)).messages).toEqual([
    expect.stringContaining(message),
  ]);
});

test("a byte order mark and CRLF make no difference", async () => {
  const files = {
    "main.tf": '# Who.\nvariable "name" {}\noutput "text" {\n  value = <<-EOT\n    Hello,\n    ${var.name}\n  EOT\n}\n',
    "more.tf.json": '{\n  "variable": { "size": { "default": 1 } }\n}\n',
    "terraform.tfvars": 'name = "you"\n',
    "a.auto.tfvars.json": '{\n  "size": 2\n}\n',
  };
  const saved = Object.entries(files).map(([name, text]) => [name, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  const converted = await convert(files);
  expect(converted.files["Pulumi.yaml"]).toContain("you");
  expect(await convert(Object.fromEntries(saved))).toEqual(converted);
});

test.each([
  ["", "~> 1.0, != 1.1.0"],
  ['provider "registry.opentofu.org/acme/cloud" { version = "1.0.5" }', "1.0.5"],
])("a provider has the lock file's version, or else the constraints: %j", async (lock, version) => {
  const required = 'terraform {\nrequired_providers {\nown = { source = "Acme/cloud", version = "~> 1.0" }\n}\n}\n';
  const root = folderWith({
    "main.tf": `${required}provider "own" { version = "!= 1.1.0" }`,
    ".terraform.lock.hcl": lock,
  });
  const asked: unknown[] = [];
  await convertIn(root, [], (...args) => (asked.push(args), mapper(...args)));
  expect(asked).toEqual([["acme/cloud", version]]);
});
