import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Project, purlin } from "./project.js";

async function withStarter(file: string, text: string) {
  const project = await Project.create();
  project.write(`../starter/${file}`, text);
  return { project, workspace: await project.open() };
}

describe("a new project that fails", () => {
  const starter = "name: x\nruntime: fake\n";
  test.each([
    ["cannot fetch its host", "name: x\nruntime: dotnet\n", {}, "PLUGIN_DOWNLOAD_FAILED"],
    ["has a wrong key", starter, { secretsProvider: "nonsense://key" }, "SECRETS_PROVIDER_INVALID"],
    ["cannot be installed", `${starter}packages: { absent: ./absent }\n`, { config: ["a=b"] }, "PLUGIN_NOT_FOUND"],
  ])("leaves no folder and no stack when it %s", async (_, text, options, code) => {
    const { project, workspace } = await withStarter("Pulumi.yaml", text);
    const place = { dir: "../deep/made", name: "made" };
    await expect(purlin.createProject(workspace, "../starter", { ...place, ...options })).rejects.toMatchObject({
      code,
    });
    expect(existsSync(join(project.root, "deep"))).toBe(false);
    expect(project.notices.at(-1)).toContain("nothing is created");

    project.write("../starter/Pulumi.yaml", starter);
    expect(await purlin.createProject(workspace, "../starter", { ...place, offline: true })).toMatchObject({
      stack: "dev",
    });
  });

  test("gives a folder its own files back", async () => {
    const { project, workspace } = await withStarter("Pulumi.yaml", `${starter}packages: { absent: ./absent }\n`);
    project.write("Pulumi.dev.yaml", "# Mine\n");
    await expect(purlin.createProject(workspace, "../starter", { force: true, config: ["a=b"] })).rejects.toThrow(
      "absent",
    );
    expect(readdirSync(project.cwd).map((name) => project.read(name))).toEqual([
      "# Mine\n",
      "name: p\nruntime: fake\n",
    ]);
  });
});

test("a published host is not fetched for a project that is made offline", async () => {
  const { project, workspace } = await withStarter("Pulumi.yaml", "name: x\nruntime: java\n");
  await purlin.createProject(workspace, "../starter", { dir: "../made", offline: true, runtimeOptions: ["use=mvn"] });
  expect(project.read("../made/Pulumi.yaml")).toContain("use: mvn");
});

test("a new package gets a name that a schema may have", async () => {
  const { project, workspace } = await withStarter(
    "PulumiPlugin.yaml",
    "runtime: fake\ntemplate: {description: Parts}\n",
  );
  project.write("../starter/about", "${PROJECT}: ${DESCRIPTION}");
  const create = (options: object) => purlin.createPackage(workspace, "../starter", { generateOnly: true, ...options });
  for (const name of ["Upper", "1st", "pulumi", "pulumi-parts", "a/b", ""])
    await expect(create({ dir: "../made", name })).rejects.toMatchObject({ code: "USAGE" });
  await create({ dir: "../My.Parts" });
  expect(["about", "PulumiPlugin.yaml"].map((file) => project.read(`../My.Parts/${file}`))).toEqual([
    "my-parts: Parts",
    "runtime: fake\n",
  ]);
});
