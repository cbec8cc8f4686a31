import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import { type Environment, fitsInEnvironment } from "./environment.js";
import { forEachLine, type OutputSink } from "./output.js";
import { takePipe } from "./pipes.js";

export interface ProcessSpec {
  /** For messages, such as `the provider "aws"`. */
  readonly label: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
  readonly output: OutputSink;
  /** Pipes to open from descriptor 3 on, found in `child.stdio`. */
  readonly extraPipes?: number;
}

export interface ExitStatus {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface SupervisedProcess {
  readonly child: ChildProcess;
  /** Resolves once the process has ended and its output is passed on. */
  readonly exited: Promise<ExitStatus>;
  /** Interrupts the process group, and kills it after `graceMs`. */
  stop(graceMs?: number): Promise<void>;
}

interface Started {
  readonly child: ChildProcess;
  readonly outputs: readonly Readable[];
}

const STOP_GRACE_MS = 5000;
/** A grandchild can hold the pipes open for ever, so they get this long after the exit. */
const OUTPUT_GRACE_MS = 500;
/** Reads a process group's ID, and kills the group if its input closes before a second line arrives. */
const WATCHDOG_SCRIPT = 'read group || exit 0; read released || kill -s KILL -- "-$group"';

/** Starts a process in a group of its own, which dies with this process even if this one gets SIGKILL. */
export async function startProcess(spec: ProcessSpec): Promise<SupervisedProcess> {
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG_SCRIPT], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: {},
  });
  watchdog.on("error", () => undefined);
  watchdog.stdin.on("error", () => undefined);

  let started: Started;
  try {
    started = spawnWithPipes(spec);
    if (started.child.pid === undefined) await once(started.child, "spawn");
  } catch (error) {
    watchdog.stdin.end();
    throw startFailure(spec, error);
  }
  const { child } = started;
  watchdog.stdin.write(`${child.pid}\n`);
  child.once("exit", () => watchdog.stdin.end("released\n"));

  const exited = waitForExit(started);
  return { child, exited, stop: (graceMs = STOP_GRACE_MS) => stopGroup(child, exited, graceMs) };
}

function spawnWithPipes({ command, args, cwd, env, output, extraPipes = 0 }: ProcessSpec): Started {
  const pipes = [takePipe(), takePipe()];
  // Each of these ends, and closes itself, once no process has the other end. That includes a failure to start.
  const readers = pipes.map((pipe) => pipe && new Socket({ fd: pipe.read, readable: true, writable: false }));
  try {
    const ends = pipes.map((pipe) => pipe?.write ?? "pipe");
    const extra = Array<"pipe">(extraPipes).fill("pipe");
    const child = spawn(command, args, { cwd, env, detached: true, stdio: ["ignore", ...ends, ...extra] });
    const whenReady = (): Promise<void> | undefined =>
      child.exitCode === null && child.signalCode === null ? output.whenReady?.() : undefined;
    const outputs = (["stdout", "stderr"] as const).flatMap((stream, index) => {
      const reader = readers[index] ?? child[stream];
      if (reader) forEachLine(reader, (line) => output(stream, line), whenReady);
      return reader ?? [];
    });
    // The pipes are closed soon after the exit, so what is left in them cannot wait for the sink.
    child.once("exit", () => outputs.forEach((reader) => reader.resume()));
    return { child, outputs };
  } finally {
    for (const pipe of pipes) if (pipe) closeSync(pipe.write);
  }
}

export function describeExit({ code, signal }: ExitStatus): string {
  return signal ? `was killed by ${signal}` : `exited with code ${code}`;
}

async function waitForExit({ child, outputs }: Started): Promise<ExitStatus> {
  const closed = [child, ...outputs].map((source) => new Promise((resolve) => source.once("close", resolve)));
  const status = await new Promise<ExitStatus>((resolve) =>
    child.once("exit", (code, signal) => resolve({ code, signal })),
  );
  const closePipes = (): void => [...child.stdio, ...outputs].forEach((pipe) => pipe?.destroy());
  // One more turn of the event loop first, in case the timer is late and output is still unread.
  const timer = setTimeout(() => setImmediate(closePipes), OUTPUT_GRACE_MS);
  await Promise.all(closed);
  clearTimeout(timer);
  return status;
}

async function stopGroup(child: ChildProcess, exited: Promise<ExitStatus>, graceMs: number): Promise<void> {
  signalGroup(child, "SIGINT");
  const timer = setTimeout(() => signalGroup(child, "SIGKILL"), graceMs);
  await exited;
  clearTimeout(timer);
}

function signalGroup({ pid, exitCode, signalCode }: ChildProcess, signal: NodeJS.Signals): void {
  // After the exit, the ID may have been given to another process.
  if (pid === undefined || exitCode !== null || signalCode !== null) return;
  try {
    process.kill(-pid, signal);
  } catch {
    // The group has just ended by itself.
  }
}

function startFailure({ label, command, env }: ProcessSpec, error: unknown): PurlinError {
  const oversized = Object.entries(env).find(([name, value]) => !fitsInEnvironment(name, value));
  const causes: Readonly<Record<string, string>> = {
    ENOENT: `${command}, or the interpreter that it names, does not exist`,
    EACCES: `${command} is not executable`,
    E2BIG: oversized ? `the environment variable ${oversized[0]} is over 128 KiB` : "its environment is too large",
  };
  // Node quotes a value that holds a NUL byte, and that value may be a secret.
  const fallback =
    errnoOf(error) === "ERR_INVALID_ARG_VALUE" ? "an argument or variable holds a NUL byte" : messageOf(error);
  return new PurlinError(
    "PROCESS_START_FAILED",
    `could not start ${label}: ${causes[errnoOf(error) ?? ""] ?? fallback}`,
    {
      hint: "Check that it is installed, and that it runs by hand in the project's folder.",
    },
  );
}
