// Starts a program's process and its type check while the CLI is still loading the engine and the state, which takes
// about as long. None of the program's code runs until the engine asks for it, and what does not fit that request is
// dropped.
import type { Command, Job } from "@purlin/language-kit";
import type { Environment, OutputSink, OutputStream, SupervisedProcess } from "@purlin/plugin-kit";
import { describeLaunch, type Launch, startLauncher } from "./launch.js";
import { ProgramCompiler } from "./program-compiler.js";

export type ExpectedProgram = Pick<Job, "rootDirectory" | "programDirectory" | "entryPoint" | "options" | "env">;

export interface SpareLauncher {
  readonly running: SupervisedProcess;
  /** What the launcher has to add to its environment. */
  readonly missingVariables: Environment;
}

/** After a longer wait, as for a lock or a passphrase, the project's files may have changed. */
const VALID_FOR_MS = 5000;

/** What the engine adds. Neither Node nor the SDK reads these while it loads, so they can be set afterwards. */
const LATE_VARIABLE =
  /^(PURLIN_(?!LAUNCHER_)\w+|PULUMI_(CONFIG|CONFIG_SECRET_KEYS|API|ACCESS_TOKEN|IGNORE_AMBIENT_PLUGINS))$/;

/** By the program's folder. */
const waiting = new Map<string, EarlyStart>();

class EarlyStart {
  readonly compiler: ProgramCompiler = new ProgramCompiler();
  /** Resolves once the launcher has been started. */
  readonly started: Promise<unknown>;
  readonly #dropping = new AbortController();
  readonly #launcher: Promise<{ command: Command; running: SupervisedProcess } | undefined>;
  readonly #printed: [OutputStream, string][] = [];
  #output: OutputSink = (stream, text) => this.#printed.push([stream, text]);

  /** Whatever fails here fails again in the run, which reports it. */
  constructor(program: ExpectedProgram) {
    const output: OutputSink = Object.assign((stream: OutputStream, text: string) => this.#output(stream, text), {
      whenReady: () => this.#output.whenReady?.(),
    });
    const job = { ...program, output, signal: this.#dropping.signal, engineAddress: "" };
    this.started = this.#launcher = (async () => {
      const launch = await describeLaunch(job, "nodejs");
      const { command } = launch;
      const running = launch.mayStartEarly ? await startLauncher(command, output) : undefined;
      this.compiler.plan(job, launch).catch(() => undefined);
      return running && { command, running };
    })().catch(() => undefined);
  }

  /** Returns the launcher if it is still waiting, and is what `wanted` would start. */
  async adoptLauncher(
    { command: wanted, mayStartEarly }: Launch,
    output: OutputSink,
  ): Promise<SpareLauncher | undefined> {
    const { command, running } = (await this.#launcher) ?? {};
    if (!command || !running) return undefined;
    const differing = Object.keys({ ...command.env, ...wanted.env }).filter(
      (name) => command.env[name] !== wanted.env[name],
    );
    const fits =
      mayStartEarly &&
      command.command === wanted.command &&
      differing.every((name) => LATE_VARIABLE.test(name) && name in wanted.env && !wanted.env[name]?.includes("\0"));
    if (!fits || running.child.exitCode !== null || running.child.signalCode !== null)
      return void (await running.stop(0));
    this.#output = output;
    for (const [stream, text] of this.#printed) output(stream, text);
    return { running, missingVariables: Object.fromEntries(differing.map((name) => [name, wanted.env[name] ?? ""])) };
  }

  async drop(): Promise<void> {
    this.#dropping.abort();
    await (await this.#launcher)?.running.stop(0);
  }
}

/** Tells the host that this process is likely to run a program soon. Returns a function that ends what was not used. */
export async function startEarly(program: ExpectedProgram): Promise<() => Promise<void>> {
  const { programDirectory } = program;
  if (waiting.has(programDirectory)) return () => Promise.resolve();
  const start = new EarlyStart(program);
  waiting.set(programDirectory, start);
  async function dropIfUnused(): Promise<void> {
    clearTimeout(timer);
    if (waiting.get(programDirectory) !== start) return;
    waiting.delete(programDirectory);
    await start.drop();
  }
  const timer = setTimeout(() => void dropIfUnused(), VALID_FOR_MS);
  // The caller goes on to load modules, which would hold up these few steps for long.
  await start.started;
  return dropIfUnused;
}

export function takeEarlyStart({
  programDirectory,
  announceDebugger,
}: Job): Pick<EarlyStart, "compiler" | "adoptLauncher"> | undefined {
  const start = announceDebugger ? undefined : waiting.get(programDirectory);
  if (start) waiting.delete(programDirectory);
  return start;
}
