// The toolchains and the shapes of projects that typescript.integration.test.ts combines.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { TOOLS } from "../support/tool-paths.js";

export interface Toolchain {
  readonly sdk: "oldest" | "middle" | "newest";
  /** A package among the tools' compilers. Without it, the SDK finds this repository's TypeScript 6. */
  readonly typescript?: "typescript-4" | "typescript" | "typescript-7";
  readonly hasTsNode?: boolean;
}

export const TOOLCHAINS: Readonly<Record<string, Toolchain>> = {
  "SDK 3.125": { sdk: "oldest" },
  "SDK 3.125, TypeScript 4.9, ts-node": { sdk: "oldest", typescript: "typescript-4", hasTsNode: true },
  "SDK 3.200, TypeScript 5.9": { sdk: "middle", typescript: "typescript" },
  "SDK 3.200, TypeScript 5.9, ts-node": { sdk: "middle", typescript: "typescript", hasTsNode: true },
  "the newest SDK, TypeScript 5.9": { sdk: "newest", typescript: "typescript" },
  "the newest SDK, TypeScript 5.9, ts-node": { sdk: "newest", typescript: "typescript", hasTsNode: true },
  "the newest SDK, TypeScript 7": { sdk: "newest", typescript: "typescript-7" },
};

/** The newest SDK needs a later Node, which also runs TypeScript by itself. */
export function nodeOf({ sdk }: Toolchain): string {
  return sdk === "newest" ? join(TOOLS, "node/bin/node") : process.execPath;
}

/** Fills a node_modules. The SDK is copied, because it looks for its compilers from where its files really are. */
export function layOut({ sdk, typescript, hasTsNode }: Toolchain, modules: string): void {
  const installed = join(TOOLS, `${sdk}-sdk/node_modules`);
  const compilers = join(TOOLS, "compilers/node_modules");
  const links = {
    ...Object.fromEntries(readdirSync(installed).map((name) => [name, join(installed, name)])),
    ...(typescript && { typescript: join(compilers, typescript) }),
    ...(hasTsNode && { "ts-node": join(compilers, "ts-node") }),
    "@types/node": join(compilers, "@types/node"),
  };
  for (const [name, target] of Object.entries(links)) {
    if (name === "@pulumi" || name === "@types") continue;
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(target, join(modules, name));
  }
  execFileSync("cp", ["-R", join(installed, "@pulumi"), modules]);
}

export interface Shape {
  readonly files: Readonly<Record<string, string | object>>;
  /** The folder and the file under `main:` in the project file. */
  readonly main?: readonly [folder: string, file: string];
  readonly tsconfig?: string;
  readonly nodeargs?: string;
  readonly env?: Readonly<Record<string, string>>;
  /** Where it has to run here, whatever Pulumi does. By default that is from TypeScript 5 on. */
  readonly runsOn?: (toolchain: Toolchain) => boolean;
}

/** Prints the text of a function, which is what the SDK serializes. Targets, module systems and modes each change it. */
const BODY = `
declare const console: { log(text: string): void };
const sample = async (box?: { size?: number }): Promise<unknown> => {
  class Cell { value = 1; }
  return { ...box, cell: new Cell(), size: box?.size ?? word };
};
console.log("RESULT " + JSON.stringify([word, String(sample)]));
export {};
`;
const ALONE = `const word: string = "hello";${BODY}`;
const LIB = `export const word: string = "hello";`;
const WRONG = `${ALONE}export const wrong: string = 1;`;
const importing = (specifier: string): string => `import { word } from "${specifier}";${BODY}`;

/** Few declarations keep the compiler quick. */
const QUICK = { types: [], lib: ["es2020"], skipLibCheck: true };
const config = (options: object = {}, rest: object = {}): object => ({
  compilerOptions: { ...QUICK, ...options },
  ...rest,
});
const TWO_FILES = { "index.ts": importing("./lib"), "lib.ts": LIB };
const ESM = { "package.json": { type: "module" }, "index.ts": importing("./lib.js"), "lib.ts": LIB };
const NODENEXT = { module: "nodenext", moduleResolution: "nodenext" };
const BUNDLER = { module: "esnext", moduleResolution: "bundler", target: "es2022" };
const TS_ENDINGS = { ...NODENEXT, target: "es2022", noEmit: true, allowImportingTsExtensions: true };
const SUBPATHS = { "index.ts": importing("#lib/words"), "lib/words.ts": LIB };

const always = (): boolean => true;
const fromVersion4 = ({ typescript }: Toolchain): boolean => typescript !== undefined;
const withTsNode = ({ hasTsNode }: Toolchain): boolean => hasTsNode === true;

