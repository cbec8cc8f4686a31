import { randomUUID } from "node:crypto";
import { PurlinError, type StateKey } from "@purlin/model";
import type { Encryption } from "../encryption/objects.js";
import type { StackLocation } from "../location.js";
import { deleteAll, putIfAbsent } from "../stores/bulk.js";
import { encodeBatch } from "./encrypted.js";
import { baseKey, batchKey } from "./files.js";
import type { JournalRecord } from "./records.js";

export function leaseLost({ keys }: StackLocation): PurlinError {
  return new PurlinError(
    "LEASE_LOST",
    `this update no longer holds the stack '${keys.name.stack}': it was cancelled, or another took over`,
    {
      hint: "Run it again. The next run reports whatever was in flight.",
    },
  );
}

/** Appends batches, each only if its number is free. Whoever claims a number first has the journal. */
export class JournalWriter {
  readonly #location: StackLocation;
  readonly #id = randomUUID();
  readonly #key: StateKey | undefined;
  #next: number;
  #failure: Error | undefined;
  /** The size of all that this writer has appended. */
  bytes = 0;

  constructor(
    location: StackLocation,
    readonly epoch: number,
    next: number,
    key?: StateKey,
  ) {
    this.#key = key;
    this.#location = location;
    this.#next = next;
  }

  /** After one failure every call fails, because the failed batch may or may not have been stored. */
  async append(record: JournalRecord): Promise<void> {
    if (this.#failure) throw this.#failure;
    const path = batchKey(this.#location, this.epoch, this.#next);
    const data = await encodeBatch(this.#location, this.#key, path, record, this.#id);
    try {
      if (!(await putIfAbsent(this.#location.store, path, data))) throw leaseLost(this.#location);
    } catch (error) {
      this.#failure = error as Error;
      throw error;
    }
    this.#next++;
    this.bytes += data.length;
  }

  /** Deletes the batches, except the closing one, which marks the epoch as used, and seals, which stop a suspended holder. */
  async close(seals: ReadonlySet<number>, encryption: Encryption | undefined): Promise<void> {
    await this.append({ kind: "close", encryption });
    const spent = Array.from({ length: this.#next - 1 }, (_, batch) => batch).filter((batch) => !seals.has(batch));
    const keys = [
      ...spent.map((batch) => batchKey(this.#location, this.epoch, batch)),
      baseKey(this.#location, this.epoch),
    ];
    // What is left behind only takes space, and the next update tries again.
    await deleteAll(
      this.#location.store,
      keys.map((key) => ({ key })),
    ).catch(() => undefined);
  }
}
