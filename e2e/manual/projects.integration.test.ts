// The commands of the pages that need no server.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { createNetwork } from "@purlin/protocol";
import { listen } from "../support/proxies.js";
import { archive, PLATFORM, Releases } from "../support/releases.js";
import { faults, FIXTURES, removeSandboxes, Sandbox, urnOf } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { toolchainSandbox } from "../support/toolchains.js";
import { commitAll, Page, stopCommands, textsOf } from "./page.js";

afterEach(stopCommands);
afterAll(removeSandboxes);

const LONG_MS = 600_000;

test(
  "projects.md",
  async () => {
    const box = toolchainSandbox();
    box.env.PATH = [join(TOOLS, "sops/bin"), box.env.PATH].join(delimiter);
    box.write("../templates/service/Pulumi.yaml", "name: ${PROJECT}\nruntime: pcl\n");
    commitAll(box, "../templates", "v2");
    const page = new Page("projects.md", box, {
      "https://example.com/team/templates.git": `file://${box.root}/templates/.git`,
    });
    // Each line is another way to start. The last leaves the project for the rest of the page.
    const [builtIn, folder, repository] = page.take().trim().split("\n");
    await page.run(`mkdir ../one && cd ../one\n${builtIn}\nmkdir ../two && cd ../two\n${folder}`, {
      env: { PULUMI_OPTION_OFFLINE: "true" },
    });
    await page.run(repository!);
    expect(box.read("../one/index.ts")).toContain("@pulumi/machine");
    expect([box.read("../two/Pulumi.yaml"), box.read("Pulumi.yaml")]).toEqual([
      expect.stringMatching(/^name: two\nruntime: pcl/),
      expect.stringMatching(/^name: project\nruntime: pcl/),
    ]);

    await page.follow({ input: "hush\n" });
    expect(JSON.parse((await box.ok("config get db")).stdout)).toEqual({ ports: [5432] });

    page.standIns["age1..."] = /age1\w+/.exec(await page.run("age-keygen"))![0];
    await page.follow();
    const env = { PULUMI_CONFIG_PASSPHRASE: undefined, PURLIN_AGE_KEY_FILE: join(box.root, "age.txt") };
    expect((await box.ok("config get token", { env })).stdout).toBe("hush\n");
    expect(page.remaining).toEqual([]);
  },
  LONG_MS,
);

test("commands.md", async () => {
  const box = (await Sandbox.create()).program(`new Thing("a", { size: 1 });`);
  const page = new Page("commands.md", box);
  await page.follow();
  expect(box.objects()).toEqual(["a-1"]);

  box.write("../cloud/a-1.json", JSON.stringify({ ...JSON.parse(box.read("../cloud/a-1.json")), size: 2 }));
  const report = JSON.parse(
    await page.run(`${page.take().trim()} || test $? = 7`).then((all) => /^{[^]*^}/m.exec(all)![0]),
  );
  const shown = JSON.parse(textsOf("commands.md", "json")[0]!);
  expect(report).toEqual({
    ...shown,
    backend: `file://${box.state}`,
    drifted: [{ ...shown.drifted[0], urn: urnOf("a") }],
  });
  expect(page.remaining).toEqual([]);
});

test("state.md", async () => {
  const box = (await Sandbox.create()).program(`new Thing("a");`);
  await box.fails("up --yes --skip-preview", faults({ "Create a": "die" }));
  const page = new Page("state.md", box, { "URN ID": `${urnOf("a")} a-1` });
  await page.follow();
  expect((await box.resource("a")).id).toBe("a-1");

  await box.ok("preview --save-plan plan.json");
  const [init, encrypt, decrypt] = page.take().trim().split("\n");
  await page.run(`${init}\npurlin stack select dev\n${encrypt}`);
  for (const path of ["../state/.pulumi/stacks/p/prod.json", box.checkpoint, "plan.json"])
    expect(box.read(path)).toContain("purlinEncrypted");
  await page.run(decrypt!);
  expect(box.read(box.checkpoint)).toContain(urnOf("a"));
  expect(page.remaining).toEqual([]);
});

test("console.md", async () => {
  const [command, ...shown] = textsOf("console.md", "console")[0]!.split("\n");
  const output = await new Page("console.md", await Sandbox.create()).start(command!.slice("$ ".length), /Ctrl-C.\n/);
  const [, url = "", token = ""] = /Open (\S+)\/#token=(\S+)/.exec(output)!;
  expect(output.replace(url, "http://127.0.0.1:41873").replace(token, "…")).toBe(shown.join("\n"));
  expect(await (await fetch(url)).text()).toContain("<title>Purlin</title>");
});

test("troubleshooting.md", async () => {
  const box = (await Sandbox.create()).program(`new Thing("slowest");`);
  const received = { zipkin: "", otlp: "" };
  const zipkin = await listen(
    createServer(async (request, response) => ((received.zipkin += await text(request)), response.end())),
  );
  const handle = async (bytes: Uint8Array) => ((received.otlp += Buffer.from(bytes).toString()), new Uint8Array());
  const otlp = await createNetwork().listen(
    [new Map([["/opentelemetry.proto.collector.trace.v1.TraceService/Export", { kind: "unary" as const, handle }]])],
    "loopback",
  );
  const page = new Page("troubleshooting.md", box, {
    "localhost:9411": `127.0.0.1:${zipkin.port}`,
    "localhost:4317": otlp.address,
  });
  await page.follow().finally(() => (zipkin.close(), otlp.close()));
  expect(box.read("trace.html")).toContain("slowest");
  expect(received).toEqual({
    zipkin: expect.stringContaining("purlin up"),
    otlp: expect.stringContaining("purlin up"),
  });
  expect(page.remaining).toEqual([]);
});

