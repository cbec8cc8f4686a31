import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  addPackage,
  checkSchema,
  describePackage,
  generateDocs,
  generateSdk,
  getMapping,
  getSchema,
  install,
  packSdk,
  withDeclaredPackages,
} from "../src/index.js";
import { Folder, schemaWith } from "./folder.js";

/** Its SDK of a package has one file for each resource. */
async function withFakeHost(files: Record<string, string> = {}) {
  const folder = new Folder({ "schema.json": schemaWith("index:Jar", "old:Box"), ...files });
  const calls: string[] = [];
  await folder.host({
    generatePackage({ directory, schema, extraFiles }) {
      const { resources, version } = JSON.parse(schema);
      for (const token of Object.keys(resources)) folder.write({ [join(directory, token.split(":")[2])]: version });
      for (const [path, bytes] of Object.entries(extraFiles)) folder.write({ [join(directory, path)]: bytes });
      return {};
    },
    link: ({ packages }) => (
      calls.push(`link ${packages.map(({ path }) => path)}`),
      { importInstructions: "use shop" }
    ),
    *installDependencies() {
      calls.push("install");
      yield { stdout: Buffer.from("installed\n") };
    },
    pack({ destinationDirectory }) {
      folder.write({ [join(destinationDirectory, "shop.tgz")]: "archive" });
      return { artifactPath: join(destinationDirectory, "shop.tgz") };
    },
  });
  return { folder, calls };
}

describe("the user's files stay, and stale generated ones go", () => {
  test.each(["with", "without"])("in a reference %s its list of files", async (list) => {
    const folder = new Folder({ "schema.json": schemaWith("index:Jar", "old:Box"), "site/.git/HEAD": "main" });
    await generateDocs(await folder.workspace(), "schema.json", { out: "site" });
    const pagesOfBox = () => Object.keys(folder.contents("site")).filter((path) => /box/i.test(path));
    expect(pagesOfBox()).toHaveLength(1);
    if (list === "without") rmSync(folder.path("site/.purlin-generated"));
    folder.write({
      "site/CNAME": "example.com",
      "site/about.html": "<!doctype html>",
      "schema.json": schemaWith("index:Jar"),
    });
    await generateDocs(await folder.workspace(), "schema.json", { out: "site" });
    expect(folder.contents("site")).toMatchObject({
      CNAME: "example.com",
      ".git/HEAD": "main",
      "about.html": "<!doctype html>",
    });
    expect(pagesOfBox()).toEqual([]);
  });

  test("in a site that has an index of its own", async () => {
    const folder = new Folder({ "schema.json": schemaWith(), "reference/index.html": "mine" });
    await expect(generateDocs(await folder.workspace(), "schema.json")).rejects.toMatchObject({
      code: "DIRECTORY_NOT_EMPTY",
    });
    expect(folder.contents("reference")).toEqual({ "index.html": "mine" });
  });

  test("in a generated SDK", async () => {
    const { folder } = await withFakeHost({ "extra/fake/README.md": "overlay", "sdk/fake/LICENSE": "mine" });
    await generateSdk(await folder.workspace(), "schema.json", { language: "fake", overlays: "extra" });
    expect(folder.contents("sdk/fake")).toMatchObject({ Box: "1.2.3", "README.md": "overlay" });
    folder.write({ "schema.json": schemaWith("index:Jar") });
    await generateSdk(await folder.workspace(), "schema.json", { language: "fake", version: "2.0.0" });
    expect(folder.contents("sdk/fake")).toEqual({ Jar: "2.0.0", LICENSE: "mine", ".purlin-generated": "Jar\n" });
  });

  test("in the SDK of an added package, when it is added or installed again", async () => {
    const { folder, calls } = await withFakeHost({ "Pulumi.yaml": "name: p\nruntime: fake\n" });
    expect(await addPackage(await folder.workspace(), "./schema.json")).toEqual({
      name: "shop",
      version: "1.2.3",
      directory: folder.path("sdks/shop"),
      importInstructions: "use shop",
    });
    expect([calls, folder.read("Pulumi.yaml")]).toEqual([
      ["link sdks/shop", "install"],
      expect.stringMatching(/packageSchemas:\n +shop: \.\/schema\.json/),
    ]);
    folder.write({ "sdks/shop/notes": "mine", "schema.json": schemaWith("index:Jar", "index:Lid") });
    await addPackage(await folder.workspace(), "./schema.json");
    expect(readdirSync(folder.path("sdks/shop"))).toEqual([".purlin-generated", "Jar", "Lid", "notes"]);
    folder.write({ "schema.json": schemaWith("index:Jar") });
    await install(await folder.workspace());
    expect(readdirSync(folder.path("sdks/shop"))).toEqual([".purlin-generated", "Jar", "notes"]);
  });

  test("in a packed Go SDK", async () => {
    const folder = new Folder({ "sdk/go.mod": "module example.com/shop\n", "sdk/old.go": "" });
    const packed = await packSdk(await folder.workspace(), "go", "sdk");
    expect(packed).toBe(folder.path("example.com_shop"));
    rmSync(folder.path("sdk/old.go"));
    folder.write({ "example.com_shop/.git/HEAD": "main" });
    await packSdk(await folder.workspace(), "go", "sdk");
    expect(Object.keys(folder.contents(packed)).sort()).toEqual([".git/HEAD", ".purlin-generated", "go.mod"]);
    await expect(packSdk(await folder.workspace("sdk"), "go", ".")).rejects.toThrow("into its own folder");
  });
});

