// What a release has kept of a Terraform provider and its objects has to work in every later one.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { linkProvider, outputsOf, stepsOf } from "./support.js";

afterAll(removeSandboxes);

test("a stored project and its state, with the provider's parameters and private state", async () => {
  const box = new Sandbox();
  cpSync(join(FIXTURES, "stored/terraform-1"), box.project, { recursive: true });
  linkProvider(box.project, "lab_v1.0.0");
  await box.ok("stack init dev");
  await box.ok("stack import --file export.json");
  await box.ok("preview --refresh --expect-no-changes");
  // Its entry in Pulumi.yaml has no version, and a fresh clone may have no SDK.
  for (const generated of ["sdks", "lab.package.pp"]) rmSync(join(box.project, generated), { recursive: true });
  await box.ok("install");

  box.write("main.pp", box.read("main.pp").replace("second", "third"));
  expect(await stepsOf(box, "up")).toEqual({ thing: ["update"] });
  // The provider counts revisions in its private state.
  expect(await outputsOf(box)).toEqual({ revision: 3 });
});

test("a stored package of a module, with its parameters and a provisioner's hook", async () => {
  const box = new Sandbox();
  cpSync(join(FIXTURES, "stored/terraform-module-1"), box.project, { recursive: true });
  await box.ok("stack init dev");
  await box.ok("stack import --file export.json");
  await box.ok("preview --expect-no-changes");
  box.write("main.pp", box.read("main.pp").replace('["a"]', "[]"));
  expect(await stepsOf(box, "up")).toEqual({ "notes-each-a": ["delete"] });
  expect(box.read("destroyed")).toBe("a\n");
});
