import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AWKWARD, SHOP } from "../../codegen-core/test/support/fixtures.js";
import { type Files, folderWith, infoOf, startHost } from "./fake-monitor.js";

const { host, loaderTarget } = await startHost();
const TILL = '// Kept.\nresource "till" "shop:checkout:Till" {}\n';
const block = (version: string) =>
  `package "shop" {\n  baseProviderName = "shop"\n  baseProviderVersion = "${version}"\n}\n`;

function filesIn(folder: string): Record<string, string> {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => /\.\w+$/.test(path));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

async function sdkOf(schema: object): Promise<string> {
  const directory = folderWith({});
  await host.generatePackage({ directory, schema: JSON.stringify(schema) });
  return directory;
}

async function convert(files: Files): Promise<Record<string, string>> {
  const targetDirectory = folderWith({});
  await host.generateProject({
    sourceDirectory: folderWith(files),
    targetDirectory,
    project: '{"name":"p"}',
    loaderTarget,
  });
  return filesIn(targetDirectory);
}

test("a linked SDK is a package block, from which the host knows the plugin", async () => {
  const info = infoOf(folderWith(TILL));
  await host.link({ info, packages: [{ path: await sdkOf(AWKWARD) }, { path: "" }] });
  expect((await host.getRequiredPackages({ info })).packages).toMatchObject([
    { kind: "resource", name: "shop", version: "" },
    { name: "bridge", version: "0.5.0", server: "https://plugins.example.com", parameterization: { name: "awkward" } },
  ]);
  expect((await host.getProgramDependencies({ info })).dependencies).toEqual([
    { name: "shop", version: "" },
    { name: "awkward", version: "2.0.0-beta.1" },
  ]);
});

describe.each([
  ["linking", async (folder: string) => host.link({ info: infoOf(folder), packages: [{ path: await sdkOf(SHOP) }] })],
  [
    "packing",
    async (folder: string) => host.pack({ packageDirectory: await sdkOf(SHOP), destinationDirectory: folder }),
  ],
  ["generating", (directory: string) => host.generatePackage({ directory, schema: JSON.stringify(SHOP) })],
])("%s an SDK", (_, write) => {
  test.each([block("1.0.0"), block("1.0.0").replaceAll("\n", "\r\n")])(
    "replaces the generated block %j",
    async (text) => {
      const folder = folderWith({ "shop.package.pp": text });
      await write(folder);
      expect(filesIn(folder)).toEqual({ "shop.package.pp": block("1.2.0") });
    },
  );

  test.each([TILL, block("1.0.0") + TILL, "a = 1"])("does not replace the user's %j", async (text) => {
    const folder = folderWith({ "shop.package.pp": text });
    await expect(write(folder)).rejects.toMatchObject({ code: "FILE_UNWRITABLE" });
    expect(filesIn(folder)).toEqual({ "shop.package.pp": text });
  });
});

test.each([
  [
    "pins its packages",
    { "main.pp": 'component "a" "./a" {}', "a/main.pp": TILL },
    { "shop.package.pp": block("1.2.0") },
  ],
  ["keeps a version that is pinned already", { "main.pp": TILL + block("1.0.0") }, {}],
  [
    "keeps a file that has the name of a package's block",
    { "shop.package.pp": TILL },
    { "shop_.package.pp": block("1.2.0") },
  ],
])("converting to PCL copies the program, and %s", async (_, files, added) => {
  expect(await convert(files)).toEqual({ ...files, ...added, "Pulumi.yaml": "name: p\nruntime: pcl\n" });
});

test("nothing is written for a program with a mistake", async () => {
  expect(await convert("a = b")).toEqual({});
});

test("without a project, the program comes back as it is", async () => {
  const { source } = await host.generateProgram({ source: { "main.pp": TILL }, loaderTarget });
  expect(Object.entries(source).map(([path, bytes]) => [path, Buffer.from(bytes).toString()])).toEqual([
    ["main.pp", TILL],
  ]);
});
