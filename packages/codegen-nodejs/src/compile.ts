// Compiles a generated SDK. Its exports are all annotated, so each file compiles by itself, with no dependencies
// installed and no install script.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { GeneratedFile } from "@purlin/codegen-core";
import ts from "typescript";

const NOT_SOURCES = ["bin", "node_modules"];

export async function* compile(directory: string, folder = ""): AsyncIterable<GeneratedFile> {
  const compilerOptions = { target: ts.ScriptTarget.ES2020, module: ts.ModuleKind.CommonJS, stripInternal: true };
  for (const entry of await readdir(join(directory, folder), { withFileTypes: true })) {
    const fileName = folder + entry.name;
    if (entry.isDirectory() && !NOT_SOURCES.includes(fileName)) yield* compile(directory, `${fileName}/`);
    if (!entry.isFile() || !/(?<!\.d)\.ts$/.test(fileName)) continue;
    const source = await readFile(join(directory, fileName), "utf8");
    const code = ts.transpileModule(source, {
      fileName,
      compilerOptions: { ...compilerOptions, removeComments: true },
    });
    yield [fileName.replace(/ts$/, "js"), code.outputText];
    yield [fileName.replace(/ts$/, "d.ts"), ts.transpileDeclaration(source, { fileName, compilerOptions }).outputText];
  }
}
