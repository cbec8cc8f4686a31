import { existsSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { type Job, tool } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { describeExit, pulumiHome, tryTool } from "@purlin/plugin-kit";
import { nearestPackage, type Package } from "../manifest.js";
import type { RuntimeOptions } from "../options.js";
import { scriptPath } from "../scripts.js";
import { readCached } from "./cache.js";
import { type Compilation, compileFailure, type CompileSettings } from "./settings.js";

export interface Program {
  readonly options: RuntimeOptions;
  readonly sdk: string;
  readonly node: string;
}

/** Compiles the entry point before the program starts, so that a type error stops a run before its first step. */
export async function prepareTypeScript(
  { options, sdk, node }: Program,
  job: Job,
): Promise<CompileSettings | undefined> {
  const { programDirectory } = job;
  const project = await nearestPackage(programDirectory);
  const esm = project?.manifest.type === "module";
  // The user has brought a compiler of their own.
  if (esm && options.nodeArgs.some((arg) => /^--(import|(experimental-)?loader)\b/.test(arg))) return undefined;
  const tsconfig = resolve(programDirectory, options.tsconfig ?? "tsconfig.json");
  if (options.tsconfig && !existsSync(tsconfig)) {
    throw new PurlinError(
      "RUNTIME_OPTION_INVALID",
      `the runtime option "tsconfig" names ${tsconfig}, which does not exist`,
    );
  }
  const { PULUMI_NODEJS_TRANSPILE_ONLY: transpileOnly } = job.env;
  const entry = findEntry(job, project);
  const settings: CompileSettings = {
    compiler: findCompiler(sdk),
    programDirectory,
    tsconfig,
    esm,
    transpileOnly: transpileOnly ? transpileOnly === "true" : undefined,
    cacheDirectory: join(pulumiHome(job.env), "purlin", "typescript"),
    compileScript: scriptPath("compiler"),
    esmHooks: scriptPath("esm-hooks"),
  };
  if (!entry) return settings;
  const { errors, allowJs, aliases, code } =
    readCached(settings, entry) ?? (await runCompiler(settings, entry, node, job));
  if (errors) throw new PurlinError("COMPILE_FAILED", compileFailure(errors));
  return { ...settings, allowJs, aliases, code };
}

/** Finds the compiler that the SDK would use: the project's own, or else the SDK's bundled one. */
function findCompiler(sdk: string): string {
  try {
    return createRequire(join(sdk, "index.js")).resolve("typescript");
  } catch {
    return join(sdk, "vendor", "typescript@3.8.3", "typescript.js");
  }
}

/** Undefined when the entry point is JavaScript. A wrong guess only moves the compiling into the program. */
function findEntry({ programDirectory, entryPoint }: Job, project: Package | undefined): string | undefined {
  const { main, exports } = project?.manifest ?? {};
  const declared = [exports, main].find(
    (path) => typeof path === "string" && project && existsSync(join(project.directory, path)),
  );
  const start =
    entryPoint === "." && project && typeof declared === "string"
      ? join(project.directory, declared)
      : resolve(programDirectory, entryPoint);
  const candidates = [start, ...["js", "mjs", "ts", "mts"].map((extension) => join(start, `index.${extension}`))];
  const entry = candidates.find((path) => existsSync(path) && statSync(path).isFile());
  return entry && /\.([cm]?ts|tsx)$/.test(entry) ? realpathSync(entry) : undefined;
}

async function runCompiler(settings: CompileSettings, entry: string, node: string, job: Job): Promise<Compilation> {
  // Nearly all that the compiler makes stays alive, and a larger young generation copies it less often.
  const compiler = tool(job, node, "--max-semi-space-size=64", settings.compileScript, JSON.stringify(settings), entry);
  const exit = await tryTool({ ...compiler, label: "the TypeScript compiler" });
  // The output reader splits very long lines. The JSON itself has no line breaks.
  if (exit.code === 0) return JSON.parse(exit.stdout.replaceAll("\n", "")) as Compilation;
  throw new PurlinError(
    "COMPILE_FAILED",
    compileFailure(`${settings.compiler} ${describeExit(exit)}\n${exit.stderr}`),
    {
      hint: "Use a TypeScript from 3.8 to 6, or compile the program yourself and set the runtime option `typescript: false`.",
    },
  );
}
