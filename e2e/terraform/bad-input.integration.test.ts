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

test.concurrent("what is not converted is reported with its line, and the program fails there", async () => {
  const box = configuration({
    "main.tf": 'resource "terraform_data" "a" {\n  provisioner "local-exec" { command = "true" }\n}',
  });
  expect((await box.ok(CONVERT)).all).toMatch(/main\.tf:2:.*provisioner/);
  await box.ok("stack init dev --cwd ../out");
  expect(await box.fails("up --yes --skip-preview --cwd ../out")).toMatch(/main\.tf:2: .*provisioner/);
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

test.concurrent("the project's .gitignore keeps the rules for the files that are copied", async () => {
  const box = configuration({ "main.tf": "", ".gitignore": "*.pem\n", "deploy.pem": "key" });
  await box.ok(`${CONVERT.replace("pcl", "typescript")} --generate-only`);
  expect([box.read("../out/.gitignore"), box.read("../out/deploy.pem")]).toEqual(["node_modules/\n*.pem\n", "key"]);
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

test.concurrent("a state file that is damaged is refused, and nothing is imported", async () => {
  const box = await Sandbox.create();
  const text = `{\n"password": "${SECRET}`;
  box.write("old.tfstate", text);
  const output = await box.fails("import --from terraform old.tfstate --yes");
  expect(output).toContain("old.tfstate is not valid JSON, at line 2");
  expect(output).not.toContain(SECRET);
  expect([box.read("old.tfstate"), (await box.export()).resources ?? []]).toEqual([text, []]);
});

test.concurrent("a deposed object is kept until it is unprotected, and a tainted one is replaced", async () => {
  const box = configuration({ "main.tf": 'resource "terraform_data" "a" { input = "x" }' });
  const attributes = (id: string) => ({ id, input: { value: "x", type: "string" } });
  const instances = [
    { status: "tainted", attributes: attributes("tainted") },
    { deposed: "4f2a9c01", attributes: attributes("deposed") },
  ];
  const provider = 'provider["terraform.io/builtin/terraform"]';
  const resources = [{ mode: "managed", type: "terraform_data", name: "a", provider, instances }];
  box.write("../old.tfstate", JSON.stringify({ version: 4, resources }));
  const ids = async () =>
    (await box.export("--cwd ../out")).resources!.filter(({ type }) => type.endsWith(":Data")).map(({ id }) => id);
  await box.ok(CONVERT);
  await box.ok("stack init dev --cwd ../out");
  const { all } = await box.ok("import --from terraform ../old.tfstate --yes --skip-preview --cwd ../out");
  expect(all).toMatch(/does not declare .*"a-deposed-4f2a9c01"/);
  expect(await box.fails("up --yes --skip-preview --cwd ../out")).toMatch(/protected/);
  expect(await ids()).toContain("deposed");
  await box.ok("state unprotect a-deposed-4f2a9c01 --yes --cwd ../out");
  await box.ok("up --yes --skip-preview --cwd ../out");
  expect(await ids()).toEqual([expect.stringMatching(/^[\da-f-]{36}$/)]);
});

test.concurrent("a mistake that shows only in the converted program is reported in the configuration", async () => {
  const box = configuration({
    "main.tf": 'module "m" { source = "./m" }',
    "m/sums.tf": "locals {\n  fine = 1\n  wrong = [1] + 1\n}",
  });
  expect(await box.fails(CONVERT)).toMatch(/m\/sums\.tf:3:3: .*number is needed/);
});
