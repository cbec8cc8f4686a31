import { existsSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { PurlinError } from "@purlin/model";
import { describeExit, pulumiHome, startProcess } from "@purlin/plugin-kit";
import type { ProgramInfo } from "@purlin/protocol/pulumi/language";
import { nearestPackage, type Package } from "../manifest.js";
import type { RuntimeOptions } from "../options.js";
import type { RunContext } from "../run.js";
import { readCached } from "./cache.js";
import { type Compilation, compileFailure, type CompileSettings } from "./settings.js";

export interface Program {
  readonly info: ProgramInfo;
  readonly options: RuntimeOptions;
  readonly sdk: string;
  readonly node: string;
}

/** Compiles the entry point before the program starts, so that a type error stops a run before its first step. */
export async function prepareTypeScript(
  { info, options, sdk, node }: Program,
  context: RunContext,
): Promise<CompileSettings | undefined> {
  const { programDirectory } = info;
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
  const { PULUMI_NODEJS_TRANSPILE_ONLY: transpileOnly } = context.env;
  const script = (name: string): string => fileURLToPath(import.meta.resolve(`@purlin/language-nodejs/${name}`));
  const entry = findEntry(info, project);
  const settings: CompileSettings = {
    ...{ compiler: findCompiler(sdk), programDirectory, tsconfig, esm, entry },
    transpileOnly: transpileOnly ? transpileOnly === "true" : undefined,
    cacheDirectory: join(pulumiHome(context.env), "purlin", "typescript"),
    compileScript: script("compiler"),
    esmHooks: script("esm-hooks"),
  };
  if (!entry) return settings;
  const { errors, allowJs } = readCached(settings, entry) ?? (await compileApart(settings, entry, node, context));
  if (errors) throw new PurlinError("COMPILE_FAILED", compileFailure(errors));
  return { ...settings, allowJs };
}

/** As the SDK looks for it: the project's own, and else the one that the SDK brings along. */
function findCompiler(sdk: string): string {
  try {
    return createRequire(join(sdk, "index.js")).resolve("typescript");
  } catch {
    return join(sdk, "vendor", "typescript@3.8.3", "typescript.js");
  }
}

/** Undefined when the entry point is JavaScript. A wrong guess only moves the compiling into the program. */
function findEntry({ programDirectory, entryPoint }: ProgramInfo, project: Package | undefined): string | undefined {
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

async function compileApart(
  settings: CompileSettings,
  entry: string,
  node: string,
  { env, signal }: RunContext,
): Promise<Compilation> {
  const printed = { stdout: "", stderr: "" };
  const compiler = await startProcess({
    label: "the TypeScript compiler",
    command: node,
    args: [settings.compileScript, JSON.stringify(settings), entry],
    cwd: settings.programDirectory,
    env,
    // JSON has no line breaks of its own, so these are only where a long line was cut.
    output: (stream, text) => (printed[stream] += stream === "stdout" ? text.slice(0, -1) : text),
  });
  const stop = (): void => void compiler.stop(0);
  signal.addEventListener("abort", stop);
  const exit = await compiler.exited;
  signal.removeEventListener("abort", stop);
  if (exit.code === 0) return JSON.parse(printed.stdout) as Compilation;
  throw new PurlinError(
    "COMPILE_FAILED",
    compileFailure(`${settings.compiler} ${describeExit(exit)}\n${printed.stderr}`),
    {
      hint: "Use a TypeScript from 3.8 to 6, or compile the program yourself and set the runtime option `typescript: false`.",
    },
  );
}
