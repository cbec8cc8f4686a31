// The state of one run: its calls to the engine, its unfinished work, and its failures.
import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Job } from "@purlin/language-kit";
import { type Client, ignoreUnimplemented } from "@purlin/protocol";
import type { EngineDefinition } from "@purlin/protocol/pulumi/engine";
import type { RunRequest } from "@purlin/protocol/pulumi/language";
import type { ResourceMonitorDefinition, ResourceMonitorFeature } from "@purlin/protocol/pulumi/resource";
import type { Hooks } from "./hooks.js";
import { Output, type Settled } from "./values.js";

export class Session {
  readonly #calls = new Set<Promise<unknown>>();
  readonly #failures = new Set<unknown>();
  readonly #failedOutputs = new Map<Output, unknown>();
  #unfinished = 0;
  #features: Promise<readonly ResourceMonitorFeature[]> | undefined;

  constructor(
    readonly job: Job,
    readonly request: RunRequest,
    readonly monitor: Client<typeof ResourceMonitorDefinition>,
    readonly engine: Client<typeof EngineDefinition>,
    readonly hooks: Hooks,
  ) {
    // Every call in flight adds a listener to the signal, so Node's warning about leaks would be wrong.
    setMaxListeners(0, job.signal);
  }

  /**
   * Tracks a call to the engine. All waiting goes through here, so with no call in flight the program is done or stuck.
   */
  call<T>(start: (options: { signal: AbortSignal }) => Promise<T>): Promise<T> {
    const call = start({ signal: this.job.signal }).finally(() => this.#calls.delete(call));
    this.#calls.add(call);
    return call;
  }

  async engineOffers(feature: ResourceMonitorFeature): Promise<boolean> {
    this.#features ??= this.call((call) => this.monitor.getDeploymentInfo({}, call))
      .catch(ignoreUnimplemented)
      .then((info) => info?.supportedFeatures ?? []);
    return (await this.#features).includes(feature);
  }

  /** Adds work without which the program is incomplete. If it fails or never ends, the run fails. */
  mustSucceed(work: Promise<unknown>): void {
    this.#unfinished++;
    void work.catch((error: unknown) => this.#failures.add(error)).finally(() => this.#unfinished--);
  }

  /** Creates an output whose failure fails the run, unless something awaits it and so takes over the error. */
  output(settled: Promise<Settled>): Output {
    const output = new Output(settled);
    settled.catch((error: unknown) => this.#failedOutputs.set(output, error));
    return output;
  }

  async waitUntilIdle(): Promise<{ failures: unknown[]; isStuck: boolean }> {
    do {
      await Promise.allSettled(this.#calls);
      await nextTurn();
    } while (this.#calls.size > 0);
    for (const [output, error] of this.#failedOutputs) if (!output.isAwaited) this.#failures.add(error);
    return { failures: [...this.#failures], isStuck: this.#unfinished > 0 };
  }
}
