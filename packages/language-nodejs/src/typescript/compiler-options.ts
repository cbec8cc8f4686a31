import { dirname } from "node:path";
import type TypeScript from "typescript";
import type { CompileSettings } from "./settings.js";

export type Compiler = typeof TypeScript;

/** These say where output files go, and there are none. */
const OUTPUT_OPTIONS = [
  ...["out", "outFile", "outDir", "rootDir", "composite", "incremental", "tsBuildInfoFile", "sourceRoot", "mapRoot"],
  ...["declaration", "declarationDir", "declarationMap", "emitDeclarationOnly", "noEmit", "noEmitOnError", "sourceMap"],
];

export function readCompilerOptions(
  ts: Compiler,
  system: TypeScript.ParseConfigHost,
  { tsconfig, overrides, loadsFiles }: CompileSettings,
): TypeScript.ParsedCommandLine {
  const exists = system.fileExists(tsconfig);
  const file = exists ? ts.readConfigFile(tsconfig, (path) => system.readFile(path)) : {};
  if (file.error) return { options: {}, fileNames: [], errors: [file.error] };
  const config = (file.config ?? {}) as { compilerOptions?: Record<string, unknown> };
  // Old compilers do not know `noCheck`.
  const { noCheck, ...compilerOptions } = { ...config.compilerOptions, ...overrides };
  const host = loadsFiles ? system : { ...system, readDirectory: (): string[] => [] };
  const parsed = ts.parseJsonConfigFileContent(
    { ...config, compilerOptions },
    host,
    dirname(tsconfig),
    undefined,
    tsconfig,
  );
  for (const name of [...OUTPUT_OPTIONS, "noCheck"]) delete parsed.options[name];
  // The program runs from its sources, so an import that ends in `.ts` does load.
  Object.assign(parsed.options, {
    inlineSourceMap: true,
    suppressOutputPathCheck: true,
    allowImportingTsExtensions: true,
  });
  return { ...parsed, fileNames: loadsFiles ? parsed.fileNames : [] };
}
