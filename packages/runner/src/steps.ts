// The steps of a job: get the source, run the pre-run commands, install, and do the operation.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type JobResult, PurlinError, type StartedJob } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { StackFile } from "@purlin/workspace";
import { folderInClone, type JobFolder, projectInClone } from "./folder.js";
import { checkOut } from "./git.js";
import { remoteOf, revisionOf } from "./git-source.js";
import { describeOperation, runOperation } from "./operation.js";
import { type Processes, SHORT_GRACE_MS } from "./processes.js";
import type { Reporter } from "./reporter.js";
import type { JobSecrets } from "./secrets.js";
import type { ServerClient } from "./server-client.js";
import { assertSettable, machineVariables, parseVariables, runVariables } from "./variables.js";

export interface StepSettings {
  readonly server: ServerClient;
  /** The script of the `purlin` command. */
  readonly cli: string;
  /** The runner's variables that a job gets. */
  readonly inherited: Environment;
  /** The file of the SSH hosts that are trusted. */
  readonly knownHosts: string;
  readonly allowFileUrls: boolean;
  /** How long the steps in flight may take to end, once a run is cancelled. */
  readonly stopSeconds: number;
}

export interface StepContext extends StepSettings {
  readonly job: StartedJob;
  readonly folder: JobFolder;
  readonly secrets: JobSecrets;
  readonly reporter: Reporter;
  readonly processes: Processes;
}

/** The CLI ends its error with the cause or a next step, and with a code. */
const CLI_ERROR = /^error: (.*)\n {2}(?:(The first cause: .*)|.*) ?\[[A-Z_]+\]$/gm;
const KEPT_CHARACTERS = 8000;

export async function runSteps(context: StepContext): Promise<Pick<JobResult, "plan" | "resourceChanges">> {
  const { job, folder, reporter, secrets, server } = context;
  const { environmentVariables = {}, options } = job.settings.operationContext ?? {};
  const machine = machineVariables(context.inherited, folder);
  const given = { ...machine, ...assertSettable(environmentVariables), ...runVariables(job, server.url) };
  const cwd = await reporter.step("Get source", () => getSource(context, machine));
  const env = await runPreRunCommands(context, cwd, given);
  if (!(await projectInClone(folder.clone, cwd))) {
    throw new PurlinError("PROJECT_NOT_FOUND", "the run's folder of the repository has no Pulumi.yaml", {
      hint: "Name the project's folder with --remote-git-repo-dir, or with --folder in the deployment settings.",
    });
  }
  const runCli = (args: readonly string[]): Promise<void> => runPurlin(context, args, cwd, env);
  if (!options?.skipInstallDependencies)
    await reporter.step("Install dependencies", () => runCli(["install", "--non-interactive"]));
  return reporter.step(describeOperation(job), () =>
    runOperation({ job, reporter, masker: secrets.masker, folder: folder.root, runCli }),
  );
}

/** Returns the folder to work in. */
async function getSource(context: StepContext, env: Environment): Promise<string> {
  const { job, folder, reporter, secrets, knownHosts } = context;
  const source = job.settings.sourceContext?.git ?? {};
  const [remote, revision] = [remoteOf(source, context.allowFileUrls), revisionOf(source)];
  const places = { target: folder.clone, keyFolder: join(folder.root, "ssh"), knownHosts };
  reporter.commit = await checkOut(context.processes, { remote, revision, env, ...places });
  reporter.log(secrets.masker.mask(`Checked out ${reporter.commit} of ${remote.url}\n`));
  const cwd = await folderInClone(folder.clone, source.repoDir);
  await limitEnvironments(context, cwd);
  return cwd;
}

/** Before any code of the repository runs, the run's token is limited to the environments that its stack imports. */
async function limitEnvironments({ job, folder, server }: StepContext, cwd: string): Promise<void> {
  const project = await projectInClone(folder.clone, cwd);
  const file = project && (await StackFile.load(project, job.stack.split("/").at(-1) ?? ""));
  const body = { environments: file?.imports() ?? [] };
  await server.insist(
    { method: "PUT", path: "user/token/environments", token: job.stackToken, body },
    job.leaseSeconds,
  );
}

/** Returns the variables for the steps that follow. */
async function runPreRunCommands(context: StepContext, cwd: string, given: Environment): Promise<Environment> {
  const { job, folder, reporter, processes, secrets } = context;
  const { preRunCommands = [], options } = job.settings.operationContext ?? {};
  const file = join(folder.root, "variables");
  await writeFile(file, "", { mode: 0o600 });
  let env: Environment = { ...given, PULUMI_ENV: file };
  for (const [index, command] of preRunCommands.entries()) {
    await reporter.step(`Pre-run command ${index + 1}`, async () => {
      reporter.log(secrets.masker.mask(`$ ${command}\n`));
      const words = [options?.shell || "sh", "-c", "--", command];
      await processes.run({ label: `pre-run command ${index + 1}`, words, cwd, env });
      const added = parseVariables(await readFile(file, "utf8"));
      secrets.addFrom(added);
      env = { ...env, ...added };
    });
  }
  return env;
}

/** A failure has the CLI's own error as its message. */
async function runPurlin(context: StepContext, args: readonly string[], cwd: string, env: Environment): Promise<void> {
  const { cli, processes, reporter, stopSeconds } = context;
  let tail = "";
  const code = await processes.exitCodeOf({
    label: "purlin",
    words: [process.execPath, cli, ...args],
    cwd,
    // The instance that the job began with may be gone by now.
    env: {
      ...env,
      PULUMI_BACKEND_URL: context.server.url,
      PURLIN_SECRET_VARIABLES: context.secrets.namesIn(env).join(","),
      PURLIN_STOP_TIMEOUT: String(Math.ceil(stopSeconds)),
    },
    graceMs: stopSeconds * 1000 + SHORT_GRACE_MS,
    capture(text) {
      reporter.log(text);
      tail = (tail + text).slice(-KEPT_CHARACTERS);
    },
  });
  if (code === 0) return;
  const [, error, cause] = [...tail.matchAll(CLI_ERROR)].at(-1) ?? [];
  const said = error && (cause ? `${error}. ${cause.trim()}` : error);
  throw new Error(said ?? `purlin ${args[0]} exited with code ${code}`);
}
