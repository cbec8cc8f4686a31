import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.js";
import { deploySite, OUTPUTS, PASSWORD, writeSite } from "./site.js";

function site() {
  const box = new Sandbox();
  writeSite(box);
  return box;
}

test("a program runs with no SDK, however it was saved, and a mistake in it deletes nothing", async () => {
  const box = site();
  expect(await deploySite(box)).toEqual(OUTPUTS);
  expect(box.read("public/note.txt")).toBe(OUTPUTS.text);
  expect(JSON.stringify(await box.export())).not.toContain(PASSWORD);

  const source = box.read("main.pp");
  box.write("main.pp", Buffer.from(`\uFEFF${source.replaceAll("\n", "\r\n")}`, "utf16le"));
  await box.ok("preview --expect-no-changes");

  box.write("main.pp", source.replace("folder = site.path", "folder = sit.path"));
  expect(await box.fails("up --yes --skip-preview")).toMatch(/main\.pp:21:12[^]*Did you mean "site"/);
  expect(readdirSync(join(box.project, "public")).sort()).toEqual(["about.html", "home.html", "note.txt"]);
});

test("a program that is converted to PCL deploys the same resources", async () => {
  const box = site();
  await box.ok("convert --from pcl --language pcl --out ../copy");
  expect(box.read("../copy/note/main.pp")).toBe(box.read("note/main.pp"));
  await deploySite(box);
  box.write("../copy/Pulumi.dev.yaml", box.read("Pulumi.dev.yaml"));
  await box.ok("preview --cwd ../copy --stack dev --expect-no-changes");
});

test("import prints its code, in which text stays text", async () => {
  const box = site();
  await box.ok("stack init dev");
  box.write("found.txt", "${not} a template");
  const { stdout } = await box.ok("import machine:index:File found found.txt --yes --skip-preview");
  expect(stdout).toMatch(/resource "found" "machine:index:File" \{[^]*"\$\$\{not\} a template"[^]*protect += true/);
});
