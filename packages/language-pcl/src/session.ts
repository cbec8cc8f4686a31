// One run: its calls to the engine, the work that is under way, and what has gone wrong.
import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Job } from "@purlin/language-kit";
import type { Client } from "@purlin/protocol";
import type { EngineDefinition } from "@purlin/protocol/pulumi/engine";
import type { RunRequest } from "@purlin/protocol/pulumi/language";
import type { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import type { Hooks } from "./hooks.js";
import { Output, type Settled } from "./values.js";

export class Session {
  readonly #calls = new Set<Promise<unknown>>();
  readonly #failures = new Set<unknown>();
  readonly #failedOutputs = new Map<Output, unknown>();
  #unfinished = 0;

  constructor(
    readonly job: Job,
    readonly request: RunRequest,
    readonly monitor: Client<typeof ResourceMonitorDefinition>,
    readonly engine: Client<typeof EngineDefinition>,
    readonly hooks: Hooks,
  ) {
    // Each call that is under way listens to it.
    setMaxListeners(0, job.signal);
  }

  /** Everything that takes time goes through here, so with no call under way the program has ended or is stuck. */
  call<T>(start: (options: { signal: AbortSignal }) => Promise<T>): Promise<T> {
    const call = start({ signal: this.job.signal }).finally(() => this.#calls.delete(call));
    this.#calls.add(call);
    return call;
  }

  /** The program is complete only if this succeeds. */
  require(work: Promise<unknown>): void {
    this.#unfinished++;
    void work.catch((error: unknown) => this.#failures.add(error)).finally(() => this.#unfinished--);
  }

  /** Its failure is the program's if nothing else waits for it. */
  output(settled: Promise<Settled>): Output {
    const output = new Output(settled);
    settled.catch((error: unknown) => this.#failedOutputs.set(output, error));
    return output;
  }

  async quiet(): Promise<{ failures: unknown[]; isStuck: boolean }> {
    do {
      await Promise.allSettled(this.#calls);
      await nextTurn();
    } while (this.#calls.size > 0);
    for (const [output, error] of this.#failedOutputs) if (!output.isAwaited) this.#failures.add(error);
    return { failures: [...this.#failures], isStuck: this.#unfinished > 0 };
  }
}
