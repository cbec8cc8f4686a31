// The processes of one job. None of them outlives the job, or the runner.
import type { Duplex } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setImmediate as nextTurn } from "node:timers/promises";
import { PurlinError } from "@purlin/model";
import { type Environment, type Masker, startProcess, type SupervisedProcess } from "@purlin/plugin-kit";

export interface Command {
  /** For messages. */
  readonly label: string;
  readonly words: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
  /** How long it has to end by itself when the run is cancelled. */
  readonly graceMs?: number;
  /** Takes its output instead of the log. Secrets are masked in it. */
  readonly capture?: (text: string) => void;
}

export interface Stops {
  readonly cancelled: AbortSignal;
  /** Leaves a process only a short time, whatever its `graceMs` is. */
  readonly lost: AbortSignal;
}

export const SHORT_GRACE_MS = 10_000;
const KILLED = 137;

/**
 * Leads the process group of a command. It writes the command's exit code to descriptor 3, and stays until the other end
 * of that closes. So what the command leaves in the background lives for as long as the job, and no longer.
 * The output goes to descriptor 4, which unlike the standard ones is not cut into lines.
 */
const LEADER_SCRIPT = 'trap : INT PIPE; "$@" >&4 2>&4 3>&- 4>&-; echo $? >&3; read _ <&3; kill -s KILL 0';

export class Processes {
  readonly #stops: Stops;
  readonly #masker: Masker;
  readonly #log: (text: string) => void;
  readonly #closers: (() => Promise<void>)[] = [];

  constructor(stops: Stops, masker: Masker, log: (text: string) => void) {
    this.#stops = stops;
    this.#masker = masker;
    this.#log = log;
  }

  /** Any exit code but 0 is an error. */
  async run(command: Command): Promise<void> {
    const code = await this.exitCodeOf(command);
    if (code !== 0) throw new PurlinError("TOOL_FAILED", `${command.label} exited with code ${code}`);
  }

  async exitCodeOf({ label, words, cwd, env, graceMs = SHORT_GRACE_MS, capture }: Command): Promise<number> {
    this.#assertNotStopped();
    const args = ["-c", LEADER_SCRIPT, "sh", ...words];
    const leader = await startProcess({ label, command: "/bin/sh", args, cwd, env, output: () => {}, extraPipes: 2 });
    const [control, output] = leader.child.stdio.slice(3) as [Duplex, Duplex];
    const endLine = this.#copyOutput(output, capture ?? this.#log);
    this.#closers.push(async () => {
      control.destroy();
      await leader.exited;
      endLine();
    });
    const code = await this.#stoppable(
      leader,
      graceMs,
      new Promise<number>((resolve) => {
        control.on("error", () => undefined).once("data", (text: Buffer) => resolve(Number(text.toString())));
        void leader.exited.then(() => resolve(KILLED));
      }),
    );
    // Its last output is in the pipe by now, and is read in the next turn of the event loop.
    await nextTurn().then(nextTurn);
    endLine();
    if (code !== 0) this.#assertNotStopped();
    return code;
  }

  /** Kills whatever is left. */
  async close(): Promise<void> {
    await Promise.all(this.#closers.splice(0).map((close) => close()));
  }

  /** Returns a function that passes on a last line with no newline. */
  #copyOutput(output: Duplex, write: (text: string) => void): () => void {
    const decoder = new StringDecoder("utf8");
    const masked = this.#masker.stream((text) => write(text.endsWith("\n") ? text : `${text}\n`));
    output.on("error", () => undefined).on("data", (bytes: Buffer) => masked.write(decoder.write(bytes)));
    return () => masked.end();
  }

  async #stoppable<T>(leader: SupervisedProcess, graceMs: number, ended: Promise<T>): Promise<T> {
    const stops = [
      [this.#stops.cancelled, (): void => void leader.stop(graceMs)],
      [this.#stops.lost, (): void => void leader.stop(SHORT_GRACE_MS)],
    ] as const;
    for (const [signal, stop] of stops) {
      if (signal.aborted) stop();
      else signal.addEventListener("abort", stop);
    }
    return ended.finally(() => stops.forEach(([signal, stop]) => signal.removeEventListener("abort", stop)));
  }

  #assertNotStopped(): void {
    if (this.#stops.cancelled.aborted || this.#stops.lost.aborted) throw new PurlinError("CANCELLED", "cancelled");
  }
}
