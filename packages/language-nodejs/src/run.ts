import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  allowsSpeedPatches,
  type Command,
  configEnvironment,
  dropsDebugMessages,
  type Job,
  runWithVerdict,
} from "@purlin/language-kit";
import { CARRIED_PREVIEW_VARIABLE, OUTPUT_NEEDED } from "@purlin/model";
import { type Environment, pulumiHome } from "@purlin/plugin-kit";
import type { RunPluginRequest, RunRequest, RunResponse } from "@purlin/protocol/pulumi/language";
import { findExecutableOf, LABELS, runtimeArguments } from "./executable.js";
import { type LaunchPlan, type PluginStartup, type Startup, STARTUP_VARIABLE } from "./in-program/plan.js";
import { readOptions, type Runtime } from "./options.js";
import { scriptPath } from "./scripts.js";
import { findSdk, NEWEST_TESTED_SDK } from "./sdk.js";
import { findCompilers } from "./typescript/compilers.js";
import type { prepareTypeScript as Prepare } from "./typescript/prepare.js";

const INCOMPLETE_HINT =
  "Look for a promise that never settles, or a call of process.exit. PULUMI_DEBUG_PROMISE_LEAKS=true shows the SDK's open promises.";

/** Loaded on demand, so that a program's process starts first. */
const prepareTypeScript: typeof Prepare = async (...args) =>
  (await import("./typescript/prepare.js")).prepareTypeScript(...args);

export async function runProgram(job: Job, runtime: Runtime, request: RunRequest): Promise<Partial<RunResponse>> {
  const options = readOptions(job.options);
  const sdk = await findSdk(job.programDirectory, runtime);
  const executable = await findExecutableOf(job, runtime);
  // Bun runs TypeScript by itself.
  const compilers = runtime === "nodejs" ? await findCompilers(sdk) : undefined;
  const config = configEnvironment(request);
  const startup: Startup = {
    sdk: sdk.directory,
    patchesForSpeed: runtime === "nodejs" && allowsSpeedPatches(job, sdk.version, NEWEST_TESTED_SDK),
    hasNativeCompiler: compilers?.kind === "native",
    compileCache: join(pulumiHome(job.env), "purlin", "node"),
  };
  const makePlan = async (): Promise<LaunchPlan> => ({
    dropsDebugMessages: dropsDebugMessages(job),
    outputNeeded: job.env[CARRIED_PREVIEW_VARIABLE] && OUTPUT_NEEDED,
    ...(compilers && options.typescript && (await prepareTypeScript({ options, compilers, node: executable }, job))),
    ...(!config.fits && { config: { values: request.config, secretKeys: request.configSecretKeys } }),
  });
  // The CLI's launcher has set these aside, so that a flag such as --inspect-brk stops only the program.
  const { PULUMI_NODEJS_TYPESCRIPT, PURLIN_PROGRAM_NODE_OPTIONS: NODE_OPTIONS, ...rest } = job.env;
  const env: Environment = {
    ...rest,
    ...(NODE_OPTIONS && { NODE_OPTIONS }),
    ...config.env,
    [STARTUP_VARIABLE]: JSON.stringify(startup),
  };
  // Node's flags can run the user's code, or wait for a debugger, and neither may come before the type check.
  const mayStartEarly = options.nodeArgs.length === 0 && !job.announceDebugger && !env.NODE_OPTIONS;
  const plan = mayStartEarly ? makePlan : await makePlan();
  const args = [
    ...(await runtimeArguments(job, runtime, options)),
    scriptPath("launcher"),
    ...sdkArguments(request, job),
  ];
  const command = { label: LABELS[runtime], command: executable, args, cwd: job.programDirectory, env };
  return runWithVerdict(job, command, plan, INCOMPLETE_HINT);
}

/** The SDK compiles a plugin itself where it can, because it derives a component's schema from the same types. */
export async function pluginCommand(
  job: Job,
  runtime: Runtime,
  { kind, args, pwd }: RunPluginRequest,
): Promise<Command> {
  const { programDirectory } = job;
  const options = readOptions(job.options);
  const sdk = await findSdk(programDirectory, runtime);
  const executable = await findExecutableOf(job, runtime);
  const env: Record<string, string> = { ...job.env };
  const preloads: string[] = [];
  if (runtime === "nodejs") {
    env.PULUMI_NODEJS_TYPESCRIPT = String(options.typescript);
    env.PULUMI_NODEJS_TSCONFIG_PATH = resolve(programDirectory, options.tsconfig ?? "tsconfig.json");
    preloads.push(scriptPath("plain-errors"));
    const compilers = await findCompilers(sdk);
    if (compilers.kind === "native") {
      const { typescript } = options.typescript
        ? await prepareTypeScript({ options, compilers, node: executable }, job)
        : {};
      // The code may be too large for a variable, so the plugin's process compiles it again.
      const startup: PluginStartup = {
        sdk: sdk.directory,
        ...(typescript && { typescript: { ...typescript, code: {} } }),
      };
      env[STARTUP_VARIABLE] = JSON.stringify(startup);
      preloads.push(scriptPath("plugin-preload"));
    }
  }
  const flags = [
    ...(await runtimeArguments(job, runtime, options)),
    ...preloads.map((path) => `--import=${pathToFileURL(path).href}`),
  ];
  const isPolicyPack = kind === "analyzer";
  return {
    label: LABELS[runtime],
    command: executable,
    args: isPolicyPack
      ? [...flags, join(sdk.directory, "cmd", "run-policy-pack"), ...args, programDirectory]
      : [...flags, join(sdk.directory, "cmd", "run-plugin"), programDirectory, ...args],
    cwd: isPolicyPack ? programDirectory : pwd || programDirectory,
    env,
  };
}

function sdkArguments(request: RunRequest, job: Job): string[] {
  const flags = {
    monitor: request.monitorAddress,
    engine: job.engineAddress,
    organization: request.organization,
    project: request.project,
    stack: request.stack,
    "root-directory": job.rootDirectory,
    pwd: job.programDirectory,
    parallel: String(request.parallel),
  };
  return [
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    ...(request.dryRun ? ["--dry-run"] : []),
    job.entryPoint.startsWith("-") ? `./${job.entryPoint}` : job.entryPoint,
  ];
}
