import type { Duplex } from "node:stream";
import { PurlinError } from "@purlin/model";
import {
  describeExit,
  type Environment,
  exitOf,
  type ExitStatus,
  fitsInEnvironment,
  isEnabled,
  startProcess,
  type SupervisedProcess,
} from "@purlin/plugin-kit";
import type { RunRequest, RunResponse } from "@purlin/protocol/pulumi/language";
import type { Command, Job } from "./language.js";

/** The verdict of a program that got to its end. Any other completes the sentence "the program ended …". */
export const COMPLETE = "complete";
/** The SDKs' way to say that they have reported the error themselves. */
const ALREADY_REPORTED = 32;

/** Config that is too large for the environment is left out of it, and has to reach the program in another way. */
export function configEnvironment({ config, configSecretKeys }: RunRequest): { fits: boolean; env: Environment } {
  const env = { PULUMI_CONFIG: JSON.stringify(config), PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(configSecretKeys) };
  const fits = Object.entries(env).every(([name, value]) => fitsInEnvironment(name, value));
  return { fits, env: fits ? env : { PULUMI_CONFIG: "{}", PULUMI_CONFIG_SECRET_KEYS: "[]" } };
}

/** Whether the engine has said that it would discard the program's debug messages. */
export function dropsDebugMessages({ env }: Job): boolean {
  return isEnabled(env, "PURLIN_DROP_DEBUG_MESSAGES");
}

/**
 * Runs a program under our own launcher, which reads `plan` from descriptor 3 and answers there with its verdict.
 * Success needs that verdict as well as the exit code, since what a program has not declared gets deleted.
 * If `plan` is a function, it runs while the launcher starts, and its failure stops the launcher.
 * In place of a command, it takes a launcher that is running already.
 */
export async function runWithVerdict(
  job: Job,
  launcher: Command | SupervisedProcess,
  plan: object | (() => Promise<object>),
  hint: string,
): Promise<Partial<RunResponse>> {
  if (job.signal.aborted) {
    if ("child" in launcher) await launcher.stop(0);
    return { bail: true };
  }
  const running =
    "child" in launcher ? launcher : await startProcess({ ...launcher, output: job.output, extraPipes: 1 });
  let verdict = "";
  const channel = running.child.stdio[3] as Duplex;
  channel.on("data", (chunk: Buffer) => (verdict += chunk.toString())).on("error", () => undefined);
  try {
    channel.end(JSON.stringify(typeof plan === "function" ? await plan() : plan));
  } catch (error) {
    await running.stop(0);
    throw error;
  }
  const exit = await exitOf(running, job.signal);
  if (verdict === COMPLETE || (verdict === "" && exit.code !== 0)) return conclude(exit);
  throw new PurlinError(
    "PROGRAM_INCOMPLETE",
    `the program ended ${verdict || "before its last line"}, so nothing is deleted`,
    { hint },
  );
}

/** Turns a program's exit status into the answer to `Run`. */
export function conclude(exit: ExitStatus): Partial<RunResponse> {
  if (exit.code === 0) return {};
  return exit.code === ALREADY_REPORTED ? { bail: true } : { error: `the program ${describeExit(exit)}` };
}