test("plugins.md", async () => {
  const releases = new Releases();
  const source = await listen(createServer(releases.listener));
  const content = `#!/bin/sh\nexec ${join(FIXTURES, "plugins/pulumi-resource-test")} "$@"\n`;
  releases.serve(
    `/pulumi-resource-test-v1.0.0-${PLATFORM}.tar.gz`,
    await archive({ name: "pulumi-resource-test", content }),
  );
  const box = toolchainSandbox({ PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: undefined });
  const cache = join(box.root, ".pulumi/plugins");
  rmSync(cache, { recursive: true });
  const declared = `package "test" {\nbaseProviderName = "test"\nbaseProviderVersion = "1.0.0"\nbaseProviderDownloadUrl = "http://127.0.0.1:${source.port}"\n}\n`;
  box.write("Pulumi.yaml", "name: p\nruntime: pcl\n");
  box.write("main.pp", declared);
  await box.ok("stack init dev");
  const page = new Page("plugins.md", box);
  await page.follow();
  expect(JSON.parse(box.read("purlin-lock.json")).plugins).toMatchObject([{ name: "test", version: "1.0.0" }]);

  const [mirror, offline] = page.take().trim().split("\n");
  await page.run(mirror!).finally(() => source.close());
  rmSync(cache, { recursive: true });
  await page.run(offline!);
  expect(readdirSync(cache)).toContain("resource-test-v1.0.0");
  expect(page.remaining).toEqual([]);
});

test("many-stacks.md", async () => {
  const box = new Sandbox();
  rmSync(join(box.project, "Pulumi.yaml"));
  const folderOf = (name: string, path: string) =>
    `resource "${name}" "machine:index:Directory" { path = "${box.cloud}/${path}" }\n`;
  for (const [name, rest] of Object.entries({ net: "", db: "dependsOn: [net]", app: "dependsOn: [db]" })) {
    box.write(`${name}/Pulumi.yaml`, `name: ${name}\nruntime: pcl\n${rest}\n`);
    box.write(`${name}/main.pp`, folderOf("main", name));
    await box.ok(`stack init dev -C ${name}`);
  }
  await box.ok("up --all --stack dev --yes --skip-preview");
  commitAll(box, ".");
  box.write("app/main.pp", folderOf("renamed", "app"));
  const page = new Page("many-stacks.md", box);
  const selected = (await page.follow()).split(/^Stacks:\n/m).slice(1);
  expect(selected.map((summary) => summary.match(/(?<=^ {2})\w+\/dev/gm))).toEqual([
    ["db/dev", "app/dev"],
    ["app/dev"],
  ]);

  await page.follow();
  expect((await box.ok("state get renamed -C app")).stdout).toContain(join(box.cloud, "app"));
  expect(page.remaining).toEqual([]);
});

test("automation.md", async () => {
  const box = new Sandbox();
  const page = new Page("automation.md", box);
  await page.follow();
  expect(await page.run("~/.local/bin/pulumi version")).toMatch(/^v3\.\d+\.\d+/);
  expect(await page.follow()).toMatch(/summaryEvent[^]*{ plan: 'large' }/);
  expect(page.remaining).toEqual([]);

  for (const [name, rest] of Object.entries({ net: "", db: "dependsOn: [net]", other: "" })) {
    box.write(`all/${name}/Pulumi.yaml`, `name: ${name}\nruntime: pcl\n${rest}\n`);
    box.write(`all/${name}/main.pp`, `output "name" { value = "${name}" }\n`);
    await box.ok(`stack init dev -C all/${name}`);
  }
  const example = textsOf("automation.md", "ts").find((text) => text.includes("upAll("));
  box.write(
    "all.mjs",
    `import { upAll, Workspace } from "@purlin/automation";
    await Workspace.use({ cwd: "all", env: process.env }, async (workspace) => { ${example} });`,
  );
  expect(await page.run("node all.mjs")).toBe("net/dev succeeded undefined\ndb/dev succeeded undefined\n");
});

test(
  "pcl.md",
  async () => {
    const box = toolchainSandbox();
    const page = new Page("pcl.md", box);
    await page.follow();
    expect(box.read("public/about.html")).toBe("<h1>about</h1>");
    // e2e/pcl installs and runs converted programs.
    await page.follow({ env: { PULUMI_OPTION_GENERATE_ONLY: "true" } });
    expect(box.read("../app/__main__.py")).toContain("# One file for each page.");
    expect(page.remaining).toEqual([]);
  },
  LONG_MS,
);

test(
  "packages.md",
  async () => {
    const box = toolchainSandbox();
    box.write("Pulumi.yaml", "name: p\nruntime: pcl\n");
    const page = new Page("packages.md", box);
    expect(await page.follow()).toContain("sha256");
    await page.follow();
    expect(box.read("Pulumi.yaml")).toMatch(/packages:\n +machine: machine\n +parts: ..\/parts/);

    await page.follow();
    expect(readdirSync(join(box.project, "sdk")).sort()).toEqual(["go", "nodejs", "python"]);
    expect(existsSync(join(box.project, "site/index.html"))).toBe(true);
    expect(page.remaining).toEqual([]);
  },
  LONG_MS,
);
