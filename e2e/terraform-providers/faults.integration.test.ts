// A provider of protocol 6 that refuses, fails and crashes, through the CLI.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { linkProvider, outputsOf, stepsOf, usePcl } from "./support.js";

afterAll(removeSandboxes);

const UP = "up --yes --skip-preview";
const fault = (name: string) => ({ env: { LAB_FAULT: name } });
const thing = (rest = "") => `resource "thing" "lab:index:Thing" {\n  name = "one"\n  ${rest}\n}\n`;

async function lab(): Promise<Sandbox> {
  const box = usePcl(await Sandbox.create());
  linkProvider(box.project, "lab_v1.0.0");
  await box.ok("package add terraform-provider ./terraform-provider-lab_v1.0.0");
  await box.ok(["config", "set", "lab:folder", box.cloud]);
  return box;
}

test("a value that the provider rejects is named by our path, and nothing is recorded", async () => {
  const box = await lab();
  box.write("main.pp", thing('dataDisk = [{ diskKind = "ssd" }, { diskKind = "floppy" }]'));
  expect(await box.fails(UP)).toContain("dataDisk[1].diskKind: Unknown kind of disk: Choose ssd or tape.");
  box.write("main.pp", thing('dataDisk = [{ diskKind = "tape" }]'));
  const refused = await box.fails(UP, fault("refuse"));
  expect(refused).toContain("login.userName: No such user");
  expect(refused).toContain("dataDisk[0].diskKind: Tapes are slow");
  const { resources = [], pending_operations: pending = [] } = await box.export();
  expect([resources.filter(({ type }) => type.startsWith("lab:")), pending]).toEqual([[], []]);
  rmSync(box.cloud, { recursive: true });
  expect(await box.fails(UP)).toContain("folder: No such folder");
});

test("a crash gives the provider's own words, and leaves the create on record as pending", async () => {
  const box = await lab();
  box.write("main.pp", thing());
  const output = await box.fails(UP, fault("crash"));
  expect(output).toContain('the Terraform provider "lab" exited with code 2');
  expect(output).toContain("panic: the lab is on fire");
  expect((await box.export()).pending_operations).toMatchObject([{ type: "creating" }]);
  await box.ok("refresh --yes --skip-preview --clear-pending-creates");
  expect(await stepsOf(box, "up")).toEqual({ thing: ["create"] });
});

test("an object that is half made is recorded and replaced, and one that cannot be deleted stays", async () => {
  const box = await lab();
  // Its state goes to the engine in a trailer, which is smaller than a message.
  box.write("main.pp", thing(`note = "${"x".repeat(200_000)}"`));
  expect(await box.fails(UP, fault("half"))).toContain("It never became ready");
  expect(await box.resource("thing")).toMatchObject({ id: "one", initErrors: ["It never became ready"] });
  expect(await stepsOf(box, "up")).toEqual({ thing: ["delete-replaced", "create-replacement"] });
  expect(await box.fails("destroy --yes --skip-preview", fault("cling"))).toContain("It is still in use");
  await box.ok("destroy --yes --skip-preview");
  expect(readdirSync(box.cloud)).toEqual([]);
});

test("`import` writes code that previews with no changes, and a newer provider upgrades the state", async () => {
  const box = await lab();
  writeFileSync(join(box.cloud, "found"), "a note");
  await box.ok("import lab:index/thing:Thing found found --yes --skip-preview --out found.pp");
  expect(box.read("found.pp")).toContain('"a note"');
  await box.ok("preview --expect-no-changes");

  box.write("main.pp", 'resource "record" "lab:index:Record" { text = "a,b" }');
  await box.ok(UP);
  linkProvider(box.project, "lab_v2.0.0");
  await box.ok("package add terraform-provider ./terraform-provider-lab_v2.0.0");
  box.write(
    "main.pp",
    'resource "record" "lab:index:Record" { words = ["a", "b"] }\noutput "words" { value = record.words }',
  );
  expect(await stepsOf(box, "up")).toEqual({ record: ["update"] });
  expect(await outputsOf(box)).toEqual({ words: ["a", "b"] });
});

test("what is no provider is refused", async () => {
  const box = usePcl(new Sandbox());
  box.write("terraform-provider-old", "#!/bin/sh\necho '1|4|unix|/nowhere|netrpc|'\nexec sleep 60\n", 0o755);
  expect(await box.fails("package add terraform-provider ./terraform-provider-old")).toContain("protocol 5 or 6");
  expect(await box.fails("package add terraform-provider")).toContain("NAME [VERSION]");
  expect(box.read("Pulumi.yaml")).not.toContain("packages");
});
