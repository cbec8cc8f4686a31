import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createClient, createNetwork, implement } from "@purlin/protocol";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import { ConverterDefinition } from "@purlin/protocol/pulumi/converter";
import { codeForResources, codeForSnippet, convert, convertState } from "../src/index.js";
import { Folder, schemaWith } from "./folder.js";

const PROGRAM = 'resource "jar" "shop:index:Jar" {\n  size = 1\n}\n';
const TO_PCL = { from: "pcl", language: "pcl", out: "../app" };

async function withShop(files: Record<string, string> = {}) {
  const folder = new Folder(files);
  await folder.provider("shop", {
    getSchema: () => ({ schema: schemaWith("index:Jar") }),
    getMapping: () => ({ provider: "shop", data: Buffer.from("from the plugin") }),
  });
  return folder;
}

function converter(folder: Folder, handlers: Parameters<typeof implement<typeof ConverterDefinition>>[1]) {
  return folder.serve("../bin/pulumi-converter-other", implement(ConverterDefinition, handlers));
}

test("a converted project keeps its settings, with the paths of its plugins moved, and the source stays", async () => {
  const project =
    "name: p\nruntime: pcl\ndescription: Kept\nplugins:\n  providers:\n    - {name: shop, path: ../bin}\n";
  const folder = await withShop({ "Pulumi.yaml": project, "main.pp": PROGRAM });
  const before = folder.contents(".");
  await convert(await folder.workspace(), { ...TO_PCL, out: "../deep/app" });
  expect(folder.contents("../deep/app")).toMatchObject({
    "main.pp": PROGRAM,
    "Pulumi.yaml": expect.stringMatching(/Kept[^]*\.\.\/\.\.\/bin/),
  });
  expect(folder.contents(".")).toEqual(before);
});

test("convert writes over nothing, and writes nothing for a program with a mistake", async () => {
  const folder = new Folder({ "main.pp": "a = b\n", "taken/.git/HEAD": "main" });
  const workspace = await folder.workspace();
  for (const out of ["taken", "main.pp", "."])
    await expect(convert(workspace, { ...TO_PCL, out })).rejects.toThrow("not an empty folder");
  await expect(convert(workspace, TO_PCL)).rejects.toThrow("main.pp:1:5");
  await expect(convert(workspace, { from: "pcl" })).rejects.toThrow("are all needed");
  await expect(convert(workspace, { ...TO_PCL, name: "no good" })).rejects.toThrow("not a name for a project");
  expect([existsSync(folder.path("../app")), readdirSync(folder.cwd)]).toEqual([false, ["main.pp", "taken"]]);
});

test("a converter gets mappings, and its other files are copied unless they would replace the program's", async () => {
  const folder = await withShop({ "given.json": "from the file" });
  const mapped: string[] = [];
  await converter(folder, {
    async convertProgram({ targetDirectory, mapperTarget }) {
      const channel = createNetwork().connect(mapperTarget);
      for (const provider of ["given", "shop", "unknown"])
        mapped.push(
          Buffer.from((await createClient(MapperDefinition, channel).getMapping({ provider })).data).toString(),
        );
      channel.close();
      for (const [path, text] of Object.entries({ "main.pp": "a = 1\n", "files/a.txt": "read", "main.fake": "theirs" }))
        folder.write({ [join(targetDirectory, path)]: text });
      return { diagnostics: [{ severity: 2, summary: "check this", detail: "" }] };
    },
  });
  await folder.host({
    generateProject({ targetDirectory }) {
      folder.write({
        [join(targetDirectory, "Pulumi.yaml")]: "name: p\nruntime: fake\n",
        [join(targetDirectory, "main.fake")]: "generated",
      });
      return {};
    },
  });
  await convert(await folder.workspace(), { from: "other", language: "fake", out: "../app", mappings: ["given.json"] });
  expect(mapped).toEqual(["from the file", "from the plugin", ""]);
  expect(folder.contents("../app")).toMatchObject({ "files/a.txt": "read", "main.fake": "generated" });
  expect(folder.notices).toEqual([expect.stringContaining("main.fake was not copied"), "check this"]);
});

test("an SDK is not written through a link that a converter has copied", async () => {
  const folder = await withShop({ "mine/notes": "mine" });
  await converter(folder, {
    convertProgram({ targetDirectory }) {
      folder.write({ [join(targetDirectory, "main.pp")]: PROGRAM });
      symlinkSync(folder.path("mine"), join(targetDirectory, "sdks"));
      return {};
    },
  });
  await convert(await folder.workspace(), { ...TO_PCL, from: "other" });
  expect(folder.contents("mine")).toEqual({ notes: "mine" });
});

test("a converter's list of objects puts parents first, and a wrong one is refused", async () => {
  const folder = new Folder();
  const lists = {
    good: [
      { type: "a:b:C", name: "child", id: "1", parent: "top" },
      { type: "a:b:G", name: "top", isComponent: true },
    ],
    circle: [{ type: "a:b:C", name: "self", parent: "self" }],
    orphan: [{ type: "a:b:C", name: "child", parent: "absent" }],
  };
  await converter(folder, { convertState: ({ args: [name] }) => ({ resources: lists[name] }) });
  const list = async (name: string) =>
    convertState(await folder.workspace(), { organization: "o", project: "p", stack: "dev" }, "other", [name]);
  expect(await list("good")).toMatchObject([
    { name: "top", component: true },
    { name: "child", id: "1", parent: "urn:pulumi:dev::p::a:b:G::top" },
  ]);
  await expect(list("circle")).rejects.toThrow("is its own ancestor");
  await expect(list("orphan")).rejects.toThrow('refers to "absent"');
});

test("an imported resource is declared in the project's language", async () => {
  const folder = await withShop({ "Pulumi.yaml": "name: p\nruntime: pcl\n" });
  const jar = {
    urn: "urn:pulumi:dev::p::shop:index:Jar::jar",
    type: "shop:index:Jar",
    custom: true,
    id: "1",
    inputs: { size: 1 },
  };
  expect(await codeForResources(await folder.workspace(), [jar], new Map([[jar.urn, jar]]))).toEqual({
    code: PROGRAM,
    secrets: [],
  });
});

test("a snippet is declared with a stand-in for each resource that it refers to, and its faults are reported", async () => {
  const workspace = await (await withShop({ "Pulumi.yaml": "name: p\nruntime: pcl\n" })).workspace();
  const references = { other: "urn:pulumi:dev::p::shop:index:Jar::the other" };
  const snippet = { name: "my ${jar}", type: "shop:index:Jar", code: "size = other.size", references };
  expect(await codeForSnippet(workspace, snippet)).toMatch(
    /stand-in[^]*"the other"[^]*"my \$\$\{jar\}"\s+size = other.size/,
  );
  await expect(codeForSnippet(workspace, { ...snippet, code: "size = nobody" })).rejects.toMatchObject({
    code: "CONVERSION_FAILED",
  });
});
