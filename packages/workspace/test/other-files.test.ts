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
  expect(await read('{"all": "advisory", "version": {"max": 3}}')).toEqual({
    config: { all: { enforcementLevel: "advisory" }, version: { max: 3 } },
    exceptions: [],
  });
  await expect(read('{\n"size": "strict"}')).rejects.toThrow('c.json:2: the level of "size" has to be one of');
  await expect(read('{"environments": []}')).rejects.toMatchObject({ code: "CONFIG_UNSUPPORTED" });
  await expect(readPolicyConfig(join(folderWith(), "absent.json"))).rejects.toThrow("does not exist");
});

describe("version 2 of a policy config", () => {
  const match = { policies: ["size"], targets: ["urn:pulumi:dev::p::t:index:Thing::a"] };
  const read = (fields: object) => {
    const text = `\uFEFF${JSON.stringify({ version: 2, ...fields }, null, 2).replaceAll("\n", "\r\n")}`;
    return readPolicyConfig(join(folderWith({ "c.json": text }), "c.json"));
  };
  const withException = (fields: object) => ({ exceptions: { "EXC-1": { reason: "why", match: [match], ...fields } } });

  test("has policies and exceptions", async () => {
    expect(await read({ policies: { all: "mandatory" }, ...withException({}) })).toEqual({
      config: { all: { enforcementLevel: "mandatory" } },
      exceptions: [{ id: "EXC-1", reason: "why", matches: [match] }],
    });
  });

  test.each([
    [{ version: 3 }, "c.json:2: `version` has to be 2"],
    [{ size: "advisory" }, "c.json:3: `size` is not one of version, policies, exceptions"],
    [{ policies: { size: "strict" } }, 'c.json:4: the level of "size"'],
    [{ exceptions: [] }, "c.json:3: `exceptions` has to be a map"],
    [{ exceptions: { "a b": {} } }, "c.json:4: the ID of an exception"],
    [withException({ reason: " " }), 'c.json:4: the exception "EXC-1" needs a `reason`'],
    [withException({ match: [] }), "needs a list under `match`"],
    [withException({ expires: "2030" }), "`expires` is not one of"],
    [withException({ match: [{ ...match, policies: ["*"] }] }), "c.json:8: `policies` has to list the exact name"],
    [withException({ match: [{ ...match, targets: ["a"] }] }), "`targets` has to list the exact URN"],
    [withException({ match: [{ policies: ["size"] }] }), "`targets` has to list"],
  ])("refuses %j", (fields, message) => expect(read(fields)).rejects.toThrow(message));
});
