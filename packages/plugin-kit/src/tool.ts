// Commands that run to their end, such as a compiler or a package manager.
import { type ErrorCode, PurlinError } from "@purlin/model";
import type { OutputSink } from "./output.js";
import { describeExit, type ExitStatus, type ProcessSpec, startProcess, type SupervisedProcess } from "./process.js";

export interface ToolSpec extends Omit<ProcessSpec, "output"> {
  readonly signal?: AbortSignal | undefined;
  /** With this, the output is passed on and only its end is kept. */
  readonly output?: OutputSink | undefined;
}

export interface ToolResult extends ExitStatus {
  readonly stdout: string;
  readonly stderr: string;
}

const STOP_GRACE_MS = 1000;
const KEPT_CHARACTERS = 4000;

/** Waits for a process, and stops it when `signal` says so. */
export async function exitOf(running: SupervisedProcess, signal: AbortSignal | undefined): Promise<ExitStatus> {
  const stop = (): void => void running.stop(STOP_GRACE_MS);
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  return running.exited.finally(() => signal?.removeEventListener("abort", stop));
}

/** Runs a command and returns its exit status and output, whatever the status is. */
export async function tryTool(spec: ToolSpec): Promise<ToolResult> {
  const printed = { stdout: "", stderr: "" };
  const output: OutputSink = (stream, text) => {
    spec.output?.(stream, text);
    printed[stream] = spec.output ? (printed[stream] + text).slice(-KEPT_CHARACTERS) : printed[stream] + text;
  };
  const exit = await exitOf(await startProcess({ ...spec, output }), spec.signal);
  if (spec.signal?.aborted) throw new PurlinError("CANCELLED", `${spec.label} was cancelled`);
  return { ...exit, ...printed };
}

/** Runs a command and returns its standard output. Any exit code but 0 is an error. */
export async function runTool(spec: ToolSpec, failure: { code?: ErrorCode; hint?: string } = {}): Promise<string> {
  const result = await tryTool(spec);
  if (result.code === 0) return result.stdout;
  const said = spec.output ? "" : `\n${result.stdout}${result.stderr}`.trimEnd();
  throw new PurlinError(failure.code ?? "TOOL_FAILED", `${spec.label} ${describeExit(result)}${said}`, {
    hint: failure.hint,
  });
}
