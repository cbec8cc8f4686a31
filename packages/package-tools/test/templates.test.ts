import { execFileSync } from "node:child_process";
import { existsSync, readlinkSync, symlinkSync } from "node:fs";
import {
  assertEmpty,
  copyTemplate,
  FolderSnapshot,
  listTemplates,
  settleRuntime,
  withPlugins,
  withTemplate,
} from "../src/index.js";
import { Folder } from "./folder.js";

const STARTER = {
  "../starter/Pulumi.yaml": "name: ${PROJECT}\nruntime: fake\n",
  "../starter/about.json": '"${DESCRIPTION}"',
};

async function copy(folder: Folder, name: string, { force = false, offline = true } = {}) {
  return withTemplate(await folder.workspace(), "project", name, { offline }, (template) =>
    copyTemplate(template, folder.cwd, { name: "app", description: 'say "$&"' }, { force }),
  );
}

test("the built-in templates are listed and copied", async () => {
  expect((await listTemplates()).map(({ name }) => name)).toEqual(["go", "javascript", "python", "typescript"]);
  const folder = new Folder();
  await copy(folder, "python");
  expect(Object.keys(folder.contents("."))).toEqual([".gitignore", "Pulumi.yaml", "__main__.py", "requirements.txt"]);
  await expect(copy(folder, "rust")).rejects.toMatchObject({
    code: "TEMPLATE_NOT_FOUND",
    hint: expect.stringContaining("go, javascript"),
  });
});

test("only a folder with nothing but version control in it counts as empty", async () => {
  const folder = new Folder({ ".git/HEAD": "main" });
  await assertEmpty(folder.cwd);
  folder.write({ ".env": "" });
  await expect(assertEmpty(folder.cwd)).rejects.toMatchObject({ code: "DIRECTORY_NOT_EMPTY" });
});

test("a template replaces a file only by force, and even then keeps other files and what a link leads to", async () => {
  const folder = new Folder({ ...STARTER, "Pulumi.yaml": "name: mine\n", notes: "mine", "../shared.json": "mine" });
  symlinkSync("../shared.json", folder.path("about.json"));
  await expect(copy(folder, "../starter")).rejects.toMatchObject({ code: "FILE_UNWRITABLE" });
  expect(folder.read("Pulumi.yaml")).toBe("name: mine\n");
  await copy(folder, "../starter", { force: true });
  expect(folder.contents(".")).toEqual({
    "Pulumi.yaml": "name: app\nruntime: fake\n",
    "about.json": JSON.stringify('say "$&"'),
    notes: "mine",
  });
  expect(folder.read("../shared.json")).toBe("mine");
});

test("a template with a link in it is refused before anything is written", async () => {
  const folder = new Folder(STARTER);
  symlinkSync("about.json", folder.path("../starter/link"));
  await expect(copy(folder, "../starter")).rejects.toMatchObject({ code: "TEMPLATE_INVALID" });
  expect(folder.contents(".")).toEqual({});
});

test("a template comes from a folder of a git repository, whose checkout is then removed", async () => {
  const folder = new Folder({ "../all.git/web/Pulumi.yaml": "name: x\ndescription: From git\nruntime: fake\n" });
  const script = "git init -q && git add . && git -c user.name=t -c user.email=t@test commit -qm first";
  execFileSync("sh", ["-c", script], { cwd: folder.path("../all.git"), env: folder.env });
  const url = `file://${folder.root}/all.git`;
  const template = await withTemplate(await folder.workspace(), "project", `${url}/web`, {}, async (found) => found);
  expect([template.description, existsSync(template.folder)]).toEqual(["From git", false]);
  await expect(copy(folder, `${url}/..`, { offline: false })).rejects.toThrow("leads out of the repository");
  await expect(copy(folder, url)).rejects.toThrow("--offline");
});

test("the language host asks for the options that were not given", async () => {
  const folder = new Folder({ "Pulumi.yaml": "name: p\nruntime: fake\n" });
  await folder.host({
    runtimeOptionsPrompts: () => ({
      prompts: ["given", "asked"].map((key) => ({ key, description: `Which ${key}?`, choices: [] })),
    }),
  });
  const settings = {
    file: folder.path("Pulumi.yaml"),
    directory: folder.cwd,
    name: "p",
    given: { given: true },
    ask: async ({ text }) => text,
  };
  await withPlugins(await folder.workspace(), {}, (plugins) =>
    settleRuntime(plugins, { runtime: "fake", runtimeOptions: {} }, settings),
  );
  expect((await folder.workspace()).project.runtimeOptions).toEqual({ given: true, asked: "Which asked?" });
});

test("the name goes into the names of files and folders, and the description into XML as text", async () => {
  const folder = new Folder({
    "../starter/Pulumi.yaml": "name: x\nruntime: fake\n",
    "../starter/${PROJECT}.csproj": "<a>${DESCRIPTION}</a>",
    "../starter/src/${PROJECT}/${PROJECT}Main.java": "",
  });
  await copy(folder, "../starter");
  expect(folder.contents(".")).toEqual({
    "Pulumi.yaml": "name: x\nruntime: fake\n",
    "app.csproj": "<a>say &#34;$&#38;&#34;</a>",
    "src/app/appMain.java": "",
  });
});

test("a folder with files is put back as it was, and keeps what the user has added since", async () => {
  const mine = { "Pulumi.yaml": "name: mine\n", "Pulumi.dev.yaml": "mine", "src/mine": "", "sdks/mine": "" };
  const folder = new Folder({ ...STARTER, "../starter/src/deep/new": "", ...mine, "../shared.json": "mine" });
  symlinkSync("../shared.json", folder.path("about.json"));
  const snapshot = await FolderSnapshot.take(folder.cwd);
  await withTemplate(await folder.workspace(), "project", "../starter", {}, (template) =>
    copyTemplate(template, folder.cwd, { name: "app", description: "" }, { force: true, snapshot }),
  );
  folder.write({ "Pulumi.dev.yaml": "changed", "node_modules/a/b": "", "package-lock.json": "", notes: "meanwhile" });
  await snapshot.restore();
  expect(folder.contents(".")).toEqual({ ...mine, notes: "meanwhile" });
  expect([readlinkSync(folder.path("about.json")), existsSync(folder.path("src/deep"))]).toEqual([
    "../shared.json",
    false,
  ]);
});