test("an archive is packed into the working directory", async () => {
  const { folder } = await withFakeHost({ "sdk/a": "" });
  expect(folder.read(await packSdk(await folder.workspace(), "fake", "sdk"))).toBe("archive");
  expect(existsSync(folder.path("shop.tgz"))).toBe(true);
  await expect(packSdk(await folder.workspace(), "fake", "nowhere")).rejects.toThrow("nowhere is not a folder");
});

test("an invalid schema gets all its errors, each with its pointer and line, and nothing is written", async () => {
  const schema = `name: p
types:
  p:index:Size:
    type: string
    enum: [{ value: 1 }]
resources:
  p:index:Thing:
    inputProperties:
      a: { type: text }
    requiredInputs: [b]
`;
  const folder = new Folder({ "schema.yaml": schema, "Pulumi.yaml": "name: p\nruntime: fake\n" });
  const workspace = await folder.workspace();
  for (const operation of [checkSchema, generateSdk, addPackage, generateDocs]) {
    const { message } = await operation(workspace, "./schema.yaml").catch((error) => error);
    expect(message).toMatch(/schema\.yaml:5: #\/types\/p:index:Size\/enum\/0/);
    expect(message).toMatch(/schema\.yaml:9: #\/resources\/p:index:Thing\/inputProperties\/a/);
    expect(message).toMatch(/schema\.yaml:10: #\/resources\/p:index:Thing\/requiredInputs\/0/);
  }
  expect(readdirSync(folder.cwd)).toEqual(["Pulumi.yaml", "schema.yaml"]);
});

test("a reference to an undefined type fails the check, unless that is allowed", async () => {
  const folder = new Folder();
  const text = schemaWith("index:Jar").replace('"type":"integer"', '"$ref":"#/types/shop:index:Lost"');
  await expect(checkSchema(await folder.workspace(), "-", { text })).rejects.toThrow(
    "shop has no type shop:index:Lost",
  );
  await checkSchema(await folder.workspace(), "-", { text, allowDanglingReferences: true });
  expect(folder.notices).toEqual([expect.stringContaining("shop:index:Lost")]);
});

test.each([
  ["absent.json", {}, "absent.json does not exist"],
  ["schema.json", { parameters: ["a"] }, "a schema file takes no parameters"],
  ["schema.json", { version: "one" }, '"one" is not a version'],
  ["./absent", {}, "absent does not exist"],
  ["./", { server: "https://example.com" }, "takes no --server"],
  ["shop", { parameters: ["a"], extension: "b" }, "either parameters or --extension"],
  ["shop", {}, 'no resource plugin "shop"'],
])("the source %s with %j is refused", async (source, options, message) => {
  const folder = new Folder({ "schema.json": schemaWith() });
  await expect(generateSdk(await folder.workspace(), source, options)).rejects.toThrow(message);
});

test("a package is described as a whole, by module and by member", async () => {
  const workspace = await new Folder({ "schema.json": schemaWith("index:Jar", "old:Jar") }).workspace();
  const info = (options = {}) => describePackage(workspace, "schema.json", options);
  expect(await info()).toMatchObject({
    title: "shop 1.2.3",
    description: "Sells things.",
    sections: [
      {
        entries: [
          // The provider is a resource too.
          { name: "index", detail: "resources: 2, functions: 1" },
          { name: "old", detail: "resources: 1, functions: 0" },
        ],
      },
    ],
  });
  expect((await info({ module: "old" })).sections).toMatchObject([{ entries: [{ name: "Jar" }] }, { entries: [] }]);
  expect((await info({ module: "old", resource: "Jar" })).sections[0]).toEqual({
    heading: "Inputs",
    entries: [{ name: "size", detail: "integer, required", description: "In litres." }],
  });
  expect((await info({ function: "count" })).sections[1]).toMatchObject({
    heading: "Result",
    entries: [{ name: "integer" }],
  });
  await expect(info({ resource: "Jar" })).rejects.toThrow("the modules index, old each have a Jar");
  await expect(info({ resource: "Lid" })).rejects.toThrow('no resource "Lid"');
  await expect(info({ module: "new" })).rejects.toThrow('no module "new"');
});

test("a provider gives its schema and its mapping, by name or by path", async () => {
  const folder = new Folder();
  await folder.provider("shop", {
    getSchema: () => ({ schema: schemaWith("index:Jar") }),
    getMapping: ({ key }) => (key === "terraform" ? { provider: "shop", data: Buffer.from("mapped") } : {}),
  });
  const workspace = await folder.workspace();
  for (const source of ["shop", "../bin"])
    expect(await getSchema(workspace, source)).toEqual(JSON.parse(schemaWith("index:Jar")));
  expect(Buffer.from(await getMapping(workspace, "terraform", "shop")).toString()).toBe("mapped");
  await expect(getMapping(workspace, "other", "shop")).rejects.toThrow('no mapping for "other"');
  await expect(getSchema(workspace, "shop", { parameters: ["a"] })).rejects.toThrow("takes no parameters");
});

test("an import of a parameterized package gets its plugin from the project file", async () => {
  const folder = new Folder({ "Pulumi.yaml": "name: p\npackages:\n  shop: {source: base, parameters: [corner]}\n" });
  const parameterization = { baseProvider: { name: "base", version: "3.0.0" }, parameter: btoa("corner") };
  await folder.provider("base", {
    parameterize: () => ({ name: "shop", version: "1.2.3" }),
    getSchema: () => ({ schema: JSON.stringify({ ...JSON.parse(schemaWith()), parameterization }) }),
  });
  const imports = [
    { type: "shop:index:Jar", name: "a" },
    { type: "other:index:Jar", name: "b" },
  ];
  expect(await withDeclaredPackages(await folder.workspace(), imports, {})).toEqual([
    {
      ...imports[0],
      version: "1.2.3",
      parameterization: { pluginName: "base", pluginVersion: "3.0.0", value: Buffer.from("corner") },
    },
    imports[1],
  ]);
});

test("--extension is split as a shell would split it", async () => {
  const folder = new Folder();
  const given: string[] = [];
  await folder.provider("shop", {
    parameterize: ({ parameters }) => (given.push(...parameters.value.args), { name: "shop", version: "1.2.3" }),
    getSchema: () => ({ schema: schemaWith() }),
  });
  await getSchema(await folder.workspace(), "shop", { extension: `a  b="c d" 'e'` });
  expect(given).toEqual(["a", "b=c d", "e"]);
  await expect(getSchema(await folder.workspace(), "shop", { extension: '"open' })).rejects.toMatchObject({
    code: "USAGE",
  });
});
