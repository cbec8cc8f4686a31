// How a program's process is started, as far as that is known without the engine's request.
import { allowsSpeedPatches, type Command, type Job } from "@purlin/language-kit";
import { type OutputSink, startProcess, type SupervisedProcess } from "@purlin/plugin-kit";
import { cacheFolder, ensurePrivateFolder, trimNodeCache } from "@purlin/plugin-kit/cache-folder";
import { findExecutableOf, LABELS } from "./executable.js";
import { COMPILER_DESCRIPTORS, type Startup, STARTUP_VARIABLE } from "./in-program/plan.js";
import { readOptions, type Runtime, type RuntimeOptions } from "./options.js";
import { scriptPath } from "./scripts.js";
import { findSdk, NEWEST_TESTED_SDK } from "./sdk.js";
import { type Compilers, findCompilers } from "./typescript/compilers.js";

export interface Launch {
  readonly options: RuntimeOptions;
  /** Undefined for Bun, which runs TypeScript by itself. */
  readonly compilers: Compilers | undefined;
  /** The executable. */
  readonly node: string;
  /** Without the flags for Node and for the SDK, and without the config. */
  readonly command: Command;
  /** Node's flags can run the user's code, or wait for a debugger, and neither may come before the type check. */
  readonly mayStartEarly: boolean;
}

export async function describeLaunch(job: Job, runtime: Runtime): Promise<Launch> {
  const options = readOptions(job.options);
  const sdk = await findSdk(job.programDirectory, runtime);
  const executable = await findExecutableOf(job, runtime);
  const compilers = runtime === "nodejs" ? await findCompilers(sdk) : undefined;
  const compileCache = cacheFolder(job.env, "node");
  const startup: Startup = {
    sdk: sdk.directory,
    patchesForSpeed: runtime === "nodejs" && allowsSpeedPatches(job, sdk.version, NEWEST_TESTED_SDK),
    hasNativeCompiler: compilers?.kind === "native",
    compileCache: ensurePrivateFolder(compileCache) ? compileCache : undefined,
  };
  trimNodeCache(job.env);
  // The CLI's launcher has set these aside, so that a flag such as --inspect-brk stops only the program.
  const { PULUMI_NODEJS_TYPESCRIPT, PURLIN_PROGRAM_NODE_OPTIONS: NODE_OPTIONS, ...rest } = job.env;
  const env = { ...rest, ...(NODE_OPTIONS && { NODE_OPTIONS }), [STARTUP_VARIABLE]: JSON.stringify(startup) };
  const args = [scriptPath("launcher")];
  return {
    options,
    compilers,
    node: executable,
    command: { label: LABELS[runtime], command: executable, args, cwd: job.programDirectory, env },
    mayStartEarly: options.nodeArgs.length === 0 && !job.announceDebugger && !env.NODE_OPTIONS,
  };
}

export function startLauncher(command: Command, output: OutputSink): Promise<SupervisedProcess> {
  return startProcess({ ...command, output, extraPipes: 1 + Object.keys(COMPILER_DESCRIPTORS).length });
}
