// Runs a user's command in the foreground, with secrets masked in what it prints.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { errnoOf, PurlinError } from "@purlin/model";
import { type Environment, Masker } from "@purlin/plugin-kit";
import type { Basics } from "./command.js";

const PASSED_ON: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Without `secrets`, the command gets the terminal itself. Returns its exit code. */
export async function runMasked(
  { cwd, env, terminal }: Basics,
  [command = "", ...args]: readonly string[],
  variables: Environment,
  secrets: readonly string[] | undefined,
): Promise<number> {
  const output = secrets ? "pipe" : "inherit";
  let passOn = (_: NodeJS.Signals): void => undefined;
  const onSignal = (signal: NodeJS.Signals): void => passOn(signal);
  for (const signal of PASSED_ON) process.on(signal, onSignal);
  try {
    const child = spawn(command, args, { cwd, env: { ...env, ...variables }, stdio: ["inherit", output, output] });
    // A terminal sends its interrupt to the command too.
    passOn = (signal) => void ((signal !== "SIGINT" || !terminal.stdin.isTTY) && child.kill(signal));
    for (const stream of ["stdout", "stderr"] as const)
      if (child[stream] && secrets) copyMasked(child[stream], secrets, (bytes) => terminal[stream].write(bytes));
    const [code, signal] = (await once(child, "close")) as [number | null, NodeJS.Signals | null];
    return code ?? 128 + constants.signals[signal ?? "SIGKILL"];
  } catch (error) {
    // Node's own message may quote an argument.
    const reason = errnoOf(error) === "ENOENT" ? "it is not on PATH" : errnoOf(error);
    throw new PurlinError("PROCESS_START_FAILED", `could not start ${command}: ${reason}`);
  } finally {
    for (const signal of PASSED_ON) process.off(signal, onSignal);
  }
}

/** It works on bytes, so output that is not text passes unchanged. */
function copyMasked(source: Readable, secrets: readonly string[], write: (bytes: Buffer) => void): void {
  const masked = new Masker(secrets, "latin1").stream((text) => write(Buffer.from(text, "latin1")));
  source.setEncoding("latin1").on("data", (chunk: string) => masked.write(chunk));
  source.on("end", () => masked.end());
}
