import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.js";
import { deploySite, OUTPUTS, PASSWORD, writeSite } from "./site.js";

function site() {
  const box = new Sandbox();
  writeSite(box);
  return box;
}

test("a program runs with no SDK, and a mistake in it deletes nothing", async () => {
  const box = site();
  expect(await deploySite(box)).toEqual(OUTPUTS);
  expect(box.read("public/note.txt")).toBe(OUTPUTS.text);
  expect(JSON.stringify(await box.export())).not.toContain(PASSWORD);

  const source = box.read("main.pp");
  box.write("main.pp", source.replace("folder = site.path", "folder = sit.path"));
  expect(await box.fails("up --yes --skip-preview")).toMatch(/main\.pp:21:12[^]*Did you mean "site"/);
  expect(readdirSync(join(box.project, "public")).sort()).toEqual(["about.html", "home.html", "note.txt"]);
});

test("import prints its code, in which text stays text", async () => {
  const box = site();
  await box.ok("stack init dev");
  box.write("found.txt", "${not} a template");
  const { stdout } = await box.ok("import machine:index:File found found.txt --yes --skip-preview");
  expect(stdout).toMatch(/resource "found" "machine:index:File" \{[^]*"\$\$\{not\} a template"[^]*protect += true/);
});
