import { existsSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { findUpwards, type Job, tool } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { describeExit, pulumiHome, tryTool } from "@purlin/plugin-kit";
import type { TypeScriptPlan } from "./plan.js";
import { nearestPackage, type Package } from "../manifest.js";
import type { RuntimeOptions } from "../options.js";
import { scriptPath } from "../scripts.js";
import { readCached } from "./cache.js";
import type { Compilers } from "./compilers.js";
import { choosePolicy, hasEsmLoader, needsTsNode } from "./policy.js";
import { type Compilation, compileFailure, type CompileSettings, isCompiled } from "./settings.js";
import { asObject, readTsconfig } from "./tsconfig.js";

export interface Program {
  readonly options: RuntimeOptions;
  readonly compilers: Compilers;
  readonly node: string;
}

const LOADER_FLAG = /^--(import|(experimental-)?loader)\b/;
/** NODE_OPTIONS often loads other things, such as tracing, so only these count as a compiler there. */
const COMPILING_LOADER = /--(import|(experimental-)?loader)[= ]\S*\b(tsx|ts-node|swc-node|esbuild-register|jiti)\b/;

/** Compiles the entry point before the program starts, so that a type error stops a run before its first step. */
export async function prepareTypeScript({ options, compilers, node }: Program, job: Job): Promise<TypeScriptPlan> {
  const { programDirectory, env } = job;
  const { versions, compiler, kind } = compilers;
  const project = await nearestPackage(programDirectory);
  const esm = project?.manifest.type === "module";
  const tsconfig = findTsconfig(job, options, esm && hasEsmLoader(versions));
  const config = readTsconfig(tsconfig);
  const setup = { versions, esm, config, env };
  const hasLoader =
    options.nodeArgs.some((arg) => LOADER_FLAG.test(arg)) ||
    COMPILING_LOADER.test(env.PURLIN_PROGRAM_NODE_OPTIONS ?? env.NODE_OPTIONS ?? "");
  if (esm && hasLoader && !hasEsmLoader(versions)) return {};
  if ((esm && hasLoader) || needsTsNode(setup))
    return { tsNode: { tsconfig: options.tsconfig && tsconfig, aliases: config?.aliases } };

  const settings: CompileSettings = {
    ...choosePolicy(setup),
    compiler,
    kind,
    node,
    programDirectory,
    tsconfig,
    aliases: config?.aliases,
    esm,
    cacheDirectory: join(pulumiHome(env), "purlin", "typescript"),
    compileScript: scriptPath("compiler"),
    esmHooks: scriptPath("esm-hooks"),
  };
  const entry = findEntry(job, project);
  if (!entry || !isCompiled(entry, settings)) return { typescript: settings };
  const { errors, code } = readCached(settings, entry) ?? (await runCompiler(settings, entry, job));
  if (errors) throw new PurlinError("COMPILE_FAILED", compileFailure(errors));
  return { typescript: { ...settings, code } };
}

/** ts-node's loader of ES modules also takes the config of a folder above the program. */
function findTsconfig({ programDirectory }: Job, { tsconfig }: RuntimeOptions, looksUpwards: boolean): string {
  const path = resolve(programDirectory, tsconfig ?? "tsconfig.json");
  if (!tsconfig) return (looksUpwards && findUpwards(programDirectory, ["tsconfig.json"])) || path;
  if (existsSync(path)) return path;
  throw new PurlinError("RUNTIME_OPTION_INVALID", `the runtime option "tsconfig" names ${path}, which does not exist`);
}

/** A wrong guess only moves the compiling into the program. */
function findEntry({ programDirectory, entryPoint }: Job, project: Package | undefined): string | undefined {
  const { main, exports } = project?.manifest ?? {};
  const exported = asObject(exports)["."] ?? exports;
  const conditions = asObject(exported);
  const declared = [exported, conditions.default, conditions.require, conditions.import, main].flatMap((path) =>
    entryPoint === "." && project && typeof path === "string" ? join(project.directory, path) : [],
  );
  const endings = ["", ".js", ".ts", "/index.js", "/index.mjs", "/index.ts", "/index.mts"];
  const entry = [...declared, `${resolve(programDirectory, entryPoint)}${entryPoint === "." ? "/index" : ""}`]
    .flatMap((start) => [...endings, ".mjs", ".mts"].map((ending) => start + ending))
    .find((path) => existsSync(path) && statSync(path).isFile());
  return entry && realpathSync(entry);
}

async function runCompiler(settings: CompileSettings, entry: string, job: Job): Promise<Compilation> {
  // Nearly all that the compiler makes stays alive, and a larger young generation copies it less often.
  const args = ["--max-semi-space-size=64", settings.compileScript, JSON.stringify(settings), entry];
  const exit = await tryTool({ ...tool(job, settings.node, ...args), label: "the TypeScript compiler" });
  // The output reader splits very long lines. The JSON itself has no line breaks.
  if (exit.code === 0) return JSON.parse(exit.stdout.replaceAll("\n", "")) as Compilation;
  throw new PurlinError(
    "COMPILE_FAILED",
    compileFailure(`${settings.compiler} ${describeExit(exit)}\n${exit.stderr}`),
    {
      hint: "Use TypeScript 3.8 or later, or compile the program yourself and set the runtime option `typescript: false`.",
    },
  );
}
