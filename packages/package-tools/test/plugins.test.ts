import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import {
  install,
  installPlugin,
  listPlugins,
  lockPlugins,
  mirrorPlugins,
  removePlugins,
  runPlugin,
} from "../src/index.js";
import { Folder } from "./folder.js";

async function withTools(...versions: string[]) {
  const folder = new Folder();
  const workspace = await folder.workspace();
  for (const version of versions) {
    folder.write({ tool: `#!/bin/sh\necho ${version} "$@"; exit 9\n` }, 0o755);
    await installPlugin(workspace, { kind: "tool", name: "x", version }, { file: "tool" });
  }
  return { folder, workspace };
}

test("plugins are installed, listed, run and removed by range", async () => {
  const { folder, workspace } = await withTools("1.0.0", "2.0.0");
  const versions = async () => (await listPlugins(workspace)).map(({ version }) => version);
  expect(await versions()).toEqual(["2.0.0", "1.0.0"]);
  for (const plugin of ["x", "x@1.0.0", "./tool"]) expect(await runPlugin(workspace, plugin, ["a"])).toBe(9);
  expect(folder.notices).toEqual(["2.0.0 a", "1.0.0 a", "2.0.0 a"]);
  expect(await installPlugin(workspace, { kind: "tool", name: "x", version: "1.5.0" }, { exact: false })).toBe("2.0.0");
  await expect(removePlugins(workspace, {})).rejects.toThrow("--all");
  await expect(removePlugins(workspace, { kind: "gadget" })).rejects.toThrow("not a kind of plugin");
  await expect(removePlugins(workspace, { kind: "tool", version: "old" })).rejects.toThrow("not a range");
  await expect(
    removePlugins(workspace, {}, { all: true, confirm: () => Promise.reject(new Error("no")) }),
  ).rejects.toThrow("no");
  await removePlugins(workspace, { kind: "tool", name: "x", version: "<2.0.0" });
  expect(await versions()).toEqual(["2.0.0"]);
});

test("removing all plugins keeps other files, the file that was installed, and what a link leads to", async () => {
  const { folder, workspace } = await withTools("1.0.0");
  folder.write({ "../home/plugins/notes/a.txt": "mine", "checkout/main.go": "mine" });
  symlinkSync(folder.path("checkout"), folder.path("../home/plugins/resource-own-v0.0.1"));
  expect(await removePlugins(workspace, {}, { all: true })).toHaveLength(2);
  expect(folder.contents("../home/plugins")).toEqual({ "notes/a.txt": "mine" });
  expect(Object.keys(folder.contents(".")).sort()).toEqual(["checkout/main.go", "tool"]);
});

test("a project's providers are installed, pinned for each platform that has them, and mirrored", async () => {
  const folder = new Folder({
    "Pulumi.yaml": "name: p\nruntime: fake\nplugins: {languages: [{name: fake, path: ../bin}]}\n",
    "mirror/README": "mine",
  });
  folder.write({ "../release/pulumi-resource-shop": "#!/bin/sh\n" }, 0o755);
  const archive = execFileSync("tar", ["-cz", "-C", folder.path("../release"), "pulumi-resource-shop"]);
  const checksum = createHash("sha256").update(archive).digest("hex");
  const platforms = [...new Set([THIS_PLATFORM, "darwin-arm64"])].sort();
  const files = platforms.map((platform) => `pulumi-resource-shop-v1.0.0-${platform}.tar.gz`);
  const releases = createServer(({ url }, response) =>
    files.includes(url.slice(1)) ? response.end(archive) : response.writeHead(404).end(),
  );
  await once(releases.listen(0, "127.0.0.1").unref(), "listening");
  const server = `http://127.0.0.1:${releases.address().port}`;
  folder.env.PURLIN_PLUGIN_MIRROR = server;
  await folder.host({
    getRequiredPackages: () => ({ packages: [{ kind: "resource", name: "shop", version: "1.0.0", server }] }),
  });
  const workspace = await folder.workspace();
  const locked = () => JSON.parse(folder.read("purlin-lock.json")).plugins;

  await expect(mirrorPlugins(workspace, "mirror")).rejects.toMatchObject({ code: "PLUGIN_NOT_LOCKED" });
  await install(workspace);
  expect(locked()).toMatchObject([
    { name: "shop", version: "1.0.0", source: server, checksums: { [THIS_PLATFORM]: checksum } },
  ]);
  expect(await listPlugins(workspace, { project: true })).toMatchObject([
    { name: "fake", size: 0 },
    { name: "shop", version: "1.0.0" },
  ]);
  await lockPlugins(workspace);
  expect(Object.keys(locked()[0].checksums).sort()).toEqual(platforms);
  await expect(lockPlugins(workspace, { platforms: ["amiga"] })).rejects.toThrow("not a platform");
  expect(await mirrorPlugins(workspace, "mirror")).toEqual(files);
  expect([readdirSync(folder.path("mirror")), readFileSync(folder.path(`mirror/${files[0]}`))]).toEqual([
    ["README", ...files],
    archive,
  ]);
  releases.close();
});
