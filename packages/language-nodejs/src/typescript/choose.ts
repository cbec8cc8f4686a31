import { existsSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { findUpwards, type Job, tool } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { runTool } from "@purlin/plugin-kit";
import { cacheFolder } from "@purlin/plugin-kit/cache-folder";
import type { TypeScriptPlan } from "./plan.js";
import { nearestPackage, type Package } from "../manifest.js";
import type { RuntimeOptions } from "../options.js";
import { scriptPath } from "../scripts.js";
import type { Compilers } from "./compilers.js";
import { choosePolicy, hasEsmLoader, needsTsNode, tsNodeSupportsEsm } from "./policy.js";
import { type CompileSettings, isCompiled } from "./settings.js";
import { asObject, readTsconfig } from "./tsconfig.js";

export interface Program {
  readonly options: RuntimeOptions;
  readonly compilers: Compilers;
  readonly node: string;
}

const LOADER_FLAG = /^--(import|(experimental-)?loader)\b/;
/** NODE_OPTIONS often loads other things, such as tracing, so only these count as a compiler there. */
const COMPILING_LOADER = /--(import|(experimental-)?loader)[= ]\S*\b(tsx|ts-node|swc-node|esbuild-register|jiti)\b/;

const COMPILER_FLAG =
  /--(max[-_]old[-_]space[-_]size(-percentage)?[= ]\d+|(no-)?(experimental-)?(strip|transform)-types)/g;

/** Decides how a program's TypeScript is loaded. `entry` is its entry point, if that is for us to compile. */
export async function chooseTypeScript(
  { options, compilers, node }: Program,
  job: Job,
): Promise<TypeScriptPlan & { entry?: string }> {
  const { programDirectory, env } = job;
  const nodeOptions = env.PURLIN_PROGRAM_NODE_OPTIONS ?? env.NODE_OPTIONS ?? "";
  const { versions, compiler, kind } = compilers;
  const project = await nearestPackage(programDirectory);
  const esm = project?.manifest.type === "module";
  const tsconfig = findTsconfig(job, options, esm && hasEsmLoader(versions));
  const config = readTsconfig(tsconfig);
  const setup = { versions, esm, config, env };
  const hasLoader = options.nodeArgs.some((arg) => LOADER_FLAG.test(arg)) || COMPILING_LOADER.test(nodeOptions);
  // An old SDK finds `index.ts` only once it has set ts-node up, even if a loader then compiles it.
  if (esm && hasLoader && !tsNodeSupportsEsm(versions)) return {};
  if ((esm && hasLoader) || needsTsNode(setup))
    return { tsNode: { tsconfig: options.tsconfig && tsconfig, aliases: config?.aliases } };

  const policy = choosePolicy(setup);
  const settings: CompileSettings = {
    ...policy,
    compiler,
    kind,
    node,
    nodeVersion: policy.prefersStripping ? (await runTool(tool(job, node, "--version"))).trim() : undefined,
    nodeOptions: nodeOptions.match(COMPILER_FLAG)?.join(" ") ?? "",
    programDirectory,
    tsconfig,
    aliases: config?.aliases,
    esm,
    cacheDirectory: cacheFolder(env, "typescript"),
    compileScript: scriptPath("compiler"),
    esmHooks: scriptPath("esm-hooks"),
  };
  const entry = findEntry(job, project);
  return { typescript: settings, ...(entry && isCompiled(entry, settings) && { entry }) };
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
