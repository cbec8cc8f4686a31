import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { StoreAddress } from "../stores/open.js";
import { Conflict, type Store } from "../stores/store.js";
import type { Holder } from "./holder.js";

export interface Renewal {
  readonly key: string;
  readonly holder: Holder;
  readonly version: string;
  readonly intervalMs: number;
}

/** The time at which a successful renewal began, or `lost` if the lock is gone. */
export type Beat = number | "lost";

/** Keeps a lock fresh, until the function that it gives is called. */
export type Renewer = (renewal: Renewal, onBeat: (beat: Beat) => void) => () => Promise<unknown>;

/** A thread of its own keeps the lease while the main one is busy, as with an inline program. */
export function renewOnThread(address: StoreAddress): Renewer {
  return (renewal, onBeat) => {
    const worker = new Worker(new URL(import.meta.resolve("@purlin/backend-diy/heartbeat")), {
      workerData: { address, renewal },
      execArgv: [],
    });
    // Without renewals the lease goes stale, and every write then checks the lock itself.
    worker.on("message", onBeat).on("error", () => undefined);
    worker.unref();
    return () => worker.terminate();
  };
}

/** Renews the lock until `signal` aborts. It never creates the lock again: a missing one was removed on purpose. */
export async function keepRenewing(
  open: () => Promise<Store>,
  renewal: Renewal,
  onBeat: (beat: Beat) => void,
  signal?: AbortSignal,
): Promise<void> {
  const { key, holder, intervalMs } = renewal;
  let { version } = renewal;
  let store: Store | undefined;
  for (let beat = 1; await sleep(intervalMs, true, { signal }).catch(() => false); beat++) {
    const began = Date.now();
    try {
      store ??= await open();
      if (!store.touch)
        version = await store.put(
          key,
          Buffer.from(JSON.stringify({ ...holder, purlin: { ...holder.purlin, beat } })),
          version,
        );
      else if (!(await store.touch(key))) return onBeat("lost");
      onBeat(began);
    } catch (error) {
      if (!(error instanceof Conflict)) continue;
      // Nobody else writes this object, so another version is a renewal whose reply was lost.
      const found = await store?.get(key).catch(() => ({ version }));
      if (!found) return onBeat("lost");
      version = found.version;
    }
  }
}
