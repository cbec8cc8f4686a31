import { leaseLost } from "../journal/writer.js";
import type { StackLocation } from "../location.js";
import type { Renewal } from "./renewer.js";

export const RENEWALS_PER_LEASE = 6;

/** A lock that this process holds. It keeps other writers out. After a takeover, the sealed journal stops this one. */
export class Lease {
  readonly #location: StackLocation;
  readonly #renewal: Renewal;
  readonly #stopRenewing: () => Promise<unknown>;
  #renewedAt: number;
  #lost = false;

  constructor(location: StackLocation, renewal: Renewal, writtenAt: number) {
    this.#location = location;
    this.#renewal = renewal;
    this.#renewedAt = writtenAt;
    this.#stopRenewing = location.renewer(renewal, (beat) => {
      if (beat === "lost") this.#lost = true;
      else this.#renewedAt = beat;
    });
  }

  get seconds(): number {
    return (this.#renewal.intervalMs * RENEWALS_PER_LEASE) / 1000;
  }

  async verify(): Promise<void> {
    this.#lost ||= !(await this.#location.store.get(this.#renewal.key));
    if (this.#lost) throw leaseLost(this.#location);
  }

  /** Checks the lock only if the last renewal is overdue. */
  async verifyIfStale(): Promise<void> {
    if (this.#lost || Date.now() - this.#renewedAt > 2 * this.#renewal.intervalMs) await this.verify();
  }

  /** A lock that cannot be deleted runs out by itself. */
  async release(): Promise<void> {
    this.#lost = true;
    await this.#stopRenewing();
    await this.#location.store.delete(this.#renewal.key).catch(() => undefined);
  }
}
