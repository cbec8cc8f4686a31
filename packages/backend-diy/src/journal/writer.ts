import { randomUUID } from "node:crypto";
import { PurlinError } from "@purlin/model";
import type { Place } from "../site.js";
import { deleteAll, putIfAbsent } from "../stores/bulk.js";
import { baseKey, batchKey } from "./files.js";
import { encodeRecord, type JournalRecord } from "./records.js";

export function leaseLost({ keys }: Place): PurlinError {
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
  readonly #place: Place;
  readonly #id = randomUUID();
  #next: number;
  #failure: Error | undefined;
  /** Of all that this writer has appended. */
  bytes = 0;

  constructor(
    place: Place,
    readonly epoch: number,
    next: number,
  ) {
    this.#place = place;
    this.#next = next;
  }

  /** After one failure, all fail: nobody knows whether that batch is there. */
  async append(record: JournalRecord): Promise<void> {
    if (this.#failure) throw this.#failure;
    const data = encodeRecord(record, this.#id);
    try {
      if (!(await putIfAbsent(this.#place.store, batchKey(this.#place, this.epoch, this.#next), data)))
        throw leaseLost(this.#place);
    } catch (error) {
      this.#failure = error as Error;
      throw error;
    }
    this.#next++;
    this.bytes += data.length;
  }

  /** The closing batch stays to mark the epoch as used. Seals stay for ever, for a holder that may yet wake up. */
  async close(seals: ReadonlySet<number>): Promise<void> {
    await this.append({ kind: "close" });
    const spent = Array.from({ length: this.#next - 1 }, (_, batch) => batch).filter((batch) => !seals.has(batch));
    const keys = [...spent.map((batch) => batchKey(this.#place, this.epoch, batch)), baseKey(this.#place, this.epoch)];
    // What is left behind only takes space, and the next update tries again.
    await deleteAll(
      this.#place.store,
      keys.map((key) => ({ key })),
    ).catch(() => undefined);
  }
}
