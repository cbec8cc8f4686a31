// These use no provider of Terraform's, so they need no tools.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { filesUnder, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

const CONVERT = "convert --cwd ../source --from terraform --language pcl --out ../out";
const SECRET = "hush-hush";

function configuration(files: Record<string, string>): Sandbox {
  const box = new Sandbox();
  for (const [name, text] of Object.entries(files)) box.write(join("../source", name), text);
  return box;
}

const written = (box: Sandbox) =>
  filesUnder(join(box.root, "out")).map((path) => [path.slice(box.root.length), readFileSync(path, "utf8")]);

test.concurrent.each([
  [
    "a provisioner",
    'resource "terraform_data" "a" {\n  provisioner "local-exec" { command = "true" }\n}',
    "provisioner",
  ],
  ["a remote module", '\nmodule "net" { source = "acme/net/aws" }', "not at hand"],
  ["an unknown function", 'resource "terraform_data" "a" {\n  input = uper("a")\n}', 'no function "uper"'],
  ["remote state", '\ndata "terraform_remote_state" "a" { backend = "local" }', "is not converted"],
  ["a long number", 'resource "terraform_data" "a" {\n  input = 9007199254740993\n}', "more digits"],
])("%s is reported with its line, and the program fails there", async (_, text, cause) => {
  const box = configuration({ "main.tf": text });
  expect((await box.ok(CONVERT)).all).toMatch(new RegExp(`main\\.tf:2:.*${cause}`));
  await box.ok("stack init dev --cwd ../out");
  expect(await box.fails("up --yes --skip-preview --cwd ../out")).toMatch(new RegExp(`main\\.tf:2: .*${cause}`));
  const { resources = [] } = await box.export("--cwd ../out");
  expect(resources.filter(({ type }) => !type.startsWith("pulumi:"))).toEqual([]);
});

test.concurrent("what Terraform would refuse is all reported, and nothing is written", async () => {
  const box = configuration({
    "main.tf": 'locals { a = local.a }\nvariable "name" {}\noutput "b" { value = var.nam }',
  });
  const output = await box.fails(CONVERT);
  expect(output).toMatch(/main\.tf:1:.*local\.a depends on itself/);
  expect(output).toMatch(/main\.tf:3:.*var\.nam is not declared.*"var\.name"/s);
  expect(existsSync(join(box.root, "out"))).toBe(false);
});

test.concurrent("a folder that is not empty is refused", async () => {
  const box = configuration({ "main.tf": "", "../out/notes.txt": "kept" });
  expect(await box.fails(CONVERT)).toContain("is not an empty folder");
  expect(written(box)).toEqual([["/out/notes.txt", "kept"]]);
});

test.concurrent("a byte order mark and CRLF make no difference", async () => {
  const files = {
    "main.tf": '# Who.\nvariable "name" {}\noutput "text" {\n  value = <<-EOT\n    Hello,\n    ${var.name}\n  EOT\n}\n',
    "more.tf.json": '{\n  "variable": { "size": { "default": 1 } }\n}\n',
    "terraform.tfvars": 'name = "you"\n',
    "a.auto.tfvars.json": '{\n  "size": 2\n}\n',
  };
  const saved = Object.entries(files).map(([name, text]) => [name, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  const boxes = [files, Object.fromEntries(saved)].map(configuration);
  for (const box of boxes) await box.ok(CONVERT);
  expect(boxes[0]!.read("../out/Pulumi.yaml")).toContain("you");
  expect(written(boxes[1]!)).toEqual(written(boxes[0]!));
});

test.concurrent("no secret of a .tfvars file or of a state gets into the project or a message", async () => {
  const box = configuration({
    "main.tf": 'variable "token" { sensitive = true }\noutput "token" {\n  value = var.token\n  sensitive = true\n}',
    "terraform.tfvars": `token = "${SECRET}"`,
    "terraform.tfstate.backup": SECRET,
    "broken.tfvars": `token = "${SECRET}" ${SECRET}`,
  });
  const refused = await box.fails(`${CONVERT} -- --var-file broken.tfvars`);
  expect(refused).toContain("broken.tfvars:1");
  const { all } = await box.ok(CONVERT);
  expect(all).toContain("purlin config set --secret token");
  expect([refused, all, ...written(box)].join()).not.toContain(SECRET);
});

test.concurrent.each([
  ["is not valid JSON, at line 2", `{\n"password": "${SECRET}`],
  ["is encrypted", '{"encrypted_data": "AAAA"}'],
  ["is no state of Terraform in version 4", '{"version": 3, "modules": []}'],
  ["has a damaged resource", `{"version": 4, "resources": ["${SECRET}"]}`],
])("a state file that %s is refused", async (cause, text) => {
  const box = await Sandbox.create();
  box.write("old.tfstate", text);
  const output = await box.fails("import --from terraform old.tfstate --yes");
  expect(output).toContain(`old.tfstate ${cause}`);
  expect(output).not.toContain(SECRET);
  expect([box.read("old.tfstate"), (await box.export()).resources ?? []]).toEqual([text, []]);
});
