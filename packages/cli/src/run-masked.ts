// Runs a user's command in the foreground, with secrets masked in what it prints.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { errnoOf, MASKED_SECRET, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import type { Basics } from "./command.js";

/** A shorter text would match by chance, and so give itself away. */
const SHORTEST_MASKED = 3;
/** A line is held back until it ends, unless it grows past this. */
const LONGEST_LINE = 1024 ** 2;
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

/** It works on bytes, so output that is not text passes unchanged. Each line of a secret is masked by itself. */
function copyMasked(source: Readable, secrets: readonly string[], write: (bytes: Buffer) => void): void {
  const lines = secrets.flatMap((secret) => [...secret.split("\n"), JSON.stringify(secret).slice(1, -1)]);
  const patterns = [...new Set(lines.map((line) => Buffer.from(line.trim()).toString("latin1")))]
    .filter(({ length }) => length >= SHORTEST_MASKED)
    .sort((a, b) => b.length - a.length);
  const mask = (text: string): string => patterns.reduce((rest, each) => rest.replaceAll(each, MASKED_SECRET), text);
  let held = "";
  function release(length: number): void {
    if (length > 0) write(Buffer.from(mask(held.slice(0, length)), "latin1"));
    held = held.slice(Math.max(length, 0));
  }
  source.setEncoding("latin1").on("data", (chunk: string) => {
    held += chunk;
    release(held.lastIndexOf("\n") + 1);
    if (held.length < LONGEST_LINE) return;
    // What stays is long enough to be the start of any secret.
    held = mask(held);
    release(held.length - (patterns[0]?.length ?? 0));
  });
  source.on("end", () => release(held.length));
}
