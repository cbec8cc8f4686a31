// Resource identity, write-only attributes and the legacy type system, on providers built with HashiCorp's libraries.
import { readdirSync } from "node:fs";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { linkProvider, stepsOf, usePcl } from "./support.js";

afterAll(removeSandboxes);

const REPLACED = ["delete-replaced", "create-replacement"];

async function projectWith(provider: "lab_v1.0.0" | "legacy"): Promise<Sandbox> {
  const box = usePcl(await Sandbox.create());
  await box.ok(["package", "add", "terraform-provider", linkProvider(box.project, provider)]);
  if (provider !== "legacy") await box.ok(["config", "set", "lab:folder", box.cloud]);
  return box;
}

function deploy(box: Sandbox, type: string, body: string) {
  box.write("main.pp", `resource "it" "${type}" {\n  name = "one"\n  ${body}\n}\n`);
  return stepsOf(box, "up");
}

test("an identity is kept, read for a state that has none, upgraded, and sent with the delete", async () => {
  const box = await projectWith("lab_v1.0.0");
  const note = (text: string) => deploy(box, "lab:index:Account", `note = "${text}"`);
  await note("first");
  expect(await note("second")).toEqual({ it: ["update"] });

  const state = JSON.parse((await box.ok("stack export")).stdout);
  const stored = state.deployment.resources.at(-1).outputs.__terraform;
  expect(stored).toMatchObject({ identity: { ciphertext: expect.any(String) }, identitySchemaVersion: 0 });
  delete stored.identity;
  delete stored.identitySchemaVersion;
  box.write("state.json", JSON.stringify(state));
  await box.ok("stack import --file state.json");
  expect(await note("third")).toEqual({ it: ["update"] });

  await box.ok(["package", "add", "terraform-provider", linkProvider(box.project, "lab_v2.0.0")]);
  expect(await note("fourth")).toEqual({ it: ["update"] });
  expect((await box.resource("it")).outputs.__terraform).toMatchObject({ identitySchemaVersion: 1 });
  await box.ok("destroy --yes --skip-preview");
  expect(readdirSync(box.cloud)).toEqual([]);
});

test("a write-only attribute that requires a replacement gets one when it changes, and only then", async () => {
  const box = await projectWith("lab_v1.0.0");
  const account = (body: string) => deploy(box, "lab:index:Account", body);
  await account('password = "sesame"');
  expect(await account('password = "sesame"\n  note = "new"')).toEqual({ it: ["update"] });
  expect(await stepsOf(box, "up --refresh")).not.toMatchObject({ it: expect.arrayContaining(REPLACED) });
  expect(await account('password = "barley"\n  note = "new"')).toEqual({ it: REPLACED });
  expect(box.read("../cloud/one")).toBe("barley");
  expect((await box.ok("stack export")).stdout).not.toContain("barley");
});

test("an ignored attribute that the old SDK stores as a hash replaces nothing", async () => {
  const box = await projectWith("legacy");
  const ignoring = "options { ignoreChanges = [seal] }";
  await deploy(box, "legacy:index:Box", 'seal = "wax"');
  expect(await deploy(box, "legacy:index:Box", `seal = "tape"\n  ${ignoring}`)).toEqual({});
  expect(await deploy(box, "legacy:index:Box", `seal = "tape"\n  tags = { a = "b" }\n  ${ignoring}`)).toEqual({
    it: ["update"],
  });
  expect(await deploy(box, "legacy:index:Box", 'seal = "wax"\n  tags = { a = "b" }')).toEqual({});
  expect(await deploy(box, "legacy:index:Box", 'seal = "tape"')).toEqual({ it: REPLACED });
});
