// Whose `terraform-provider` a project uses: Purlin's or Pulumi's.
import { addPackage, requiredPlugins, withPlugins } from "../src/index.js";
import { declaredPackages, withTerraformPlugin } from "../src/session/declared.js";
import { Folder, schemaWith } from "./folder.js";

const OURS = "terraform-provider@1.0.0-purlin";
const PULUMIS = "terraform-provider";
const ADDRESS = "registry.opentofu.org/hashicorp/random";

const project = (parameters = [ADDRESS, "3.7.2"], rest = {}) => ({
  "Pulumi.yaml": JSON.stringify({
    name: "p",
    runtime: "fake",
    packages: { random: { source: PULUMIS, parameters, ...rest } },
  }),
});
const manifest = (version: string) => JSON.stringify({ pulumi: { name: "terraform-provider", version } });
const LOCK = {
  "purlin-lock.json": JSON.stringify({
    version: 1,
    plugins: [{ kind: "terraform", name: ADDRESS, version: "3.7.2", source: "", checksums: {} }],
  }),
};

test.each([
  ["nothing else", project(), PULUMIS],
  [
    "Pulumi's SDK, whatever the lock file has",
    { ...project(), ...LOCK, "sdks/random/package.json": manifest("0.14.0") },
    PULUMIS,
  ],
  ["a path alone", project(["./terraform-provider-random"]), PULUMIS],
  ["our SDK for Node", { ...project(), "sdks/random/package.json": manifest("1.0.0-purlin") }, OURS],
  [
    "our SDK for Python",
    { ...project(), "sdks/random/pulumi_random/pulumi-plugin.json": manifest("1.0.0-purlin") },
    OURS,
  ],
  ["our lock file", { ...project(), ...LOCK }, OURS],
  ["a path and a version", project(["./terraform-provider-random", "1.0.0"]), OURS],
])("an entry with no version and %s", async (_, files, source) => {
  const folder = new Folder(files);
  await folder.host({});
  const workspace = await folder.workspace();
  expect((await declaredPackages(workspace.project)).get("random").source).toBe(source);
  const { name, version } = (await withPlugins(workspace, {}, requiredPlugins)).at(-1);
  expect([name, version].filter(Boolean).join("@")).toBe(source);
});

test.each([
  ["no packages", { "Pulumi.yaml": "name: p\n" }, "tls", OURS],
  ["our package", project(undefined, { version: "1.0.0-purlin" }), "tls", OURS],
  ["Pulumi's package", project(undefined, { version: "0.14.0" }), "tls", `${PULUMIS}@0.14.0`],
  [
    "Pulumi's SDK alone",
    { "Pulumi.yaml": "name: p\n", "sdks/random/package.json": manifest("0.14.0") },
    "random",
    PULUMIS,
  ],
  [
    "both",
    { "Pulumi.yaml": `name: p\npackages:\n  tls: {source: ${PULUMIS}}\n  random: {source: "${OURS}"}\n` },
    "hashicorp/random",
    OURS,
  ],
])("on the command line, in a project with %s", async (_, files, provider, source) => {
  const workspace = await new Folder(files).workspace();
  expect((await withTerraformPlugin({ source: PULUMIS, parameters: [provider] }, workspace.project)).source).toBe(
    source,
  );
});

test("`package add` keeps Pulumi's plugin and its version", async () => {
  const folder = new Folder({
    "Pulumi.yaml":
      "name: p\nruntime: fake\npackages:\n  shop: {source: terraform-provider, version: 0.14.0, parameters: [acme/shop]}\n",
  });
  await folder.host({ generatePackage: () => ({}) });
  const handlers = { parameterize: () => ({ name: "shop" }), getSchema: () => ({ schema: schemaWith("index:Cart") }) };
  await folder.provider(PULUMIS, handlers, "../home/plugins/resource-terraform-provider-v0.14.0");
  await addPackage(await folder.workspace(), PULUMIS, { parameters: ["acme/shop", "1.2.3"] });
  expect((await folder.workspace()).project.file.value.packages).toEqual({
    shop: { source: PULUMIS, version: "0.14.0", parameters: ["acme/shop", "1.2.3"] },
  });
});
