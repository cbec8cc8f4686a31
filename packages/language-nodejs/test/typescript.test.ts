import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Folder } from "../../language-kit/test/harness.js";
import { initialize, load, resolve } from "../src/esm-hooks.js";
import { readCached, writeCached } from "../src/typescript/cache.js";
import { compile } from "../src/typescript/compile.js";
import { Compiled } from "../src/typescript/compiled.js";
import { compileNatively } from "../src/typescript/native.js";
import { readAliases, resolveAlias } from "../src/typescript/paths.js";
import type { CompileSettings } from "../src/typescript/settings.js";
import { settingsFor } from "./settings.js";

function project(files: Record<string, string>, options: object = {}, more: Partial<CompileSettings> = {}) {
  const compilerOptions = { lib: ["es5"], types: [], ...options };
  const folder = new Folder({ "tsconfig.json": JSON.stringify({ compilerOptions }), "compiler.cjs": "", ...files });
  return { folder, settings: settingsFor(folder, more), entry: folder.path("index.ts") };
}

test("only the files that the program loads are checked and emitted, until one of them changes", () => {
  const { folder, settings, entry } = project(
    {
      "index.ts": `import { size } from "./lib";\nimport type { T } from "./types";\nexport const twice: T = size * 2;`,
      "lib.ts": "export const size = 1;",
      "types.ts": "export type T = number; const wrong: string = 1;",
    },
    { noEmit: true, outDir: "bin" },
  );
  const compilation = compile(settings, entry);
  expect([compilation.errors, Object.keys(compilation.code)]).toEqual(["", [entry, folder.path("lib.ts")]]);
  expect(compilation.code[entry]).toContain("exports.twice = lib_1.size * 2;");

  writeCached(settings, entry, compilation);
  expect(readCached(settings, entry)?.code).toEqual(compilation.code);
  expect(readCached({ ...settings, esm: true }, entry)).toBeUndefined();
  folder.write({ "types.ts": "export type T = string;" });
  expect(readCached(settings, entry)).toBeUndefined();
  expect(compile(settings, entry).errors).toMatch(/^index\.ts\(3,14\): error TS2322/);
});

test("a damaged cache is not used", () => {
  const { folder, settings, entry } = project({});
  writeCached(settings, entry, { inputs: {}, code: { [entry]: "one" }, errors: "" });
  expect(readCached(settings, entry)).toBeDefined();
  const file = `cache/${readdirSync(settings.cacheDirectory)[0]}`;
  folder.write({ [file]: folder.read(file).replace('"one"', '"two"') });
  expect(readCached(settings, entry)).toBeUndefined();
});

test.each(["emit", "transpile"] as const)("the mode %s skips the check, and can give ES modules", (mode) => {
  const files = { "index.ts": `export { a } from "./a";`, "a.ts": "export const a: string = 1;" };
  const { folder, settings, entry } = project(files, {}, { esm: true, mode, overrides: { module: "esnext" } });
  const { errors, code } = compile(settings, entry);
  expect([errors, code[folder.path("a.ts")]]).toEqual(["", expect.stringContaining("export const a = 1;")]);
});

test("`module: esnext` in a CommonJS package gives CommonJS, and an import may end in .ts", () => {
  const files = { "index.ts": `export { a } from "./a.ts";`, "a.ts": "export const a = 1;" };
  const options = { module: "esnext", noEmit: true, allowImportingTsExtensions: true };
  const { folder, settings, entry } = project(files, options, { overrides: {} });
  const { errors, code } = compile(settings, entry);
  expect([errors, code[folder.path("a.ts")]]).toEqual(["", expect.stringContaining("exports.a = 1;")]);
});

// The executable of version 6 takes the same config and flags. The integration tests run version 7.
test("a compiler's executable checks and emits, and leaves nothing in the project", () => {
  const files = { "index.ts": `export { a } from "./a";`, "a.ts": "export const a: string = 1;", "unused.ts": "?" };
  const compiler = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const { folder, settings, entry } = project(
    files,
    { outDir: "bin", incremental: true },
    { kind: "native", compiler },
  );
  const before = readdirSync(folder.root);
  expect(compileNatively(settings, entry).errors).toMatch(/^a\.ts\(1,14\): error TS2322[^\n]*\n$/);
  const { errors, code } = compileNatively({ ...settings, mode: "emit" }, entry);
  expect([errors, Object.keys(code).sort()]).toEqual(["", [folder.path("a.ts"), entry]]);
  expect(code[entry]).toMatch(/require\("\.\/a"\)[^]*sourceMappingURL=data:/);
  expect(readdirSync(folder.root)).toEqual(before);
}, 120_000);

