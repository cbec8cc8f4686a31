import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { parseSource } from "../src/sources/address.js";
import { folderWith, run, startEngine, startHost, succeed } from "./harness.js";

test.each([
  ["a/b/aws", { kind: "registry", host: "registry.opentofu.org", path: "a/b/aws", subfolder: "" }],
  ["Host.test:8443/a/b/aws//x/y", { kind: "registry", host: "host.test:8443", subfolder: "x/y" }],
  ["github.com/a/b/x?ref=v1", { kind: "git", url: "https://github.com/a/b.git", ref: "v1", subfolder: "x" }],
  ["git@host.test:a/b.git//x", { kind: "git", url: "git@host.test:a/b.git", ref: "HEAD", subfolder: "x" }],
  ["git::ssh://git@host.test/a.git?depth=1&ref=main", { url: "ssh://git@host.test/a.git", ref: "main" }],
  [
    "https://host.test/m.tgz//x?token=1",
    { kind: "archive", url: "https://host.test/m.tgz?token=1", format: "tar.gz", subfolder: "x" },
  ],
  ["https://host.test/m?archive=zip", { url: "https://host.test/m", format: "zip" }],
])("the source %s", (source, location) => expect(parseSource(source)).toMatchObject(location));

test.each([
  "git::ext::sh -c id",
  "git::--upload-pack=id",
  "git::https://host.test/a?sshkey=hush",
  "http://host.test/m.zip",
  "a/b/c//x/../..",
])("the source %s is refused", (source) =>
  expect(() => parseSource(source)).toThrow(/^the module's source (?!.*hush)/),
);

function repository() {
  const folder = folderWith({ "sub/main.tf": 'output "a" { value = [1, path.module] }' });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.test", "-C", folder, ...args]);
  const release = () => (git("add", "."), git("commit", "-qm", "."), git("tag", "-f", "v1"));
  git("init", "-q");
  release();
  const source = `git::file://${folder}//sub?ref=v1`;
  return { folder, release, source, caller: `module "m" { source = "${source}" }\noutput "a" { value = module.m.a }` };
}

async function install(folder: string) {
  const { host, info } = await startHost(await startEngine({}), folder);
  await Readable.from(host.installDependencies({ info })).toArray();
  return JSON.parse(readFileSync(join(folder, "purlin-lock.json"), "utf8"));
}

test("a module from git is pinned: a tag that moves changes nothing, and a changed checksum is refused", async () => {
  const { folder: remote, release, caller } = repository();
  const { folder, outputs } = await succeed(caller);
  expect(outputs.a).toEqual([1, ".terraform/modules/m/sub"]);
  expect((await run({}, { folder, env: { PURLIN_FROZEN_LOCK: "true" } })).error).toContain("--frozen");
  const lock = await install(folder);
  expect(lock.plugins).toMatchObject([{ kind: "terraform-module", name: `file://${remote}`, version: "v1" }]);

  folderWith({ "sub/main.tf": 'output "a" { value = 2 }' }, remote);
  release();
  rmSync(join(folder, ".terraform"), { recursive: true });
  expect((await run({}, { folder, env: { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" } })).error).toContain(
    "purlin install",
  );
  expect((await succeed({}, { folder, env: { PURLIN_FROZEN_LOCK: "true" } })).outputs).toEqual(outputs);

  lock.plugins[0].checksums.any = "0".repeat(64);
  writeFileSync(join(folder, "purlin-lock.json"), JSON.stringify(lock));
  expect((await run({}, { folder })).error).toMatch(/main\.tf:1:.*has the checksum .* and the project has 0{64}/);
});

test("what tofu init has installed is used while the call still names it", async () => {
  const { folder: remote, source, caller } = repository();
  const folder = folderWith({
    ".terraform/modules/modules.json": JSON.stringify({
      Modules: [{ Key: "m", Source: source, Dir: ".terraform/modules/m/sub" }],
    }),
  });
  cpSync(remote, join(folder, ".terraform/modules/m"), { recursive: true });
  expect((await succeed(caller, { folder })).printed).toBe("");
  expect((await succeed(caller.replace("?ref=v1", ""), { folder })).printed).toContain("Downloading");
});

test("a link that leads out of the module is refused, and nothing is installed", async () => {
  const { folder: remote, release, caller } = repository();
  symlinkSync("../../..", join(remote, "sub/out"));
  release();
  const { error, folder } = await run(caller);
  expect(error).toMatch(/main\.tf:1:.*"sub\/out" leads out of its folder/);
  expect(existsSync(join(folder, ".terraform/modules/m"))).toBe(false);
});
