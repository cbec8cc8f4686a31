import { join } from "node:path";
import {
  findProject,
  readPackageSources,
  readPluginProject,
  readPolicyConfig,
  readTemplateFile,
  recordPackage,
} from "../src/index.js";
import { folderWith } from "./folder.js";

test("a package that is recorded is read back, with paths relative to the project", async () => {
  const folder = folderWith({ "Pulumi.yaml": "name: p # kept\n" });
  const project = async () => (await findProject(folder))!;
  const sources = {
    aws: { source: "aws@7.0.0" },
    random: { source: "terraform-provider@1.0.0", parameters: ["hashicorp/random", "3.10"] },
    git: { source: "git.test/acme/git@v1.2.0" },
    local: { source: join(folder, "plugin") },
    schema: { source: join(folder, "schema.json") },
  };
  for (const [name, source] of Object.entries(sources)) await recordPackage((await project()).file, name, source, name);
  const { file, packages, plugins } = await project();
  expect(Object.fromEntries(readPackageSources(file))).toMatchObject(sources);
  expect(file.text).toMatch(/^name: p # kept\n[^]*local: \.\/plugin\npackageSchemas:\n {2}schema: \.\/schema\.json\n$/);
  expect(packages).toMatchObject([
    { name: "aws", version: "7.0.0" },
    { name: "terraform-provider", version: "1.0.0" },
    { name: "git", version: "v1.2.0", server: "git://git.test/acme/git" },
  ]);
  expect(plugins).toMatchObject([{ kind: "resource", name: "local", path: join(folder, "plugin") }]);
});

test("a template has its questions, with defaults as they were typed", async () => {
  const folder = folderWith({
    "Pulumi.yaml":
      "name: ${PROJECT}\nruntime: go\ntemplate:\n  description: A site\n  config:\n    size: 1.10\n    key: {description: The key, secret: true}\n",
  });
  expect(await readTemplateFile(folder, "Pulumi")).toMatchObject({
    runtime: "go",
    description: "A site",
    config: [
      { key: "size", fallback: "1.10", secret: false },
      { key: "key", description: "The key", fallback: undefined, secret: true },
    ],
  });
  expect(await readTemplateFile(folder, "PulumiPolicy")).toBeUndefined();
});

test("a plugin's project needs its file and a runtime", async () => {
  const folder = folderWith({
    "PulumiPolicy.yml": "runtime: {name: python, options: {toolchain: uv}}\nversion: 1.0",
    "PulumiPlugin.yaml": "version: 1",
  });
  expect(await readPluginProject(folder, "PulumiPolicy")).toMatchObject({
    runtime: "python",
    runtimeOptions: { toolchain: "uv" },
    version: "1.0",
  });
  await expect(readPluginProject(folder, "PulumiPlugin")).rejects.toThrow("`runtime` is missing");
  await expect(readPluginProject(folderWith(), "PulumiPlugin")).rejects.toMatchObject({ code: "PLUGIN_NOT_FOUND" });
});

test("a policy's config is a level, or a map that may have one", async () => {
  const read = (text: string) => readPolicyConfig(join(folderWith({ "c.json": text }), "c.json"));
  expect(await read('{"all": "advisory", "size": {"max": 3}}')).toEqual({
    all: { enforcementLevel: "advisory" },
    size: { max: 3 },
  });
  await expect(read('{\n"size": "strict"}')).rejects.toThrow('c.json:2: the level of "size" has to be one of');
  await expect(read('{"environments": []}')).rejects.toMatchObject({ code: "CONFIG_UNSUPPORTED" });
  await expect(readPolicyConfig(join(folderWith(), "absent.json"))).rejects.toThrow("does not exist");
});
