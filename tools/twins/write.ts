// Beside each bundle goes its twin: the same code as CommonJS, which Node loads sooner and whose compiled form can be
// kept. The CLI and the launcher of Node programs run on twins. All other users get the ES modules.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { type Program, parse } from "acorn";
import { transform, type TransformFailure } from "esbuild";
import { mergeLibraries } from "./merge.js";
import { withPlainSpreads } from "./spreads.js";

const PRELUDE = readFileSync(new URL("prelude.cjs", import.meta.url), "utf8");
const IMPORT = /^var (import_\w+) = ((?:__toESM\()?require\("[^"]+"\).*);\n/gm;
const EXPORTS = /^var stdin_exports = \{\};\n__export\(stdin_exports, \{\n([^}]*)\}\);\nmodule\.exports = .*\n/m;
const EXPORT = /^ {2}([\w$]+): \(\) => ([\w$.]+),?$/gm;
const COPY_OF_MODULE = "var __toESM = (mod, isNodeMode, target) => ";

export async function writeTwins(packageName: string, paths: readonly string[]): Promise<void> {
  const bundles = paths.map((path) => {
    const source = readFileSync(path, "utf8");
    return { path, source, tree: parse(source, { ecmaVersion: "latest", sourceType: "module" }) };
  });
  const trees: Program[] = bundles.map(({ tree }) => tree);
  const merged = await mergeLibraries(packageName, trees);
  for (const { path, source, tree } of bundles) {
    let code = await toCommonJs(withPlainSpreads(source, tree));
    if (code === undefined) continue;
    for (const [library, file] of merged)
      code = code.replaceAll(` require("${library}")`, ` require("./${relative(dirname(path), file)}")`);
    const twin = await transform(`${PRELUDE}${exportValues(deferImports(code))}`, {
      banner: `// The CommonJS twin of a Purlin bundle.\n"use strict";`,
      minifyWhitespace: true,
      treeShaking: true,
      lineLimit: 500,
    });
    writeFileSync(path.replace(/\.js$/, ".cjs"), twin.code);
  }
}

/** Undefined for a script that awaits at its top level. Those are started as processes, and never imported. */
async function toCommonJs(source: string): Promise<string | undefined> {
  try {
    const { code } = await transform(source, {
      format: "cjs",
      target: "node20",
      supported: { "dynamic-import": false },
      define: { "import.meta": "__twinMeta" },
    });
    return code.replace(COPY_OF_MODULE, "$&mod?.__esModule ? mod : ");
  } catch (error) {
    if ((error as TransformFailure).errors.every(({ text }) => text.startsWith("Top-level await"))) return undefined;
    throw error;
  }
}

/** So that a command loads only what it calls. A module with side effects must export nothing, and is loaded at once. */
function deferImports(code: string): string {
  const firstNames = new Map<string, string>();
  const names = new Map<string, string>();
  return code
    .replace(IMPORT, (line, name: string, loading: string) => {
      if (!code.includes(`${name}.`)) return line;
      names.set(name, firstNames.get(loading) ?? name);
      if (firstNames.has(loading)) return "";
      firstNames.set(loading, name);
      return `var ${name} = __twinImport(() => (${name} = ${loading}));\n`;
    })
    .replace(/\bimport_\w+/g, (name) => names.get(name) ?? name);
}

/** esbuild exports through two getters, which each call would pay for. No export of ours is assigned twice. */
function exportValues(code: string): string {
  const [block, list] = EXPORTS.exec(code) ?? [];
  if (!block || !list) return code;
  const fields = list.replace(EXPORT, (_, name: string, value: string) =>
    value.includes(".") ? `get ${name}() { return ${value}; },` : `${name}: ${value},`,
  );
  return `${code.replace(block, "")}module.exports = { __proto__: { __esModule: true },\n${fields}};\n`;
}
