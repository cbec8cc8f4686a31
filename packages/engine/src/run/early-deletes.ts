import type { ResourceState } from "@purlin/model";
import { append } from "../ledger/graph.js";
import { idKey } from "../ledger/ledger.js";

interface Delete {
  readonly ended: Promise<unknown>;
  /** The value of the clock when it ended. */
  endedAt: number;
}

/** The deletes that run beside other steps, so that a create or an import can learn whether one has hit its object. */
export class EarlyDeletes {
  readonly #byId = new Map<string, Delete[]>();
  /** Counts the deletes that have ended. */
  clock = 0;

  track<T>(state: ResourceState, work: () => Promise<T>): Promise<T> {
    const running = work();
    const end = (): number => (entry.endedAt = ++this.clock);
    const entry: Delete = { ended: running.then(end, end), endedAt: Infinity };
    append(this.#byId, idKey(state), entry);
    return running;
  }

  /** What `overlapped` would say, without the wait. */
  overlaps(state: ResourceState, since: number): boolean {
    return this.#since(state, since).length > 0;
  }

  /** Waits for the deletes of this type and ID that had not ended at `since`, and says whether there were any. */
  async overlapped(state: ResourceState, since: number): Promise<boolean> {
    const deletes = this.#since(state, since);
    for (const { ended } of deletes) await ended;
    return deletes.length > 0;
  }

  #since(state: ResourceState, since: number): Delete[] {
    return this.#byId.get(idKey(state))?.filter(({ endedAt }) => endedAt > since) ?? [];
  }
}
