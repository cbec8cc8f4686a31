import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { PEER } from "../support/peer.js";
import { sampleOf } from "../support/sample.js";
import { removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { SDKS, TOOLS } from "../support/tool-paths.js";
import { borrowSdk, type Language, LANGUAGES, projectIn } from "../support/toolchains.js";

afterAll(removeSandboxes);

const output = async (box: Sandbox, name: string) => JSON.parse((await box.ok(`stack output --json ${name}`)).stdout);
const required = async (box: Sandbox) =>
  JSON.parse((await box.ok("plugin ls --project --json")).stdout).map(({ name, version }) =>
    `${name} ${version}`.trim(),
  );
const go = (box: Sandbox, ...args: string[]) =>
  execFileSync("go", args, { cwd: box.project, env: box.env, stdio: "pipe" });

test.concurrent.each<[Language, string, string]>([
  ["typescript", SDKS.oldest.node, "oldest-sdk"],
  ["typescript", SDKS.newest.node, "newest-sdk"],
  ["python", SDKS.oldest.python, "python-oldest"],
  ["go", SDKS.oldest.go, "go-oldest"],
])("%s on the SDK %s", async (language, _, sdk) => {
  // The compiler in the SDK is older than the fixture's syntax.
  const box = await projectIn(language, { sdk });
  if (language === "typescript")
    cpSync(join(TOOLS, "templates/npm/node_modules/typescript"), join(box.root, "node_modules/typescript"), {
      recursive: true,
    });
  box.env.PULUMI_NODEJS_TRANSPILE_ONLY = "true";
  expect(await box.up()).toEqual(["Create a", "Create b"]);
  expect(await box.fails("up --skip-preview -c fail=exit")).toContain("nothing is deleted");
  expect(await box.up(undefined, "-c fail=no -c key=two")).toEqual(["Create a", "Update b-1", "Delete a-1"]);
});

test.concurrent.each(["oldest-sdk", "newest-sdk"])(
  "the patches for speed change no serialized function on the %s",
  async (sdk) => {
    const box = await projectIn("typescript", { sdk });
    rmSync(join(box.project, "index.ts"));
    box.write(
      "index.js",
      `const { runtime } = require("@pulumi/pulumi");
    const isPatched = /stackTraceLimit/.test(require("@pulumi/pulumi/runtime/debuggable").debuggablePromise);
    const sizes = { small: 1, large: 2 }, print = console.error;
    runtime.serializeFunction(() => print(sizes.large)).then(({ text }) =>
      require("node:fs").writeFileSync(isPatched ? "patched" : "plain", text));`,
    );
    await box.ok("preview");
    await box.ok("preview", { env: { PURLIN_DISABLE_SDK_SPEEDUPS: "1" } });
    expect(box.read("patched")).toContain("large: 2");
    expect(box.read("patched")).toBe(box.read("plain"));
  },
);

test.concurrent.each(["python-oldest", "python"])(
  "%s waits for a task that declares, and not for a heartbeat",
  async (sdk) => {
    const box = await projectIn("python", { sdk });
    const program = (body: string) =>
      box.write(
        "__main__.py",
        `import asyncio, pulumi
def thing(name): return pulumi.CustomResource("test:index:Thing", name, {})
# A transform starts the SDK's server for callbacks, whose tasks and thread never end.
pulumi.runtime.register_resource_transform(lambda args: None)
a = thing("a")
async def heartbeat():
    while True:
        pulumi.log.debug(f"alive with {a.urn is not None}")
        await asyncio.sleep(0.5)
async def main():
    await a.id.future()
    await asyncio.sleep(1)
    ${body}
asyncio.ensure_future(heartbeat())
asyncio.ensure_future(main())`,
      );
    program(`thing("b").id.apply(lambda _: thing("c"))`);
    expect(await box.up()).toEqual(["Create a", "Create b", "Create c"]);
    program(`thing(str(int("b")))`);
    expect(await box.fails("up --skip-preview")).toContain("ValueError");
    program(`thing("b")`);
    expect(await box.up()).toEqual(["Delete c-1"]);
  },
);

test.concurrent.each(sampleOf<Language>(["typescript", "python", "go"], 3))(
  "%s uses components from the source of the other two",
  async (language) => {
    const others = (["typescript", "python", "go"] as const).filter((other) => other !== language);
    const box = await projectIn(language, {
      rest: `packages:\n${others.map((other) => `  in${other}: ../in${other}\n`).join("")}`,
    });
    for (const other of others) {
      const folder = `../in${other}`;
      cpSync(join(LANGUAGES, other === "go" ? "go/component" : `components/in${other}`), join(box.project, folder), {
        recursive: true,
      });
      box.write(`${folder}/PulumiPlugin.yaml`, `runtime: ${borrowSdk(box, other, undefined, folder)}\n`);
      if (other === "typescript")
        box.write(
          `${folder}/tsconfig.json`,
          '{"compilerOptions": {"strict": true, "target": "es2022", "module": "commonjs", "skipLibCheck": true}}',
        );
    }
    await box.ok(["up", "--yes", "-c", `components=${JSON.stringify(others.map((other) => `in${other}`))}`]);
    expect(await output(box, "greetings")).toEqual(others.map((other) => `${other} greets ${language}`));
    expect(box.objects()).toEqual(["a-1", "b-1", ...others.map((other) => `in${other}-part-1`).sort()]);
    await box.ok("destroy --skip-preview");
    expect(box.objects()).toEqual([]);
  },
);

test.concurrent("a plugin that is installed as source gets its dependencies", async () => {
  const box = await projectIn("python");
  cpSync(join(LANGUAGES, "components/inpython"), join(box.root, "source"), { recursive: true });
  box.write("../source/PulumiPlugin.yaml", "runtime: python\n");
  box.write("../source/requirements.txt", "absent-package\n");
  expect(await box.fails("plugin install resource inpython 1.0.0 --file ../source")).toContain("absent-package");
  expect((await box.ok("plugin ls")).stdout).not.toContain("inpython");
  box.write("../source/requirements.txt", "pulumi\n");
  await box.ok("plugin install resource inpython 1.0.0 --file ../source");
  await box.up(undefined, '-c components=["inpython"]');
  expect(await output(box, "greetings")).toEqual(["python greets python"]);
  expect((await box.ok("plugin ls", { tool: PEER })).stdout).toMatch(/inpython +resource +1\.0\.0/);
});

const DYNAMIC = `
import pulumi.dynamic as dynamic

class Doubler(dynamic.ResourceProvider):
    def create(self, inputs):
        return dynamic.CreateResult("doubled", {**inputs, "twice": inputs["n"] * 2})

class Doubled(dynamic.Resource):
    pass

pulumi.export("twice", Doubled(Doubler(), "doubler", {"n": 21, "twice": None}).twice)
`;

test.concurrent("a stack that Pulumi made with its own Python host has no changes under ours", async () => {
  const box = await projectIn("python", { sdk: "python-oldest" });
  box.write("__main__.py", box.read("__main__.py") + DYNAMIC);
  await box.ok("config set --secret token hush-hush");
  await box.ok("up --yes --skip-preview", { tool: PEER });
  expect(box.mutations()).toEqual(["Create a", "Create b"]);
  expect(await box.up(undefined, "--expect-no-changes")).toEqual([]);
  expect(await output(box, "twice")).toBe(42);
  await box.ok("preview --expect-no-changes", { tool: PEER });
  await box.ok("destroy --skip-preview");
  expect((await box.export()).resources ?? []).toEqual([]);
});

test.concurrent("Python: discovery, a type checker, and what is missing", async () => {
  const box = await projectIn("python");
  const site = join(box.root, "site");
  for (const [name, version, plugin] of [
    ["pulumi_old", "1.2.0a3", ""],
    ["acme", "2.0.0", '{"resource": true, "name": "cloud", "version": "2.1.0"}'],
  ]) {
    box.write(
      `${site}/${name}-${version}.dist-info/METADATA`,
      `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
    );
    box.write(`${site}/${name}/__init__.py`, "");
    if (plugin) box.write(`${site}/${name}/pulumi-plugin.json`, plugin);
  }
  box.env.PYTHONPATH = site;
  expect((await required(box)).sort()).toEqual(["cloud 2.1.0", "old 1.2.0-alpha.3", "python"]);

  box.write("__main__.py", "def broken(:\n");
  expect(await box.fails("preview")).toMatch(/__main__\.py", line 1[^]*SyntaxError/);
  box.write("__main__.py", 'size: int = "large"\n');
  box.write("Pulumi.yaml", box.read("Pulumi.yaml").replace("options: {", "options: {typechecker: mypy, "));
  expect(await box.fails("preview")).toContain("__main__.py:1: error: Incompatible types");

  box.write("Pulumi.yaml", "name: p\nruntime: python\n");
  expect(await box.fails("preview")).toMatch(/needs pulumi>=3\.125\.0[^]*purlin install/);
  box.write(`${site}/pulumi-3.50.0.dist-info/METADATA`, "Metadata-Version: 2.1\nName: pulumi\nVersion: 3.50.0\n");
  expect(await box.fails("preview")).toContain("has pulumi 3.50.0, and needs 3.125.0");
  expect(await box.fails("preview", { env: { PULUMI_PYTHON_CMD: "python9" } })).toMatch(
    /needs python9[^]*apt install python3/,
  );
  rmSync(join(box.root, "bin/poetry"));
  box.write("poetry.lock", "");
  expect(await box.fails("preview")).toContain("pipx install poetry");
});

test.concurrent("Go: build options, workspaces, vendoring, discovery and compile errors", async () => {
  const box = await projectIn("go");
  const source = box.read("main.go");
  box.write("Pulumi.yaml", "name: p\nruntime: {name: go, options: {buildTarget: out/program}}\n");
  expect(await box.up()).toEqual(["Create a", "Create b"]);
  box.write("main.go", `${source}\nvar broken = missing\n`);
  expect((await box.run("preview")).stdout).toMatch(/main\.go:\d+:\d+: undefined: missing/);
  box.write("Pulumi.yaml", "name: p\nruntime: {name: go, options: {binary: out/program}}\n");
  await box.ok("preview --expect-no-changes");

  box.write("Pulumi.yaml", "name: p\nruntime: go\n");
  box.write("../sdk/go.mod", "module acme.test/sdk\n\ngo 1.25\n");
  box.write("../sdk/go/acme/acme.go", "package acme\n");
  box.write("../sdk/go/acme/pulumi-plugin.json", '{"resource": true, "name": "acme", "version": "4.5.6"}');
  box.write("main.go", source.replace('"os"', '"os"\n_ "acme.test/sdk/go/acme"'));
  box.write("../go.work", "go 1.26.6\n\nuse (\n./project\n./sdk\n)\n");
  expect(await required(box)).toEqual(["go", "acme 4.5.6"]);
  await box.ok("preview --expect-no-changes");

  rmSync(join(box.root, "go.work"));
  go(box, "mod", "edit", "-require=acme.test/sdk@v0.0.0", "-replace=acme.test/sdk=../sdk");
  go(box, "mod", "vendor");
  rmSync(join(box.root, "sdk"), { recursive: true });
  await box.ok("install --no-plugins");
  expect([existsSync(join(box.project, "vendor/acme.test")), await required(box)]).toEqual([
    true,
    ["go", "acme 4.5.6"],
  ]);

  rmSync(join(box.root, "bin/go"));
  expect(await box.fails("preview")).toMatch(/needs go, which is not on PATH[^]*Install Go/);
});

test.concurrent("Go: the last binary is used again, unless it is damaged or its cache cannot be written", async () => {
  const box = await projectIn("go");
  await box.up();
  const cache = join(box.root, ".pulumi/purlin/go");
  const binary = join(cache, readdirSync(cache).sort()[0]!);
  const { ino, size } = statSync(binary);
  await box.ok("preview --expect-no-changes");
  expect(statSync(binary).ino).toBe(ino);

  truncateSync(binary, Math.floor(size / 4));
  await box.ok("preview --expect-no-changes");
  expect(statSync(binary).size).toBe(size);

  rmSync(cache, { recursive: true });
  box.write(cache, "in the way");
  await box.ok("preview --expect-no-changes");
});
