import { existsSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { listen } from "../support/proxies.js";
import { archive, PLATFORM, Releases, sha256, tool } from "../support/releases.js";
import { eventually, FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

const fileOf = (plugin: string, version: string, platform = PLATFORM) =>
  `/pulumi-${plugin}-v${version}-${platform}.tar.gz`;

async function world() {
  const box = new Sandbox();
  const releases = new Releases();
  const server = `http://127.0.0.1:${(await listen(createServer(releases.listener))).port}`;
  const cache = join(box.root, "cache");
  box.env.PULUMI_PLUGINS_DIR = cache;
  const cached = () =>
    [cache, join(cache, ".purlin-installs")]
      .flatMap((folder) => (existsSync(folder) ? readdirSync(folder) : []))
      .filter((name) => name !== ".purlin-installs");
  return { box, releases, server, cache, cached };
}

test("plugins are installed, listed, run and removed", async () => {
  const { box, releases, server, cached } = await world();
  releases.serve(`/x/1.0.0${fileOf("tool-x", "1.0.0")}`, await archive(tool("x", "one")));
  await box.ok(["plugin", "install", "tool", "x", "1.0.0", "--server", `${server}/\${NAME}/\${VERSION}`]);
  box.write("two.tgz", await archive(tool("x", "two")));
  await box.ok("plugin install tool x 2.0.0 --file two.tgz");
  box.write("failing", "#!/bin/sh\ncat; exit 9\n", 0o755);
  await box.ok("plugin install converter y 0.1.0 --file failing");
  expect(
    JSON.parse((await box.ok("plugin ls --json")).stdout).map(
      ({ kind, name, version }) => `${kind} ${name} ${version}`,
    ),
  ).toEqual(["tool x 2.0.0", "tool x 1.0.0", "converter y 0.1.0"]);
  expect([(await box.ok("plugin run x a")).stdout, (await box.ok("plugin run x@1.0.0")).stdout]).toEqual([
    "two a\n",
    "one\n",
  ]);
  expect(await box.run("plugin run --kind converter y", { input: "piped" })).toMatchObject({
    code: 9,
    stdout: "piped",
  });
  expect(await box.fails("plugin run x@1.5.0")).toContain("the cache has 2.0.0, 1.0.0");
  expect((await box.ok("plugin install tool x 1.5.0 --exact=false")).stderr).toContain("2.0.0");
  await box.fails("plugin rm tool x", { code: 2 });
  await box.ok("plugin rm tool x <2.0.0 --yes");
  expect(cached()).toEqual(["converter-y-v0.1.0", "tool-x-v2.0.0"]);
});

test("a bad download is refused, and leaves the cache clean", async () => {
  const { box, releases, server, cached } = await world();
  const good = await archive(tool("x"));
  const cases: [string, Parameters<Releases["serve"]>[1], string?][] = [
    ["its checksum is", good, `--checksum=${"0".repeat(64)}`],
    ["unexpected end", good.subarray(0, good.length - 20)],
    ["leads out", await archive(tool("x"), { name: "../escaped" })],
  ];
  for (const [cause, answer, flag] of cases) {
    releases.serve(fileOf("tool-x", "1.0.0"), answer);
    const said = await box.fails([
      "plugin",
      "install",
      "tool",
      "x",
      "1.0.0",
      "--server",
      server.replace("//", "//me:hush-hush@"),
      ...(flag ? [flag] : []),
    ]);
    expect([said, cached()]).toEqual([expect.stringContaining(cause), []]);
    expect(said).not.toContain("hush-hush");
  }
});

test("installs at once, after one that was killed, leave a plugin that runs", async () => {
  const { box, releases, server, cache, cached } = await world();
  const install = `plugin install tool x 1.0.0 --server ${server}`;
  releases.serve(fileOf("tool-x", "1.0.0"), (_, response) => response.write("x"), await archive(tool("x")));
  const first = box.start(install);
  await eventually(() => releases.requests.length === 1, "the download has begun");
  first.child.kill("SIGKILL");
  await first.done;
  // Instead of waiting until its lock is stale.
  for (const name of cached()) utimesSync(join(cache, ".purlin-installs", name), 0, 0);
  expect((await box.ok("plugin ls --json")).stdout).toBe("[]\n");
  await Promise.all([box.ok(install), box.ok(install)]);
  expect([(await box.ok("plugin run x")).stdout, releases.requests.length, cached()]).toEqual([
    "x\n",
    2,
    ["tool-x-v1.0.0"],
  ]);
});

test("providers are fetched before the program runs, pinned in the lock file, and mirrored", async () => {
  const { box, releases, server, cache } = await world();
  const provider = (name: string, note = "") =>
    archive({
      name: `pulumi-resource-${name}`,
      content: `#!/bin/sh\n# ${note}\nexec ${join(FIXTURES, "plugins/pulumi-resource-test")} "$@"\n`,
    });
  const [here, there, spare] = [await provider("test"), await provider("test", "mac"), await provider("spare")];
  // Neither is answered until both have been asked for.
  const together = (bytes: Buffer) => (_: unknown, response: { end(body: Buffer): void }) =>
    void eventually(() => releases.requests.length >= 2, "both are asked for").then(() => response.end(bytes));
  releases.serve(fileOf("resource-test", "1.0.0"), together(here));
  releases.serve(fileOf("resource-spare", "2.0.0"), together(spare));
  releases.serve(fileOf("resource-test", "1.0.0", "darwin-arm64"), there);
  box.write("Pulumi.yaml", "name: p\nruntime: {name: nodejs, options: {typescript: false}}\n");
  box.write("package.json", JSON.stringify({ dependencies: { test: "*", spare: "*" } }));
  for (const [name, version] of [
    ["test", "1.0.0"],
    ["spare", "2.0.0"],
  ])
    box.write(
      `node_modules/${name}/package.json`,
      JSON.stringify({ name, version, pulumi: { resource: true, name, server } }),
    );
  await box.program(`new Thing("a");`).ok("stack init dev");
  expect(await box.fails("preview")).toContain("purlin plugin install resource test 1.0.0");
  delete box.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION;
  expect((await box.ok("up --skip-preview")).stdout).toMatch(/Downloading the resource plugin "spare" 2\.0\.0/);
  expect(await box.fails("preview --frozen")).toContain("is not in the lock file");

  await box.ok("install --no-dependencies");
  const checksums = () =>
    JSON.parse(box.read("purlin-lock.json")).plugins.find(({ name }) => name === "test").checksums;
  expect(checksums()).toEqual({ [PLATFORM]: sha256(here) });
  expect((await box.ok("plugin lock")).stderr).toContain("darwin-amd64 is left out");
  expect(checksums()).toEqual({ [PLATFORM]: sha256(here), "darwin-arm64": sha256(there) });
  await box.ok("plugin mirror ../mirror");

  rmSync(cache, { recursive: true });
  releases.serve(fileOf("resource-test", "1.0.0"), await provider("test", "forged"));
  expect(await box.fails("preview --frozen")).toContain(`should be ${sha256(here)}`);
  releases.requests.length = 0;
  await box.ok("preview --frozen --expect-no-changes", { env: { PURLIN_PLUGIN_MIRROR: join(box.root, "mirror") } });
  expect(releases.requests).toEqual([]);
});
