import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Command, conclude, configEnvironment, type Job } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { exitOf, findExecutable, startProcess } from "@purlin/plugin-kit";
import type { RunPluginRequest, RunRequest, RunResponse } from "@purlin/protocol/pulumi/language";
import { buildTo } from "./build.js";
import { buildCached } from "./cache.js";
import { debugProgram, underDelve } from "./delve.js";
import { readOptions } from "./options.js";

export async function runProgram(job: Job, request: RunRequest): Promise<Partial<RunResponse>> {
  const config = configEnvironment(request);
  if (!config.fits) {
    const [largest] = Object.entries(request.config).sort(([, a], [, b]) => b.length - a.length);
    throw new PurlinError(
      "CONFIG_TOO_LARGE",
      `the config is over the 128 KiB that a Go program can be given, and its largest key is ${largest?.[0]}`,
      {
        hint: "Have the program read that value from a file.",
      },
    );
  }
  const env = {
    ...job.env,
    ...config.env,
    PULUMI_ORGANIZATION: request.organization,
    PULUMI_PROJECT: request.project,
    PULUMI_ROOT_DIRECTORY: job.rootDirectory,
    PULUMI_STACK: request.stack,
    PULUMI_DRY_RUN: String(request.dryRun),
    PULUMI_PARALLEL: String(request.parallel),
    PULUMI_MONITOR: request.monitorAddress,
    PULUMI_ENGINE: job.engineAddress,
  };
  const command = await executableOf(job);
  if (job.announceDebugger) return conclude(await debugProgram(job, command, env));
  const running = await startProcess({
    label: "the program",
    command,
    args: [],
    cwd: job.programDirectory,
    env,
    output: job.output,
  });
  return conclude(await exitOf(running, job.signal));
}

export async function pluginCommand(job: Job, { args, pwd }: RunPluginRequest): Promise<Command> {
  const command = await executableOf(job);
  const start = job.announceDebugger ? await underDelve(job, command, args) : { command, args };
  return { ...start, label: "the plugin", cwd: pwd || job.programDirectory, env: job.env };
}

async function executableOf(job: Job): Promise<string> {
  const { binary, buildTarget } = readOptions(job.options);
  if (binary) return findBinary(job, binary);
  if (!buildTarget) return buildCached(job);
  const target = resolve(job.programDirectory, buildTarget);
  await buildTo(job, target);
  return target;
}

async function findBinary({ programDirectory, rootDirectory, env }: Job, binary: string): Promise<string> {
  const folders = [programDirectory, rootDirectory, ...(env.GOPATH ? [join(env.GOPATH, "bin")] : [])];
  const found =
    folders.map((folder) => resolve(folder, binary)).find((path) => existsSync(path)) ??
    (await findExecutable(binary, env));
  if (found) return found;
  throw new PurlinError(
    "PROGRAM_NOT_FOUND",
    `the runtime option "binary" names ${binary}, which is neither in ${programDirectory} nor on PATH`,
    {
      hint: `Run \`go build -o ${binary}\` there.`,
    },
  );
}
