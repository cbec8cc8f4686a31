import { cpSync, existsSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { removeSandboxes, REPOSITORY, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

async function project(files: Record<string, string>, runtime = "nodejs", rest = ""): Promise<Sandbox> {
  const box = await Sandbox.create();
  rmSync(join(box.project, "index.js"));
  box.writeProject(runtime, rest);
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  return box;
}

async function outputsOf(box: Sandbox) {
  await box.up();
  return JSON.parse((await box.ok("stack output --json")).stdout);
}

test("an error is formatted without colours, on which Node would loop in the SDK's frames", async () => {
  const box = await project({
    "index.js": `exports.text = require("util").inspect(new Error("x"), { colors: true });`,
  });
  const { text } = await outputsOf(box);
  expect([text.includes("node_modules/@pulumi"), text.includes("\x1b")]).toEqual([true, false]);
});

test("a command that a program runs can open /dev/stdout and /dev/stderr", async () => {
  const command = "echo first > /dev/stdout; echo second > /dev/stderr";
  const box = await project({ "index.js": `require("child_process").execSync("${command}", { stdio: "inherit" });` });
  const { all } = await box.ok("up --skip-preview");
  expect([all.includes("first"), all.includes("second")]).toEqual([true, true]);
});

test("`paths` in tsconfig.json resolve an import", async () => {
  const box = await project({
    "index.ts": `export { size } from "@shared/sizes";`,
    "lib/sizes.ts": `export const size: number = 3;`,
    "tsconfig.json": `{ "compilerOptions": { "types": [], "paths": { "@shared/*": ["./lib/*"] } } }`,
  });
  expect(await outputsOf(box)).toEqual({ size: 3 });
});

test("a TypeScript program with `allowJs` runs, and its JavaScript is compiled", async () => {
  const box = await project({
    "index.ts": `import "@pulumi/pulumi";\nexport { sum } from "./sum";`,
    "sum.js": `export const sum = 1 + require("./two.cjs");`,
    "two.cjs": `module.exports = 2;`,
    "tsconfig.json": `{ "compilerOptions": { "allowJs": true, "types": [] } }`,
  });
  expect(await outputsOf(box)).toEqual({ sum: 3 });
});

test("the SDK's script is the main module, and one variable switches off the patches for speed", async () => {
  const box = await project({
    "index.js": `require("@pulumi/pulumi");
      console.log(require.main.filename, Object.keys(require.cache).some((file) => file.includes("/arborist/")));`,
  });
  expect((await box.ok("preview")).all).toContain("@pulumi/pulumi/cmd/run/index.js false");
  const env = { PURLIN_DISABLE_SDK_SPEEDUPS: "1" };
  expect((await box.ok("preview", { env })).all).toContain("@pulumi/pulumi/cmd/run/index.js true");
});

test("TypeScript is checked where it is loaded, and again when a file changes", async () => {
  const box = await project({
    "index.ts": `import { Size, double } from "./lib";\nimport type { Loose } from "./types";\nexport const size: Loose = double(Size.Two);\nif (process.env.FAIL) double(-1);`,
    "lib.ts": `export const enum Size { Two = 2 }\n\n\nexport function double(n: number) {\n  if (n < 0) throw new Error("negative");\n  return n * 2;\n}`,
    "types.ts": `export type Loose = number; const wrong: string = 1;`,
    "unused.ts": `const wrong: string = 1;`,
    "tsconfig.json": `{ "compilerOptions": { "types": ["node"] }, } // with a comment`,
  });
  expect(await outputsOf(box)).toEqual({ size: 4 });
  expect(await box.fails("preview", { env: { FAIL: "1" } })).toMatch(/at double \(.*lib\.ts:5:/);

  box.write("types.ts", "export type Loose = string;");
  const { code, stdout } = await box.run("up --skip-preview");
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/Unable to compile TypeScript:\s+index\.ts\(3,14\): error TS2322/),
  ]);
  await box.ok("preview", { env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" } });
});

test.each(["nodejs", "{name: nodejs, options: {nodeargs: --require ./first.js}}"])(
  "no code runs after a type error, with the runtime %s",
  async (runtime) => {
    const mark = `require("node:fs").writeFileSync("ran", "");`;
    const box = await project(
      {
        "index.ts": `${mark}\nexport const wrong: string = 1;`,
        "first.js": mark,
        "tsconfig.json": `{ "compilerOptions": { "types": ["node"] } }`,
      },
      runtime,
    );
    expect(await box.fails("up --skip-preview")).toContain("TS2322");
    expect(existsSync(join(box.project, "ran"))).toBe(false);
  },
);

test("TypeScript as an ES module, with top-level await", async () => {
  const box = await project({
    "package.json": `{ "type": "module" }`,
    "index.ts": `import { word } from "./word.js";\nexport const said: string = await Promise.resolve(word);`,
    "word.ts": `export const word: string = "hello";`,
  });
  expect(await outputsOf(box)).toEqual({ said: "hello" });
  box.write("word.ts", `export const word = await new Promise<string>(() => {});`);
  expect(await box.fails("up --skip-preview")).toContain("entry point");
});

test("main, tsconfig and nodeargs are honoured", async () => {
  const box = await project(
    {
      "infra/app.ts": `declare const require: any, process: any;\nexport const seen = [process.title, require("./late").late, ((x) => x)(1)];`,
      "infra/late.ts": `export const late: number = 7;`,
      "infra/loose.json": `{ "compilerOptions": { "strict": false, "types": [] } }`,
    },
    `{name: nodejs, options: {tsconfig: loose.json, nodeargs: "--title='two words'"}}`,
    "main: infra/app.ts\n",
  );
  expect(await outputsOf(box)).toEqual({ seen: ["two words", 7, 1] });
});

test("a JavaScript ES module gets the provider version that its dependencies name", async () => {
  const box = await project({
    "package.json": `{ "type": "module", "dependencies": { "wrapper": "1" } }`,
    "node_modules/wrapper/package.json": `{ "dependencies": { "@pulumi/test": "1" } }`,
    "node_modules/@pulumi/test/package.json": `{ "name": "@pulumi/test", "version": "1.2.3", "pulumi": { "resource": true } }`,
    "index.js": `import { CustomResource } from "@pulumi/pulumi"; new CustomResource("test:index:Thing", "a", {});`,
  });
  expect(await box.up()).toEqual(["Create a"]);
  expect((await box.resource("default")).inputs).toMatchObject({ version: "1.2.3" });
});

test("a dynamic provider creates, updates, keeps a renamed object and deletes", async () => {
  const box = await Sandbox.create();
  const program = (text: string) => `
    const write = async (text) => (require("fs").writeFileSync("note", text), { id: "note", outs: { text } });
    const provider = { create: ({ text }) => write(text), update: (id, olds, { text }) => write(text), delete: async () => require("fs").rmSync("note") };
    new pulumi.dynamic.Resource(provider, "note", { text: "${text}" });`;
  await box.up(program("one"));
  await box.up(program("two"));
  expect(box.read("note")).toBe("two");
  // It has no `read`, and its create overwrites.
  const { all } = await box
    .program(program("two").replace('provider, "note"', 'provider, "renamed"'))
    .ok("up --skip-preview");
  expect([box.read("note"), all]).toEqual(["two", expect.not.stringContaining("TypeError")]);
  await box.ok("destroy --skip-preview");
  expect(existsSync(join(box.project, "note"))).toBe(false);
});

test("the example deploys, shows drift, imports and is destroyed", async () => {
  const box = new Sandbox();
  rmSync(box.project, { recursive: true });
  cpSync(join(REPOSITORY, "examples/file-share"), box.project, {
    recursive: true,
    filter: (path) => !/\/(\.home|share|Pulumi\.dev\.yaml)$/.test(path),
  });
  symlinkSync(join(REPOSITORY, "examples/node_modules"), join(box.project, "node_modules"));
  await box.ok("stack init dev");
  const { password } = (await box.up(), JSON.parse((await box.ok("stack output --json --show-secrets")).stdout));
  expect(JSON.parse(box.read("share/settings.json"))).toEqual({
    port: 8080,
    password: expect.stringMatching(/^\w{20}$/),
  });
  expect(statSync(join(box.project, "share/settings.json")).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(box.state, ".pulumi/stacks/file-share/dev.json"), "utf8")).not.toContain(password);
  expect((await box.resource("home")).sourcePosition).toMatch(/^project:\/\/\/index\.ts#8,\d+$/);

  writeFileSync(join(box.project, "share/files/welcome.txt"), "changed");
  const { code, stdout } = await box.run("drift --json");
  expect([code, JSON.parse(stdout).drifted]).toMatchObject([
    7,
    [{ kind: "changed", properties: [{ path: "content", actual: "changed" }] }],
  ]);
  await box.up(undefined, "--refresh");
  expect(box.read("share/files/welcome.txt")).toContain("Put files");

  box.write("extra.txt", "mine");
  await box.ok("import machine:index:File extra extra.txt --skip-preview --protect=false");
  expect((await box.resource("extra")).inputs).toMatchObject({ path: "extra.txt", content: "mine" });
  await box.ok("destroy --skip-preview");
  expect(["share", "extra.txt"].filter((path) => existsSync(join(box.project, path)))).toEqual([]);
});

test("debug messages are sent under --debug alone", async () => {
  const box = await project({ "index.js": `require("@pulumi/pulumi").log.debug("a detail");` });
  expect((await box.ok("preview --debug")).all).toContain("debug: a detail");
  expect((await box.ok("preview")).all).not.toContain("a detail");
});
