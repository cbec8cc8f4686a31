import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  allowsSpeedPatches,
  type Command,
  configEnvironment,
  debuggerAddress,
  dropsDebugMessages,
  type Job,
  runWithVerdict,
} from "@purlin/language-kit";
import { type Environment, findExecutable, pulumiHome } from "@purlin/plugin-kit";
import type { RunPluginRequest, RunRequest, RunResponse } from "@purlin/protocol/pulumi/language";
import { type LaunchPlan, type Startup, STARTUP_VARIABLE } from "./in-program/plan.js";
import { readOptions } from "./options.js";
import { scriptPath } from "./scripts.js";
import { findSdk, NEWEST_TESTED_SDK } from "./sdk.js";
import { prepareTypeScript } from "./typescript/prepare.js";

const INCOMPLETE_HINT =
  "Look for a promise that never settles, or a call of process.exit. PULUMI_DEBUG_PROMISE_LEAKS=true shows the SDK's open promises.";

export async function runProgram(job: Job, request: RunRequest): Promise<Partial<RunResponse>> {
  const options = readOptions(job.options);
  const { directory: sdk, version } = await findSdk(job.programDirectory);
  const node = await findNode(job);
  const config = configEnvironment(request);
  const startup: Startup = {
    sdk,
    patchesForSpeed: allowsSpeedPatches(job, version, NEWEST_TESTED_SDK),
    compileCache: join(pulumiHome(job.env), "purlin", "node"),
  };
  const makePlan = async (): Promise<LaunchPlan> => ({
    dropsDebugMessages: dropsDebugMessages(job),
    typescript: options.typescript ? await prepareTypeScript({ options, sdk, node }, job) : undefined,
    ...(!config.fits && { config: { values: request.config, secretKeys: request.configSecretKeys } }),
  });
  // The CLI's launcher has set these aside, so that a flag such as --inspect-brk stops only the program.
  const { PULUMI_NODEJS_TYPESCRIPT, PURLIN_PROGRAM_NODE_OPTIONS: NODE_OPTIONS, ...rest } = job.env;
  const env: Environment = {
    ...rest,
    ...(NODE_OPTIONS && { NODE_OPTIONS }),
    [STARTUP_VARIABLE]: JSON.stringify(startup),
  };
  // Node's flags can run the user's code, or wait for a debugger, and neither may come before the type check.
  const mayStartEarly = options.nodeArgs.length === 0 && !job.announceDebugger && !env.NODE_OPTIONS;
  const plan = mayStartEarly ? makePlan : await makePlan();
  const launcher = scriptPath("launcher");
  const args = [...options.nodeArgs, ...(await debuggerArguments(job)), launcher, ...sdkArguments(request, job)];
  const command = { label: "Node.js", command: node, args, cwd: job.programDirectory, env: { ...env, ...config.env } };
  return runWithVerdict(job, command, plan, INCOMPLETE_HINT);
}

/** The SDK compiles a plugin itself, because it derives a component's schema from the same types. */
export async function pluginCommand(job: Job, { kind, args, pwd }: RunPluginRequest): Promise<Command> {
  const { programDirectory } = job;
  const { typescript, tsconfig, nodeArgs: own } = readOptions(job.options);
  const { directory: sdk } = await findSdk(programDirectory);
  const nodeArgs = [
    ...own,
    ...(await debuggerArguments(job)),
    `--import=${pathToFileURL(scriptPath("plain-errors")).href}`,
  ];
  const isPolicyPack = kind === "analyzer";
  return {
    label: "Node.js",
    command: await findNode(job),
    args: isPolicyPack
      ? [...nodeArgs, join(sdk, "cmd", "run-policy-pack"), ...args, programDirectory]
      : [...nodeArgs, join(sdk, "cmd", "run-plugin"), programDirectory, ...args],
    cwd: isPolicyPack ? programDirectory : pwd || programDirectory,
    env: {
      ...job.env,
      PULUMI_NODEJS_TYPESCRIPT: String(typescript),
      PULUMI_NODEJS_TSCONFIG_PATH: resolve(programDirectory, tsconfig ?? "tsconfig.json"),
    },
  };
}

async function debuggerArguments(job: Job): Promise<string[]> {
  const address = await debuggerAddress(job, (host, port) => ({
    type: "node",
    address: host,
    port,
    continueOnAttach: true,
  }));
  return address ? [`--inspect-brk=${address}`] : [];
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

/** The user's Node, which a version manager may have chosen for the project, and else ours. */
export async function findNode({ env }: Job): Promise<string> {
  return (await findExecutable("node", env)) ?? process.execPath;
}
