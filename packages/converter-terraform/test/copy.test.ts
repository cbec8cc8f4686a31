import { readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { convert, convertIn, filesIn, folderWith, removeFolders } from "./support.js";

afterAll(removeFolders);

test("other files are copied with git's rules for them, and state, plans and variables are not", async () => {
  const copied = {
    ".gitignore": "*.pem\n",
    "keys/.gitignore": "*\n",
    "keys/deploy.pem": "key",
    "settings.json": '{ "terraform_version": "1.5.7" }',
  };
  const { files, messages } = await convert({
    ...copied,
    "main.tf": "",
    "terraform.tfvars": "",
    "terraform.tfstate.backup": "",
    "terraform.tfstate.d/prod/terraform.tfstate": "",
    ".terraform/providers/cloud": "",
    "earlier/Pulumi.yaml": "",
    "earlier/index.ts": "",
    // These start as OpenTofu's own files do.
    "backup.json": '{\n  "version": 4,\n  "terraform_version": "1.11.5"',
    "plan.json": '{"format_version":"1.2","terraform_version":"1.11.5"',
    "plan.out": `PK\x03\x04${"\0".repeat(26)}tfplan`,
  });
  expect(files).toEqual({ ...copied, "main.pp": "", "Pulumi.yaml": expect.any(String) });
  expect(messages).toEqual([]);
});

test("nothing is written through a link in the source", async () => {
  const root = folderWith({
    "main.tf": 'module "net" { source = "./modules/net" }',
    "../shared/net/main.tf": 'output "a" { value = 1 }',
    "../shared/net/main.pp": "class net {}",
    "../shared/net/text/motd.txt": "Welcome.",
  });
  for (const name of ["modules", "sdks", "data"]) symlinkSync("../shared", join(root, "source", name));
  const before = filesIn(join(root, "shared"));
  const { files, messages } = await convertIn(root);
  expect(filesIn(join(root, "shared"))).toEqual(before);
  expect(files["modules/net/main.pp"]).toContain('output "a"');
  expect(readFileSync(join(root, "target/modules/net/text/motd.txt"), "utf8")).toBe("Welcome.");
  expect(realpathSync(join(root, "target/data"))).toBe(join(root, "shared"));
  expect(messages.sort()).toEqual(
    ["modules/net/main.pp", "sdks"].map(
      (path) => `warning: ${path} was not copied, since it would be taken for a part of the program`,
    ),
  );
});

test("a broken link is reported", async () => {
  const root = folderWith({ "main.tf": "" });
  symlinkSync("nowhere", join(root, "source/broken"));
  expect((await convertIn(root)).messages).toEqual(["warning: broken was not copied (ENOENT)"]);
});
