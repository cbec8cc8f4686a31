// The option `customTimeouts`. A resource with a `timeouts` block keeps the time itself, and any other call is cut off.
import { isJsonObject, type Json } from "@purlin/model";
import type { ObjectType } from "../schema/types.js";
import { childOf, isRecord, recordOf, typeAt, type Value } from "../values/value.js";

export type Operation = "create" | "read" | "update" | "delete";

const BLOCK = "timeouts";
/** The older of Terraform's two SDKs reads the times of a delete and a read from this key of the private state. */
const PRIVATE_KEY = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0";
/** Node's timers reach no further. */
const LONGEST_WAIT_MS = 2 ** 31 - 1;

export class Timeout {
  readonly #operation: Operation;
  readonly #seconds: number;
  /** Undefined unless the provider is to keep the time. */
  readonly #block: ObjectType | undefined;

  /** 0 seconds leave everything as it is. */
  constructor(type: ObjectType, operation: Operation, seconds: number) {
    const block = typeAt(type, BLOCK);
    const hasSetting = block?.kind === "object" && typeAt(block, operation)?.kind === "string";
    this.#operation = operation;
    this.#seconds = seconds;
    this.#block = seconds > 0 && hasSetting ? block : undefined;
  }

  /** Puts the time into a configuration or a state. */
  into(value: Value): Value {
    if (!this.#block || !isRecord(value)) return value;
    const times = recordOf(this.#block.fields, ({ name }) =>
      name === this.#operation ? `${this.#seconds}s` : childOf(childOf(value, BLOCK), name),
    );
    return { ...value, [BLOCK]: times };
  }

  /** Takes it out of the new state again, where the next plan would see it as a change. */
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
    const signal = AbortSignal.timeout(Math.min(Math.ceil(this.#seconds * 1000), LONGEST_WAIT_MS));
    return send({ signal }).catch((error: unknown) => {
      throw signal.aborted
        ? new Error(`the ${this.#operation} took longer than its time-out of ${this.#seconds} s`)
        : error;
    });
  }
}
