import { Folder } from "../../language-kit/test/harness.js";
import { choosePolicy, needsTsNode, type Setup } from "../src/typescript/policy.js";
import { readTsconfig } from "../src/typescript/tsconfig.js";

function setup(tsconfig: object | undefined, { esm = false, env = {}, ...versions } = {}): Setup {
  const folder = new Folder(tsconfig ? { "tsconfig.json": JSON.stringify(tsconfig) } : {});
  return {
    versions: { sdk: "3.279.0", typescript: "5.9.3", tsNode: undefined, ...versions },
    config: readTsconfig(folder.path("tsconfig.json")),
    esm,
    env,
  };
}

const NODENEXT = { module: "nodenext", moduleResolution: "nodenext" };
const TS_NODE = { tsNode: "10.9.2" };

test.each([
  [{ sdk: "3.125.0" }, {}, { target: "es6", module: "commonjs", moduleResolution: "node" }],
  [{ sdk: "3.200.0" }, { module: "commonjs" }, { target: "es2020", moduleResolution: "node" }],
  [{}, {}, { target: "es2020", ...NODENEXT }],
  [{ typescript: "3.8.3" }, { target: "es5" }, { module: "commonjs", moduleResolution: "node" }],
  [{ esm: true }, {}, { target: "es2022", ...NODENEXT }],
  [{ esm: true, ...TS_NODE }, { module: "commonjs" }, { target: "es5", module: "esnext" }],
  [
    { typescript: "7.0.2" },
    { module: "commonjs", moduleResolution: "node" },
    { target: "es2020", module: "commonjs", moduleResolution: "bundler", verbatimModuleSyntax: false },
  ],
])("with %j, the options %j get %j", (versions, compilerOptions, expected) => {
  expect(choosePolicy(setup({ compilerOptions }, versions)).overrides).toEqual(expected);
});

test.each([
  ["check", undefined, {}],
  ["transpile", { compilerOptions: { noCheck: true } }, {}],
  ["emit", { compilerOptions: { noCheck: true } }, { sdk: "3.125.0" }],
  ["transpile", { "ts-node": { transpileOnly: true } }, TS_NODE],
  ["emit", { "ts-node": { transpileOnly: true } }, {}],
  ["check", { "ts-node": { transpileOnly: true, typeCheck: true } }, TS_NODE],
  ["transpile", undefined, { env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" } }],
])("the mode is %s for %j with %j", (mode, tsconfig, more) => {
  expect(choosePolicy(setup(tsconfig, more)).mode).toBe(mode);
});

test.each([
  [false, { files: true, transpileOnly: true }, TS_NODE],
  [true, { require: ["./first.js"] }, TS_NODE],
  [false, { require: ["./first.js"] }, {}],
  [true, {}, { env: { TS_NODE_FILES: "true" } }],
])("ts-node is needed (%s) for the section %j with %j", (expected, section, more) => {
  expect(needsTsNode(setup({ "ts-node": section }, more))).toBe(expected);
});

test("a config inherits from files and packages, also in a circle, and may have a BOM and comments", () => {
  const folder = new Folder({
    "tsconfig.json": `\uFEFF{ "extends": ["shared", "./conf/base"], "compilerOptions": { "strict": false, }, } // mine\r\n`,
    "node_modules/shared/tsconfig.json": `{ "compilerOptions": { "strict": true, "target": "es5" }, "ts-node": { "files": true } }`,
    "conf/base.json": JSON.stringify({
      extends: "../tsconfig.json",
      compilerOptions: { target: "es2017", paths: { "@/*": ["lib/*", "${configDir}/src/*"] } },
    }),
  });
  expect(readTsconfig(folder.path("tsconfig.json"))).toMatchObject({
    own: { strict: false },
    all: { strict: false, target: "es2017" },
    tsNode: { files: true },
    aliases: { paths: { "@/*": [folder.path("conf/lib/*"), folder.path("src/*")] } },
  });
});
