// Published language hosts, from releases on loopback. Each is a script that starts the host for PCL.
import { readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { listen } from "../support/proxies.js";
import { archive, PLATFORM, Releases, sha256 } from "../support/releases.js";
import { removeSandboxes, REPOSITORY, Sandbox } from "../support/sandbox.js";

const releases = new Releases();
const server = await listen(createServer(releases.listener));
afterAll(() => (removeSandboxes(), server.close()));

const SCRIPT = `#!/bin/sh\nexec node ${join(REPOSITORY, "packages/language-pcl/dist/main.js")} "$@"\n`;

async function projectIn(runtime: string, version: string) {
  const box = await Sandbox.create({
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "false",
    PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES: `^github://api.github.com/(.*)=http://127.0.0.1:${server.port}/$1,.*=offline:`,
  });
  box.write("Pulumi.yaml", `name: p\nruntime: ${runtime}\n`);
  box.write("main.pp", 'output "answer" { value = 42 }');
  const release = await archive({ name: `pulumi-language-${runtime}`, content: SCRIPT });
  const file = `pulumi-language-${runtime}-v${version}-${PLATFORM}.tar.gz`;
  releases.serve(`/pulumi/pulumi-${runtime}/${file}`, release);
  return { box, release, file };
}

test.each([
  ["java", "1.36.1"],
  ["dotnet", "3.112.1"],
  ["hcl", "0.16.0"],
])("the host for %s is fetched at %s when it is first needed", async (runtime, version) => {
  const { box } = await projectIn(runtime, version);
  expect((await box.ok("preview")).all).toMatch(/answer.*42/);
});

test("a host is locked, mirrored and verified", async () => {
  const { box, release, file } = await projectIn("yaml", "1.38.3");
  await box.ok("plugin lock", { env: { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" } });
  expect(JSON.parse(box.read("purlin-lock.json")).plugins).toEqual([
    { kind: "language", name: "yaml", version: "1.38.3", source: "", checksums: { [PLATFORM]: sha256(release) } },
  ]);
  await box.ok("plugin mirror ../mirror");
  expect(readdirSync(join(box.root, "mirror"))).toEqual([file]);

  releases.requests.length = 0;
  box.env.PURLIN_PLUGIN_MIRROR = join(box.root, "mirror");
  rmSync(join(box.root, ".pulumi/plugins"), { recursive: true });
  box.write(`../mirror/${file}`, await archive({ name: "pulumi-language-yaml" }));
  expect(await box.fails("preview")).toContain("PLUGIN_CHECKSUM_MISMATCH");
  box.write(`../mirror/${file}`, release);
  await box.ok("up --yes --skip-preview --frozen");
  expect(releases.requests).toEqual([]);
});

test("a runtime that nobody publishes is not looked for", async () => {
  const { box } = await projectIn("nodjs", "1.0.0");
  releases.requests.length = 0;
  expect(await box.fails("install")).toContain('no language plugin "nodjs"');
  expect(releases.requests).toEqual([]);
});
