import { PurlinError } from "@purlin/model";
import {
  describeExit,
  type ExitStatus,
  type OutputSink,
  type ProcessSpec,
  startProcess,
  positiveNumber,
} from "@purlin/plugin-kit";

export interface RunningPlugin {
  readonly address: string;
  /** Never resolves for a plugin that runs in memory. */
  readonly exited: Promise<ExitStatus>;
  stop(graceMs?: number): Promise<void>;
}

export interface LaunchSpec extends ProcessSpec {
  /** Cancels the wait for the port. */
  readonly signal?: AbortSignal | undefined;
}

const DEFAULT_START_TIMEOUT_SECONDS = 30;
const STDERR_LINES_KEPT = 10;
/** A port, or the token and address that our own components print. */
const ANNOUNCEMENT = /^(?:(\d{1,5})|\w+@127\.0\.0\.1:\d{1,5})$/;

type StartOptions = Pick<LaunchSpec, "label" | "command" | "env" | "output" | "signal">;
type Start = (output: OutputSink) => Promise<Omit<RunningPlugin, "address">>;

export function launchPlugin(spec: LaunchSpec): Promise<RunningPlugin> {
  return awaitPort(spec, (output) => startProcess({ ...spec, output }));
}

export async function awaitPort(spec: StartOptions, start: Start): Promise<RunningPlugin> {
  const { plugin, announced } = await awaitAnnouncement(spec, start, ANNOUNCEMENT);
  const [address, port] = announced;
  // For a plugin that runs from source, losing the connection to its language host counts as an exit.
  const exited = plugin.exited.catch(() => ({ code: 1, signal: null }));
  return { address: port ? `127.0.0.1:${port}` : address, exited, stop: (ms) => plugin.stop(ms) };
}

/** Starts a plugin and waits for its first line of output, which says where it listens. */
export async function awaitAnnouncement(
  spec: StartOptions,
  start: Start,
  pattern: RegExp,
): Promise<{ plugin: Omit<RunningPlugin, "address">; announced: RegExpExecArray }> {
  const seconds = positiveNumber(spec.env, "PURLIN_PLUGIN_START_TIMEOUT", DEFAULT_START_TIMEOUT_SECONDS);
  const stderr: string[] = [];
  let announce: ((line: string) => void) | undefined;
  const firstLine = new Promise<string>((resolve) => (announce = resolve));
  const output: OutputSink = (stream, line) => {
    if (stream === "stdout" && announce) {
      announce(line.trim());
      announce = undefined;
      return;
    }
    if (announce && stderr.push(line) > STDERR_LINES_KEPT) stderr.shift();
    spec.output(stream, line);
  };
  const plugin = await start(
    Object.assign(output, { whenReady: () => (announce ? undefined : spec.output.whenReady?.()) }),
  );

  const deadline = startDeadline(seconds, spec.signal);
  try {
    const outcome = await Promise.race([firstLine, plugin.exited, deadline.expired]);
    if (outcome === undefined) throw noPort(spec, `printed no port within ${seconds} s`, stderr);
    if (typeof outcome !== "string") throw noPort(spec, `${describeExit(outcome)} before it printed a port`, stderr);
    const announced = pattern.exec(outcome);
    if (announced) return { plugin, announced };
    throw noPort(spec, `printed ${JSON.stringify(outcome.slice(0, 200))} where its port should be`, stderr);
  } catch (error) {
    await plugin.stop(0);
    throw error;
  } finally {
    deadline.cancel();
  }
}

function startDeadline(
  seconds: number,
  signal: AbortSignal | undefined,
): { expired: Promise<undefined>; cancel(): void } {
  let expire = (): void => undefined;
  const expired = new Promise<undefined>((resolve) => (expire = () => resolve(undefined)));
  const timer = setTimeout(expire, signal?.aborted ? 0 : seconds * 1000);
  signal?.addEventListener("abort", expire);
  const cancel = (): void => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", expire);
  };
  return { expired, cancel };
}

function noPort({ label, command }: StartOptions, problem: string, stderr: readonly string[]): PurlinError {
  const printed = stderr.length > 0 ? `\n${stderr.join("").trimEnd()}` : "";
  return new PurlinError("PLUGIN_NO_PORT", `${label} (${command}) ${problem}${printed}`, {
    hint: "A plugin's first line on stdout must be its port. Reinstall it, or give a slow one more seconds with PURLIN_PLUGIN_START_TIMEOUT.",
  });
}
