import { leaseLost } from "../journal/writer.js";
import type { Place } from "../site.js";
import type { Renewal } from "./renewer.js";

export const RENEWALS_PER_LEASE = 6;

/** A lock that we hold. It keeps others away; it is the journal that stops us once they have come. */
export class Lease {
  readonly #place: Place;
  readonly #renewal: Renewal;
  readonly #stopRenewing: () => Promise<unknown>;
  #renewedAt: number;
  #lost = false;

  constructor(place: Place, renewal: Renewal, writtenAt: number) {
    this.#place = place;
    this.#renewal = renewal;
    this.#renewedAt = writtenAt;
    this.#stopRenewing = place.renewer(renewal, (beat) => {
      if (beat === "lost") this.#lost = true;
      else this.#renewedAt = beat;
    });
  }

  get seconds(): number {
    return (this.#renewal.intervalMs * RENEWALS_PER_LEASE) / 1000;
  }

  async verify(): Promise<void> {
    this.#lost ||= !(await this.#place.store.get(this.#renewal.key));
    if (this.#lost) throw leaseLost(this.#place);
  }

  /** Costs nothing while renewals keep coming. */
  async verifyIfStale(): Promise<void> {
    if (this.#lost || Date.now() - this.#renewedAt > 2 * this.#renewal.intervalMs) await this.verify();
  }

  /** A lock that cannot be deleted runs out by itself. */
  async release(): Promise<void> {
    this.#lost = true;
    await this.#stopRenewing();
    await this.#place.store.delete(this.#renewal.key).catch(() => undefined);
  }
}
