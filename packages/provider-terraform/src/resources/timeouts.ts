// The option `customTimeouts`. It goes into a resource's `timeouts` block. Without such a block, the call is cancelled.
import { isJsonObject, type Json } from "@purlin/model";
import type { ObjectType } from "../schema/types.js";
import { childOf, isRecord, recordOf, typeAt, type Value } from "../values/value.js";

export type Operation = "create" | "read" | "update" | "delete";

const BLOCK = "timeouts";
/** terraform-plugin-sdk reads the time-outs of a delete and a read from this key of the private state. */
const PRIVATE_KEY = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0";
/** The longest delay that Node's timers support. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export class Timeout {
  readonly #operation: Operation;
  readonly #seconds: number;
  /** The type of the `timeouts` block, if the provider is to enforce the time-out. */
  readonly #block: ObjectType | undefined;

  /** With 0 seconds there is no time-out, and no value is changed. */
  constructor(type: ObjectType, operation: Operation, seconds: number) {
    const block = typeAt(type, BLOCK);
    const hasSetting = block?.kind === "object" && typeAt(block, operation)?.kind === "string";
    this.#operation = operation;
    this.#seconds = seconds;
    this.#block = seconds > 0 && hasSetting ? block : undefined;
  }

  /** Writes the time-out into a configuration or a state. */
  into(value: Value): Value {
    if (!this.#block || !isRecord(value)) return value;
    const times = recordOf(this.#block.fields, ({ name }) =>
      name === this.#operation ? `${this.#seconds}s` : childOf(childOf(value, BLOCK), name),
    );
    return { ...value, [BLOCK]: times };
  }

  /** Restores the original `timeouts` block in a new state, so that the next plan sees no change. */
  outOf(state: Value, original: Value): Value {
    return this.#block && isRecord(state) ? { ...state, [BLOCK]: childOf(original, BLOCK) } : state;
  }

  intoPrivate(bytes: Uint8Array): Uint8Array {
    const text = this.#block ? Buffer.from(bytes).toString() : "";
    if (!text.includes(PRIVATE_KEY)) return bytes;
    const data = JSON.parse(text) as Json;
    const times = isJsonObject(data) ? data[PRIVATE_KEY] : undefined;
    if (!isJsonObject(data) || !isJsonObject(times)) return bytes;
    const nanoseconds = Math.round(this.#seconds * 1e9);
    return Buffer.from(JSON.stringify({ ...data, [PRIVATE_KEY]: { ...times, [this.#operation]: nanoseconds } }));
  }

  async limit<T>(send: (options: { signal?: AbortSignal }) => Promise<T>): Promise<T> {
    if (this.#block || this.#seconds <= 0) return send({});
    const signal = AbortSignal.timeout(Math.min(Math.ceil(this.#seconds * 1000), MAX_TIMER_MS));
    return send({ signal }).catch((error: unknown) => {
      throw signal.aborted
        ? new Error(`the ${this.#operation} took longer than its time-out of ${this.#seconds} s`)
        : error;
    });
  }
}
