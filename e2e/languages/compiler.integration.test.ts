// The TypeScript cache and the resident compiler, through the CLI and with each generation of the compiler.
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ChangingProject } from "../../packages/language-nodejs/test/changing-project.js";
import { compareCaches } from "../../packages/language-nodejs/test/compare-caches.js";
import { readProcessFile, residentsOf, WITH_RESIDENT } from "../support/residents.js";
import { IS_LONG } from "../support/sample.js";
import { type Env, eventually, FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";

const boxes: Sandbox[] = [];

// A resident exits once its socket is gone.
afterAll(async () => {
  removeSandboxes();
  await eventually(() => boxes.flatMap(residentsOf).length === 0, "the residents have exited");
});

async function project(files: Record<string, string>, env: Env = {}): Promise<Sandbox> {
  const box = await Sandbox.create({ ...WITH_RESIDENT, ...env });
  boxes.push(box);
  box.writeProject("nodejs");
  rmSync(join(box.project, "index.js"));
  box.write("tsconfig.json", JSON.stringify({ compilerOptions: { lib: ["es2020"], types: [], target: "es2022" } }));
  box.write("globals.d.ts", "declare const require: (name: string) => any, console: { log(...all: unknown[]): void };");
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  return box;
}

const GLOBALS = `/// <reference path="./globals.d.ts" />\n`;
const declaring = (name: string, more = "") =>
  `${GLOBALS}const { Thing, config } = require(${JSON.stringify(join(FIXTURES, "lib.cjs"))});
  new Thing("${name}", {}); console.log("says", config.get("word")); export {}; ${more}`;

test("one resident serves each edit, holds no secret, and a type error changes nothing", async () => {
  const box = await project({ "index.ts": declaring("a") }, { AWS_SECRET_ACCESS_KEY: "hush-hush" });
  await box.ok("config set word plain");
  expect((await box.ok("up --yes")).all).toContain("says plain");
  const residents = residentsOf(box);
  expect(residents).toHaveLength(1);
  expect(readProcessFile(residents[0]!, "environ")).not.toMatch(/hush|horse|PULUMI/);
  const folder = join(box.root, ".pulumi/purlin/compilers");
  expect([folder, join(folder, readdirSync(folder)[0]!)].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);

  box.calls();
  box.write("index.ts", declaring("b", "const wrong: string = 1;"));
  for (const command of ["preview", "up --yes --skip-preview"]) expect(await box.fails(command)).toContain("TS2322");
  expect(box.calls()).toEqual([]);
  box.write("index.ts", declaring("b"));
  expect(await box.up()).toEqual([expect.stringMatching(/^Create b/), expect.stringMatching(/^Delete a/)]);
  expect(residentsOf(box)).toEqual(residents);
});

test("a resident that is killed or stopped is replaced, and one whose socket is removed exits", async () => {
  const box = await project({ "index.ts": declaring("a") });
  await box.ok("preview");
  for (const signal of ["SIGKILL", "SIGSTOP"] as const) {
    const [old] = residentsOf(box) as [number];
    process.kill(old, signal);
    box.write("index.ts", declaring(signal));
    const { all } = await box.ok("preview").finally(() => signal === "SIGSTOP" && process.kill(old, "SIGCONT"));
    expect(all).toContain(signal);
    await eventually(() => !residentsOf(box).includes(old), "the old resident has exited");
    expect(residentsOf(box)).toHaveLength(1);
  }
  rmSync(join(box.root, ".pulumi/purlin"), { recursive: true });
  await eventually(() => residentsOf(box).length === 0, "the resident has exited");
});

test.each([
  ["require", "{}", `require("./part" + n)`],
  ["import()", `{ "type": "module" }`, "await import(`./part${n}.js`)"],
])("in CI no resident is started, and files that %s loads are checked then", async (_, manifest, load) => {
  const parts = [1, 2, 3].map((n) => [`part${n}.ts`, `export const word: string = "w${n}";`]);
  const index = `${GLOBALS}for (const n of [1, 2, 3]) console.log("says", (${load}).word); export {};`;
  const box = await project(
    { "package.json": manifest, "index.ts": index, ...Object.fromEntries(parts) },
    { CI: "true" },
  );
  expect((await box.ok("preview")).all.match(/says w\d/g)).toEqual(["says w1", "says w2", "says w3"]);
  box.write("part2.ts", "export const word: string = 2;");
  expect(await box.fails("preview")).toMatch(/part2\.ts\(1,14\): error TS2322/);
  expect([residentsOf(box), existsSync(join(box.root, ".pulumi/purlin/compilers"))]).toEqual([[], false]);
});

test("after random changes, a preview with the cache and the resident prints what one without them does", async () => {
  const box = await project({});
  const changing = new ChangingProject(box.project, 7);
  box.writeProject("nodejs", "main: src/index.ts\n");
  const uncached = { PULUMI_HOME: join(box.root, "empty"), PULUMI_STACK: "dev", CI: "true" };
  for (let step = 0; step < (IS_LONG ? 60 : 3); step++) {
    const changes = [changing.change(), changing.change()];
    rmSync(uncached.PULUMI_HOME, { recursive: true, force: true });
    const [ours, plain] = await Promise.all([box.run("preview"), box.run("preview", { env: uncached })]);
    expect([changes, ours.code, ours.stdout]).toEqual([changes, plain.code, plain.stdout]);
    expect(ours.stdout).toMatch(/v\d|extra|error TS|Cannot find module/);
  }
}, 600_000);

describe.each([
  ["3.8", "oldest-sdk/node_modules/@pulumi/pulumi/vendor/typescript@3.8.3/typescript.js"],
  ["4.9", "compilers/node_modules/typescript-4/lib/typescript.js"],
  ["5.9", "compilers/node_modules/typescript/lib/typescript.js"],
])("TypeScript %s", (_, path) => {
  test.each(Array.from({ length: IS_LONG ? 20 : 1 }, (_, at) => 100 + at))(
    "seed %i: caches change no result",
    async (seed) => {
      const overrides = { module: "commonjs", target: "es2020" };
      const { hits, outputs } = await compareCaches(seed, 100, { compiler: join(TOOLS, path), overrides });
      expect([hits > 5, outputs.size > 1]).toEqual([true, true]);
    },
  );
});
