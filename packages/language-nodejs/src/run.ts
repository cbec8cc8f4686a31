import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Duplex } from "node:stream";
import { fileURLToPath } from "node:url";
import { PurlinError } from "@purlin/model";
import {
  type ComponentContext,
  describeExit,
  type Environment,
  type ExitStatus,
  fitsInEnvironment,
  startProcess,
} from "@purlin/plugin-kit";
import type { ProgramInfo, RunRequest, RunResponse } from "@purlin/protocol/pulumi/language";
import { COMPLETE, type LaunchPlan } from "./in-program/plan.js";
import { readOptions } from "./options.js";
import { findSdk } from "./sdk.js";
import { prepareTypeScript } from "./typescript/prepare.js";

export interface RunContext extends ComponentContext {
  readonly engineAddress: string;
  readonly signal: AbortSignal;
}

/** The SDK's way to say that it has reported the error itself. */
const ALREADY_REPORTED = 32;
const STOP_GRACE_MS = 1000;

export async function runProgram(request: RunRequest, context: RunContext): Promise<Partial<RunResponse>> {
  const { pwd, program } = request;
  const info = request.info ?? { rootDirectory: pwd, programDirectory: pwd, entryPoint: program, options: {} };
  const options = readOptions(info.options);
  const sdk = await findSdk(info.programDirectory);
  const node = findNode(context.env);
  const typescript = options.typescript ? await prepareTypeScript({ info, options, sdk, node }, context) : undefined;
  if (context.signal.aborted) return { bail: true };

  const config = {
    PULUMI_CONFIG: JSON.stringify(request.config),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.configSecretKeys),
  };
  const fits = Object.entries(config).every(([name, value]) => fitsInEnvironment(name, value));
  const plan: LaunchPlan = {
    sdk,
    typescript,
    ...(!fits && { config: { values: request.config, secretKeys: request.configSecretKeys } }),
  };
  const { PULUMI_NODEJS_TYPESCRIPT, ...env } = context.env;
  const running = await startProcess({
    label: "Node.js",
    command: node,
    args: [
      ...options.nodeArgs,
      fileURLToPath(import.meta.resolve("@purlin/language-nodejs/launcher")),
      ...sdkArguments(request, info, context),
    ],
    cwd: info.programDirectory,
    env: { ...env, ...(fits ? config : { PULUMI_CONFIG: "{}", PULUMI_CONFIG_SECRET_KEYS: "[]" }) },
    output: context.output,
    extraPipes: 1,
  });

  let verdict = "";
  const channel = running.child.stdio[3] as Duplex;
  channel.on("data", (chunk: Buffer) => (verdict += chunk.toString())).on("error", () => undefined);
  channel.end(JSON.stringify(plan));
  const stop = (): void => void running.stop(STOP_GRACE_MS);
  if (context.signal.aborted) stop();
  context.signal.addEventListener("abort", stop);
  const exit = await running.exited;
  context.signal.removeEventListener("abort", stop);
  return conclude(exit, verdict);
}

/** Success needs the program's own word as well as its exit code: Node exits with 0 whenever it runs out of work. */
function conclude(exit: ExitStatus, verdict: string): Partial<RunResponse> {
  if (exit.code === 0 && verdict === COMPLETE) return {};
  if (exit.code === 0 || (verdict !== "" && verdict !== COMPLETE)) {
    throw new PurlinError(
      "PROGRAM_INCOMPLETE",
      `the program ended while ${verdict || "it was still starting"}, so nothing is deleted`,
      {
        hint: "Look for a promise that never settles, or a call of process.exit. PULUMI_DEBUG_PROMISE_LEAKS=true shows the SDK's open promises.",
      },
    );
  }
  return exit.code === ALREADY_REPORTED ? { bail: true } : { error: `the program ${describeExit(exit)}` };
}

function sdkArguments(request: RunRequest, info: ProgramInfo, { engineAddress }: RunContext): string[] {
  const flags = {
    monitor: request.monitorAddress,
    engine: engineAddress,
    organization: request.organization,
    project: request.project,
    stack: request.stack,
    "root-directory": info.rootDirectory,
    pwd: info.programDirectory,
    parallel: String(request.parallel),
  };
  const entry = info.entryPoint.startsWith("-") ? `./${info.entryPoint}` : info.entryPoint || ".";
  return [
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    ...(request.dryRun ? ["--dry-run"] : []),
    entry,
  ];
}

/** The user's Node, which a version manager may have chosen for the project, and else ours. */
function findNode(env: Environment): string {
  const candidates = (env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, "node"));
  return candidates.find((path) => existsSync(path)) ?? process.execPath;
}
