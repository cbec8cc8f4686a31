import { dirname } from "node:path";
import type TypeScript from "typescript";
import type { CompileSettings } from "./settings.js";

export type Compiler = typeof TypeScript;

/** These say where output files go, and there are none. */
const OUTPUT_OPTIONS = [
  ...["out", "outFile", "outDir", "rootDir", "composite", "incremental", "tsBuildInfoFile", "sourceRoot", "mapRoot"],
  ...["declaration", "declarationDir", "declarationMap", "emitDeclarationOnly", "noEmit", "noEmitOnError", "sourceMap"],
];

/**
 * The options that Pulumi would compile with. Functions that a program serializes end up in state as the compiler's
 * output, so any difference would show as an update.
 */
export function readCompilerOptions(
  ts: Compiler,
  system: TypeScript.System,
  settings: CompileSettings,
): TypeScript.ParsedCommandLine {
  const { tsconfig, esm } = settings;
  const file = system.fileExists(tsconfig) ? ts.readConfigFile(tsconfig, (path) => system.readFile(path)) : {};
  if (file.error) return { options: {}, fileNames: [], errors: [file.error] };
  const config = (file.config ?? {}) as { compilerOptions?: Record<string, unknown> };
  const [major = 0, minor = 0] = ts.version.split(".").map(Number);
  const modules =
    major > 4 || (major === 4 && minor >= 7)
      ? { module: "nodenext", moduleResolution: "nodenext" }
      : { module: esm ? "esnext" : "commonjs", moduleResolution: "node" };
  const target = esm && modules.module === "nodenext" ? "ES2022" : "ES2020";
  // Old compilers do not know `noCheck`.
  const { noCheck, ...own } = config.compilerOptions ?? {};
  const host = { ...system, readDirectory: (): string[] => [] };
  const parsed = ts.parseJsonConfigFileContent(
    { ...config, compilerOptions: { target, ...modules, ...own } },
    host,
    dirname(tsconfig),
    undefined,
    tsconfig,
  );
  for (const name of OUTPUT_OPTIONS) delete parsed.options[name];
  Object.assign(parsed.options, {
    inlineSourceMap: true,
    suppressOutputPathCheck: true,
    ...(noCheck === true && { noCheck }),
  });
  return parsed;
}
