import { parseUrn, type ResourceState, type Urn } from "@purlin/model";
import type { Telemetry } from "@purlin/plugin-kit";

export type SpanRecorder = Telemetry["span"];

/** The spans that the engine adds to a trace. Without a recorder, each method only runs its work. */
export class Spans {
  readonly #record: SpanRecorder | undefined;

  constructor(record?: SpanRecorder) {
    this.#record = record;
  }

  /** All that is done for one resource, with its waits. */
  resource<T>({ urn, type }: Pick<ResourceState, "urn" | "type">, work: () => Promise<T>): Promise<T> {
    if (!this.#record) return work();
    const attributes = { "resource.urn": urn, "resource.type": type, "resource.name": parseUrn(urn).name };
    return this.#record("resource", urn, work, attributes);
  }

  /** One step, from when it has its slot. */
  step<T>(urn: Urn, op: string, work: () => Promise<T>): Promise<T> {
    return this.#record ? this.#record("step", urn, work, { "step.op": op }) : work();
  }

  /** Time in which the caller only waits: for one of the `--parallel` slots, or for its entries to be durable. */
  wait<T>(what: "slot" | "journal", waiting: Promise<T>): Promise<T> {
    return this.#record ? this.#record(`wait for ${what}`, undefined, () => waiting, { wait: what }) : waiting;
  }
}