test("an error in the config file is reported", () => {
  const { settings, entry } = project({ "index.ts": "" }, { strcit: true });
  expect(compile(settings, entry).errors).toContain("Unknown compiler option 'strcit'");
});

test("a file that is loaded late is compiled then, and never runs as an empty module", () => {
  const script = `const { root } = JSON.parse(process.argv[3]);
    const code = root.endsWith("late.ts") ? { [root]: "late code" } : {};
    console.log(JSON.stringify({ code, errors: root.endsWith("bad.ts") ? "TS2322" : "" }));`;
  const compiled = new Compiled(project({ "compiler.cjs": script }, {}, { code: { "/a.ts": "early code" } }).settings);
  expect([compiled.code("/a.ts"), compiled.code("/late.ts")]).toEqual(["early code", "late code"]);
  expect(compiled.known("file:///late.ts")).toBe("late code");
  expect(() => compiled.code("/bad.ts")).toThrow("Unable to compile TypeScript:\nTS2322");
  expect(() => compiled.code("/types.d.ts")).toThrow("gave no JavaScript for /types.d.ts");
});

describe("`paths` and `baseUrl`", () => {
  const names = ["lib/a.ts", "lib/deep/b.ts", "deep/b.ts", "lib/c/index.ts", "other/d.js", "exact.ts", "top.ts"];
  const folder = new Folder(Object.fromEntries(names.map((name) => [name, ""])));
  const paths = { "@/*": ["lib/*", "other/*"], "@/deep/*": ["deep/*"], "@/a": ["exact.ts"] };

  test.each([
    ["@/a", "exact.ts"],
    ["@/a.js", "lib/a.ts"],
    ["@/deep/b", "deep/b.ts"],
    ["@/c", "lib/c/index.ts"],
    ["@/d", "other/d.js"],
    ["top", "top.ts"],
    ["./top", undefined],
    ["@/none", undefined],
  ])("%s is %s", (specifier, file) => {
    expect(resolveAlias(readAliases({ baseUrl: folder.root, paths })!, specifier)).toBe(file && folder.path(file));
  });

  test("without `baseUrl`, only the patterns count, from the folder of the config that has them", () => {
    const aliases = readAliases({ paths, pathsBasePath: folder.root })!;
    expect([resolveAlias(aliases, "@/c"), resolveAlias(aliases, "top")]).toEqual([
      folder.path("lib/c/index.ts"),
      undefined,
    ]);
    expect(readAliases({})).toBeUndefined();
  });
});

test("the hooks for ES modules resolve and load the program's own TypeScript, and nothing else", async () => {
  const { folder, settings } = project({ "a.ts": "", "b.js": "", "b.ts": "" });
  const url = (name: string) => pathToFileURL(folder.path(name)).href;
  const aliases = readAliases({ baseUrl: folder.root });
  await initialize({ settings: { ...settings, aliases, code: { [folder.path("a.ts")]: "compiled" } } });

  // As Node does, it names the URL that it has looked for.
  function next(specifier: string) {
    const found = /^\w+$/.test(specifier) ? undefined : new URL(specifier.replace("#", "./"), url("index.ts"));
    if (found && existsSync(found)) return found.href;
    throw Object.assign(new Error("not found"), { url: found?.href });
  }
  const resolved = (specifier: string) => resolve(specifier, { parentURL: url("index.ts") }, next);
  expect(await Promise.all(["./a.js", "./b.js", "a", "#a.js"].map(resolved))).toEqual(
    ["a.ts", "b.js", "a.ts", "a.ts"].map(url),
  );
  await expect(resolved("absent")).rejects.toThrow("not found");

  const loaded = (name: string) => load(url(name), {}, () => "left to Node");
  expect(["a.ts", "c.cts", "b.js", "node_modules/x/a.ts"].map(loaded)).toMatchObject([
    { format: "module", source: "compiled" },
    { format: "commonjs" },
    "left to Node",
    "left to Node",
  ]);
});
