import { existsSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { listen } from "../support/proxies.js";
import { sampleOf } from "../support/sample.js";
import { removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { borrowSdk, toolchainSandbox, writeProgram } from "../support/toolchains.js";

const registry = await listen(createServer((_, response) => response.writeHead(404).end()));
afterAll(registry.close);
afterAll(removeSandboxes);

/** Bun has an empty registry, so it can only install from folders. */
function bunSandbox(): Sandbox {
  const box = toolchainSandbox({ DO_NOT_TRACK: "1", BUN_CONFIG_REGISTRY: `http://127.0.0.1:${registry.port}` });
  symlinkSync(join(TOOLS, "bun/bin/bun"), join(box.root, "bin/bun"));
  box.write("Pulumi.yaml", "name: p\nruntime: bun\n");
  symlinkSync(join(TOOLS, "newest-sdk/node_modules"), join(box.root, "node_modules"));
  box.write("package.json", JSON.stringify({ name: "p", main: "index.ts", type: "module" }));
  return box;
}

const PRELUDE = `import * as pulumi from "@pulumi/pulumi";
const thing = (name: string, inputs = {}, options = {}) => new pulumi.CustomResource("test:index:Thing", name, inputs, options);
const never = new Promise<never>(() => {});
const later = (work: () => unknown) => setTimeout(work, 50);
`;

test.concurrent("a project on Bun is installed, deployed and destroyed", async () => {
  const box = bunSandbox();
  const dependencies = { "acme-sdk": "file:../sdk" };
  box.write(
    "package.json",
    JSON.stringify({
      ...JSON.parse(box.read("package.json")),
      dependencies,
      devDependencies: { tool: "file:../tool" },
    }),
  );
  box.write(
    "../sdk/package.json",
    JSON.stringify({ name: "acme-sdk", version: "1.0.0", pulumi: { resource: true, name: "test" } }),
  );
  box.write("../tool/package.json", JSON.stringify({ name: "tool", version: "1.0.0" }));
  box.write("Pulumi.yaml", "name: p\nruntime: {name: bun, options: {production: true, nodeargs: --unknown}}\n");
  await box.ok("install");
  const has = (path: string) => existsSync(join(box.project, path));
  expect(["bun.lock", "node_modules/acme-sdk", "node_modules/tool"].map(has)).toEqual([true, true, false]);

  writeProgram(box, "typescript");
  box.write(
    "index.ts",
    `${box.read("index.ts")}\nconsole.log("on Bun", Bun.version, new pulumi.Config().require("large").length);`,
  );
  await box.ok("stack init dev");
  await box.ok("config set --secret token hush-hush");
  await box.ok("config set large", { input: "x".repeat(200_000) });
  const { all } = await box.ok("up --yes --skip-preview");
  expect(all).toMatch(/"nodeargs" has no effect with Bun[^]*on Bun 1\.\d+\.\d+ 200000/);
  expect(all).not.toMatch(/hush-hush|cannot check/);
  expect(box.mutations()).toEqual(["Create a", "Create b"]);
  expect((await box.resource("default")).inputs).toMatchObject({ version: "1.0.0" });
  expect(await box.fails("up --skip-preview -c fail=raise")).toMatch(/on purpose\s+at .*index\.ts:\d+/);
  expect(await box.fails("up --skip-preview -c fail=exit")).toContain("nothing is deleted");
  expect(await box.up(undefined, "-c fail=no -c withB=false", { env: { PURLIN_ISOLATE: "1" } })).toEqual([
    "Delete b-1",
  ]);
  const { runtime } = JSON.parse((await box.ok("about --json")).stdout);
  expect(runtime).toMatchObject({ language: "bun", packagemanager: "bun", version: expect.stringMatching(/^1\./) });
  await box.ok("destroy --skip-preview");
  expect(box.objects()).toEqual([]);
});

const UNFINISHED = [
  "process.exit(0);",
  "later(() => process.exit(0));",
  "await never;",
  "export const out = never;",
  "export default () => never;",
  "a.id.apply(() => never);",
  `thing("c", { size: never });`,
  `later(() => { throw new Error("boom"); });`,
  `process.removeAllListeners(); process.on("uncaughtException", () => {}); later(() => { throw new Error("boom"); });`,
  `process.removeAllListeners("unhandledRejection").on("unhandledRejection", () => {}); Promise.reject(new Error("boom"));`,
  `Promise.reject(new Error("boom")).catch(console.error);`,
  `process.once("SIGTERM", () => clearTimeout(timer)); const timer = setTimeout(() => thing("b"), 60_000); process.kill(process.pid);`,
  `const ignore = () => {}; process.on("SIGTERM", ignore).off("SIGTERM", ignore); process.kill(process.pid); later(() => {});`,
  `const hook = new pulumi.ResourceHook("h", () => {}); thing("c", {}, { hooks: { beforeDelete: [hook] } }); await never;`,
];

test.concurrent("on Bun too, only a program that finished can delete", async () => {
  const box = bunSandbox();
  const write = (rest: string) => box.write("index.ts", `${PRELUDE}const a = thing("a");\n${rest}\n`);
  await box.ok("stack init dev");
  // The engine calls back for a transform, and the user's own preload has to run beside ours.
  box.write("bunfig.toml", 'preload = ["./first.ts"]');
  box.write("first.ts", "globalThis.size = 7;");
  write(`later(() => thing("b", {}, { transforms: [({ opts }) => ({ props: { size }, opts })] }));`);
  expect((await box.up()).sort()).toEqual(["Create a", "Create b"]);
  expect((await box.resource("b")).inputs).toEqual({ size: 7 });
  for (const ending of sampleOf(UNFINISHED, 4)) {
    write(ending);
    const { code } = await box.run("up --yes --skip-preview");
    expect([ending, code, box.objects().includes("b-1")]).toEqual([ending, 1, true]);
  }
  write(`const hook = new pulumi.ResourceHook("h", () => {}); thing("c", {}, { hooks: { beforeDelete: [hook] } });`);
  expect(await box.up()).toContain("Delete b-1");
});

test.concurrent("a policy pack runs on Bun", async () => {
  const box = bunSandbox();
  box.write("index.ts", "");
  borrowSdk(box, "typescript", undefined, "../in-pack");
  box.write("../in-pack/PulumiPolicy.yaml", "runtime: bun\n");
  box.write(
    "../in-pack/index.ts",
    `import { PolicyPack } from "@pulumi/policy";
    const validateStack = (_: unknown, report: (text: string) => void) => report(\`seen on Bun \${Bun.version}\`);
    new PolicyPack("rules", { policies: [{ name: "any", description: "Any", enforcementLevel: "advisory", validateStack }] });`,
  );
  await box.ok("stack init dev");
  expect((await box.ok("preview --policy-pack ../in-pack")).all).toContain("seen on Bun 1.");
});