export const SHAPES: Readonly<Record<string, Shape>> = {
  "no tsconfig.json": { files: TWO_FILES, runsOn: always },
  "`module: commonjs` alone": {
    files: { ...TWO_FILES, "tsconfig.json": config({ module: "commonjs" }) },
    runsOn: always,
  },
  "the old template": {
    files: {
      ...TWO_FILES,
      "tsconfig.json": config(
        { module: "commonjs", moduleResolution: "node", target: "es2016", outDir: "bin" },
        { files: ["index.ts"] },
      ),
    },
    runsOn: always,
  },
  "options that come through `extends`": {
    files: {
      ...TWO_FILES,
      "base.json": config({ target: "es2017", useDefineForClassFields: true }),
      "tsconfig.json": `\uFEFF{ "extends": "./base", } // saved on Windows\r\n`,
    },
    runsOn: always,
  },
  "`module: esnext` in one CommonJS file": {
    files: { "index.ts": ALONE, "tsconfig.json": config({ module: "esnext" }) },
    runsOn: always,
  },
  "`module: esnext` in a CommonJS package": { files: { ...TWO_FILES, "tsconfig.json": config(BUNDLER) } },
  "`module: esnext` with `type: commonjs`": {
    files: { ...TWO_FILES, "package.json": { type: "commonjs" }, "tsconfig.json": config({ module: "esnext" }) },
    runsOn: always,
  },
  "imports that end in .ts": {
    files: { ...TWO_FILES, "index.ts": importing("./lib.ts"), "tsconfig.json": config(TS_ENDINGS) },
  },
  "subpath imports of .js": {
    files: { ...SUBPATHS, "package.json": { imports: { "#lib/*": "./lib/*.js" } }, "tsconfig.json": config(NODENEXT) },
    runsOn: fromVersion4,
  },
  "`noCheck`": { files: { "index.ts": WRONG, "tsconfig.json": config({ noCheck: true }) }, runsOn: always },
  PULUMI_NODEJS_TRANSPILE_ONLY: {
    files: { ...TWO_FILES, "index.ts": `${importing("./lib")}const wrong: string = 1;`, "tsconfig.json": config() },
    env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" },
    runsOn: always,
  },
  "ts-node's `transpileOnly`, inherited": {
    files: {
      "index.ts": WRONG,
      "base.json": { "ts-node": { transpileOnly: true } },
      "tsconfig.json": config({}, { extends: "./base.json", "ts-node": { pretty: false } }),
    },
    runsOn: always,
  },
  "ts-node's `files`, `ignoreDiagnostics` and `compilerOptions`": {
    files: {
      "index.ts": `${WRONG}export type Known = Ambient;`,
      "types/ambient.d.ts": "type Ambient = string;",
      "tsconfig.json": config(
        {},
        { "ts-node": { files: true, ignoreDiagnostics: [2322], compilerOptions: { useDefineForClassFields: true } } },
      ),
    },
    runsOn: always,
  },
  "ts-node's `require` and `moduleTypes`": {
    files: {
      "index.ts": `import "./lib";\ndeclare const word: string;${BODY}`,
      "lib.ts": LIB,
      "first.js": `globalThis.word = "hello";`,
      "tsconfig.json": config(
        { module: "esnext" },
        { "ts-node": { require: ["./first.js"], moduleTypes: { "**/*.ts": "cjs" } } },
      ),
    },
    // The newest SDK's default for `moduleResolution` does not fit this `module`, under Pulumi too.
    runsOn: (toolchain) => withTsNode(toolchain) && toolchain.sdk !== "newest",
  },
  "a JavaScript entry point with `allowJs`": {
    files: {
      "index.js": `const { word } = require("./lib");\nconsole.log("RESULT " + JSON.stringify([word, String((a)=>a?.b)]));`,
      "lib.ts": LIB,
      "tsconfig.json": config({ allowJs: true }),
    },
    runsOn: always,
  },
  "`main` in package.json": {
    files: {
      "package.json": { main: "src/app" },
      "src/app.ts": importing("../lib"),
      "lib.ts": LIB,
      "tsconfig.json": config(),
    },
    runsOn: always,
  },
  "`exports` in package.json": {
    files: {
      "package.json": { exports: { ".": { default: "./src/app.ts" } } },
      "src/app.ts": ALONE,
      "tsconfig.json": config(),
    },
    runsOn: ({ sdk }) => sdk !== "oldest",
  },
  "`main` and `tsconfig` in the project file": {
    files: {
      "infra/app.ts": importing("../lib"),
      "lib.ts": LIB,
      "infra/other.json": config({ target: "es2018" }),
      "tsconfig.json": "broken",
    },
    main: ["infra", "app.ts"],
    tsconfig: "other.json",
    runsOn: always,
  },
  "ES modules without tsconfig.json": { files: ESM, runsOn: always },
  "ES modules as in Pulumi's examples": {
    files: { ...ESM, "tsconfig.json": config({ ...NODENEXT, target: "es2022" }, { "ts-node": { esm: true } }) },
    runsOn: fromVersion4,
  },
  "ES modules without a target": { files: { ...ESM, "tsconfig.json": config(NODENEXT) }, runsOn: fromVersion4 },
  "ES modules under a config in the folder above": {
    files: {
      "app/package.json": { type: "module" },
      "app/index.ts": ALONE,
      "tsconfig.json": config({ ...NODENEXT, target: "es2019" }),
    },
    main: ["app", "."],
    runsOn: always,
  },
  "ES modules with imports that end in .ts": {
    files: { ...ESM, "index.ts": importing("./lib.ts"), "tsconfig.json": config(TS_ENDINGS) },
  },
  "ES modules that import a type by name": {
    files: {
      ...ESM,
      "index.ts": `import { Word } from "./lib.js";\nexport const w: Word = "";\n${importing("./lib.js")}`,
      "lib.ts": `${LIB}export type Word = string;`,
      "tsconfig.json": config({ target: "es2020", module: "esnext", moduleResolution: "node" }),
    },
    runsOn: always,
  },
  "ES modules with subpath imports": {
    files: {
      ...SUBPATHS,
      "package.json": { type: "module", imports: { "#lib/*": "./lib/*.js" } },
      "tsconfig.json": config({ ...NODENEXT, target: "es2022" }),
    },
    runsOn: fromVersion4,
  },
  "ES modules with imports that have no ending": {
    files: {
      ...ESM,
      ...TWO_FILES,
      "tsconfig.json": config(BUNDLER, { "ts-node": { experimentalSpecifierResolution: "node" } }),
    },
  },
  "ES modules with ts-node's loader in `nodeargs`": {
    files: { ...ESM, "tsconfig.json": config({ ...NODENEXT, target: "es2022" }) },
    nodeargs: "--loader ts-node/esm --no-warnings",
    runsOn: withTsNode,
  },
};
