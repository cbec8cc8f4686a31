// Compiles a generated SDK. Its exports are all annotated, so each file compiles by itself, with no dependencies
// installed and no install script.
import { readdir, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { GeneratedFile } from "@purlin/codegen-core";
import type * as TypeScript from "typescript";
import { type Compiled, compiledFiles } from "./declaration.js";

// An `import` would have Node scan its 9 MB twice more, for the format and for the exports.
const ts = createRequire(import.meta.url)("typescript") as typeof TypeScript;
const NOT_SOURCES = ["bin", "node_modules"];

export async function* compile(directory: string, folder = ""): AsyncIterable<GeneratedFile> {
  for (const entry of await readdir(join(directory, folder), { withFileTypes: true })) {
    const fileName = folder + entry.name;
    if (entry.isDirectory() && !NOT_SOURCES.includes(fileName)) yield* compile(directory, `${fileName}/`);
    if (!entry.isFile() || !/(?<!\.d)\.ts$/.test(fileName)) continue;
    yield* compiledFiles(fileName, compileSource(fileName, await readFile(join(directory, fileName), "utf8")));
  }
}

export function compileSource(fileName: string, source: string): Compiled {
  const compilerOptions = { target: ts.ScriptTarget.ES2020, module: ts.ModuleKind.CommonJS, stripInternal: true };
  return {
    script: ts.transpileModule(source, { fileName, compilerOptions: { ...compilerOptions, removeComments: true } })
      .outputText,
    types: ts.transpileDeclaration(source, { fileName, compilerOptions }).outputText,
  };
}
