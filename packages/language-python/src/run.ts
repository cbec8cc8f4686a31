import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import {
  allowsSpeedPatches,
  type Command,
  configEnvironment,
  debuggerAddress,
  dropsDebugMessages,
  type Job,
  runWithVerdict,
  tool,
} from "@purlin/language-kit";
import { CARRIED_PREVIEW_VARIABLE, OUTPUT_NEEDED, PurlinError } from "@purlin/model";
import { isEnabled, runTool } from "@purlin/plugin-kit";
import type { RunPluginRequest, RunRequest, RunResponse } from "@purlin/protocol/pulumi/language";
import {
  assertInstalled,
  assertSdk,
  locateInterpreter,
  openEnvironment,
  ourScript,
  type PythonEnvironment,
} from "./environment.js";
import { readOptions } from "./options.js";
import { chooseToolchain } from "./toolchains/choose.js";
import { installWith, type Toolchain } from "./toolchains/toolchain.js";

/** The newest SDK that the integration tests run. Later ones get no patches for speed. */
const NEWEST_TESTED_SDK = "3.272.0";
const DEFAULT_BACKGROUND_SECONDS = 60;
const INCOMPLETE_HINT =
  "Let the program run to its last line, without a call of sys.exit or os._exit. Await or cancel a task that goes on, or give it more seconds in PURLIN_BACKGROUND_TIMEOUT.";

export async function runProgram(
  job: Job,
  request: RunRequest,
  environment: PythonEnvironment,
): Promise<Partial<RunResponse>> {
  const { programDirectory, entryPoint } = job;
  const main = resolve(programDirectory, entryPoint === "." ? "__main__.py" : entryPoint);
  if (!existsSync(main)) {
    throw new PurlinError("PROGRAM_NOT_FOUND", `the program ${main} does not exist`, {
      hint: "Create it, or name the program under `main:` in the project file.",
    });
  }
  const sdk = assertSdk(environment);
  await checkTypes(job, environment);
  const { project, stack, organization, parallel } = request;
  const plan = {
    entry: entryPoint,
    debug: isEnabled(job.env, "PULUMI_PYTHON_DEBUG"),
    dropsDebugMessages: dropsDebugMessages(job) && allowsSpeedPatches(job, sdk.version, NEWEST_TESTED_SDK),
    outputNeeded: job.env[CARRIED_PREVIEW_VARIABLE] && OUTPUT_NEEDED,
    backgroundTimeout: backgroundTimeout(job),
    config: request.config,
    secretKeys: request.configSecretKeys,
    settings: {
      project,
      stack,
      organization,
      parallel,
      monitor: request.monitorAddress,
      engine: job.engineAddress,
      dry_run: request.dryRun,
      root_directory: job.rootDirectory,
    },
  };
  const env = { ...environment.env, ...configEnvironment(request).env };
  const command = {
    label: "Python",
    command: environment.python,
    args: [...(await interpreterArguments(job, environment)), ourScript("run_program")],
    cwd: programDirectory,
    env,
  };
  return runWithVerdict(job, command, plan, INCOMPLETE_HINT);
}

/** How long to wait, after the program's last line, for a task or thread that may still declare resources. */
function backgroundTimeout({ env }: Job): number {
  const seconds = Number(env.PURLIN_BACKGROUND_TIMEOUT || DEFAULT_BACKGROUND_SECONDS);
  if (Number.isFinite(seconds) && seconds >= 0) return seconds;
  throw new PurlinError("USAGE", `PURLIN_BACKGROUND_TIMEOUT is "${env.PURLIN_BACKGROUND_TIMEOUT}", and not a number`, {
    hint: "Set it to a number of seconds.",
  });
}

async function interpreterArguments(job: Job, environment: PythonEnvironment): Promise<string[]> {
  if (job.announceDebugger) assertInstalled(environment, "debugpy");
  const address = await debuggerAddress(job, (host, port) => ({
    type: "python",
    connect: { host, port },
    justMyCode: true,
  }));
  return [
    "-u",
    ...(address ? ["-Xfrozen_modules=off", "-m", "debugpy", "--listen", address, "--wait-for-client"] : []),
  ];
}

async function checkTypes(job: Job, environment: PythonEnvironment): Promise<void> {
  const { typechecker } = readOptions(job.options);
  if (!typechecker) return;
  assertInstalled(environment, typechecker);
  const { python, env, virtualenv } = environment;
  const inside = virtualenv && relative(job.programDirectory, virtualenv).replace(/[^\w/-]/g, "\\$&");
  const skipped = typechecker === "mypy" && inside ? ["--exclude", `(^|/)${inside}/`] : [];
  await runTool(
    { ...tool(job, python, "-m", typechecker, ...skipped, "."), env, label: typechecker },
    { code: "COMPILE_FAILED", hint: "Correct the program, or remove the runtime option `typechecker`." },
  );
}

export async function pluginCommand(job: Job, { kind, args, pwd }: RunPluginRequest): Promise<Command> {
  const { programDirectory } = job;
  const isPolicyPack = kind === "analyzer";
  const environment = await openEnvironment(job, chooseToolchain(job, { isPlugin: !isPolicyPack }));
  assertSdk(environment);
  const common = await interpreterArguments(job, environment);
  const start = (cwd: string, ...words: string[]): Command => ({
    label: "Python",
    command: environment.python,
    args: [...common, ...words],
    cwd,
    env: environment.env,
  });
  if (isPolicyPack) return start(programDirectory, "-m", "pulumi.policy", ...args, programDirectory);
  if (existsSync(join(programDirectory, "__main__.py")))
    return start(pwd || programDirectory, programDirectory, ...args);
  const name = await buildablePackage(programDirectory);
  if (name) return start(pwd || programDirectory, "-m", "pulumi.run.plugin", name, ...args);
  throw new PurlinError("PROGRAM_NOT_FOUND", `the plugin in ${programDirectory} has no __main__.py`, {
    hint: "Add one, or a pyproject.toml with a project name and a build system.",
  });
}

/** Poetry and uv install a plugin that is a package along with its dependencies, and pip has to be told. */
export async function installPlugin(job: Job, toolchain: Toolchain): Promise<void> {
  await toolchain.install();
  if (toolchain.name !== "pip" || !(await buildablePackage(job.programDirectory))) return;
  const { python, env } = await locateInterpreter(job, toolchain, false);
  await installWith(job, { ...tool(job, python, "-m", "pip", "install", "--editable", "."), env });
}

async function buildablePackage(directory: string): Promise<string | undefined> {
  const text = await readFile(join(directory, "pyproject.toml"), "utf8").catch(() => "");
  const tables = text.replace(/^\uFEFF/, "").split(/^\s*(?=\[)/m);
  const project = tables.find((table) => table.startsWith("[project]")) ?? "";
  return tables.some((table) => table.startsWith("[build-system]"))
    ? /^\s*name\s*=\s*["']([\w.-]+)["']/m.exec(project)?.[1]
    : undefined;
}
