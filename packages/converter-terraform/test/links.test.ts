import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { convertProgram } from "../src/program.js";

test("nothing is written into a folder of modules that the source links to", async () => {
  const root = mkdtempSync(join(tmpdir(), "purlin-test-"));
  const [source, target, shared] = ["source", "target", "shared"].map((name) => join(root, name));
  for (const folder of [source, target, join(shared, "net")]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(source, "main.tf"), 'module "net" {\n  source = "./modules/net"\n}\n');
  writeFileSync(join(shared, "net/main.tf"), 'output "a" {\n  value = 1\n}\n');
  writeFileSync(join(shared, "net/a.txt"), "read by the module");
  symlinkSync("../shared", join(source, "modules"));
  const request = { sourceDirectory: source, targetDirectory: target, args: [] };
  expect(await convertProgram(request, async () => undefined)).toEqual([]);
  expect(readdirSync(join(shared, "net"))).toEqual(["a.txt", "main.tf"]);
  expect(readdirSync(join(target, "modules/net"))).toEqual(["a.txt", "main.pp"]);
  rmSync(root, { recursive: true });
});
