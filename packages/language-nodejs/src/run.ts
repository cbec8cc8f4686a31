import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Command, configEnvironment, dropsDebugMessages, type Job, runWithVerdict } from "@purlin/language-kit";
import { CARRIED_PREVIEW_VARIABLE, OUTPUT_NEEDED } from "@purlin/model";
import type { RunPluginRequest, RunRequest, RunResponse } from "@purlin/protocol/pulumi/language";
import { takeEarlyStart } from "./early-start.js";
import { findExecutableOf, LABELS, runtimeArguments } from "./executable.js";
import { type LaunchPlan, type PluginStartup, STARTUP_VARIABLE } from "./in-program/plan.js";
import { describeLaunch, startLauncher } from "./launch.js";
import { readOptions, type Runtime } from "./options.js";
import { ProgramCompiler } from "./program-compiler.js";
import { scriptPath } from "./scripts.js";
import { findSdk } from "./sdk.js";
import { findCompilers } from "./typescript/compilers.js";

const INCOMPLETE_HINT =
  "Look for a promise that never settles, or a call of process.exit. PULUMI_DEBUG_PROMISE_LEAKS=true shows the SDK's open promises.";

export async function runProgram(job: Job, runtime: Runtime, request: RunRequest): Promise<Partial<RunResponse>> {
  const launch = await describeLaunch(job, runtime);
  const config = configEnvironment(request);
  const command = { ...launch.command, env: { ...launch.command.env, ...config.env } };
  const args = sdkArguments(request, job);
  const early = takeEarlyStart(job);
  const spare = await early?.adoptLauncher({ ...launch, command }, job.output);
  const compiler = early?.compiler ?? new ProgramCompiler();
  const makePlan = async (): Promise<LaunchPlan> => ({
    late: spare && { args, env: spare.missingVariables },
    dropsDebugMessages: dropsDebugMessages(job),
    outputNeeded: job.env[CARRIED_PREVIEW_VARIABLE] && OUTPUT_NEEDED,
    ...(await compiler.plan(job, launch)),
    ...(!config.fits && { config: { values: request.config, secretKeys: request.configSecretKeys } }),
  });
  try {
    const plan = launch.mayStartEarly ? makePlan : await makePlan();
    if (job.signal.aborted && !spare) return { bail: true };
    const flags = await runtimeArguments(job, runtime, launch.options);
    const running =
      spare?.running ?? (await startLauncher({ ...command, args: [...flags, ...command.args, ...args] }, job.output));
    compiler.serve(running);
    return await runWithVerdict(job, running, plan, INCOMPLETE_HINT);
  } finally {
    await compiler.close();
  }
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
      const compiler = new ProgramCompiler();
      const { typescript } = await compiler
        .plan(job, { options, compilers, node: executable })
        .finally(() => compiler.close());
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
