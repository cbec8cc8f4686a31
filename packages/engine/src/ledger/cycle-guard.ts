import { PurlinError, referencedUrns, type ResourceState, type Urn } from "@purlin/model";
import type { Ledger } from "./ledger.js";

/**
 * An untargeted resource keeps its old references while targeted ones get new ones. If the program reverses one of
 * those dependencies, the two would form a cycle, which no state can hold.
 */
export class CycleGuard {
  readonly #ledger: Ledger;
  /** Whatever a kept entry leads to. Only these can close a cycle, so all others cost nothing. */
  readonly #reachable = new Set<Urn>();
  readonly #intended = new Map<Urn, ReadonlySet<Urn>>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  keep(urn: Urn): void {
    const queue = [urn];
    for (const next of queue) {
      if (this.#reachable.has(next)) continue;
      this.#reachable.add(next);
      for (const referenced of this.#oldReferences(next)) queue.push(referenced);
    }
  }

  admit(wanted: ResourceState, formerUrn: Urn = wanted.urn): void {
    const references = referencedUrns(wanted);
    if (this.#reachable.has(wanted.urn) || this.#reachable.has(formerUrn)) {
      const cameFrom = new Map([...references].map((urn) => [urn, wanted.urn]));
      for (const [urn, referrer] of cameFrom) {
        if (urn === wanted.urn || urn === formerUrn) throw reversed(wanted.urn, referrer);
        for (const next of this.#currentReferences(urn)) if (!cameFrom.has(next)) cameFrom.set(next, urn);
      }
    }
    this.#intended.set(wanted.urn, references).set(formerUrn, references);
  }

  #currentReferences(urn: Urn): Urn[] {
    return [...(this.#intended.get(urn) ?? []), ...(this.#ledger.successorOf(urn) ? [] : this.#oldReferences(urn))];
  }

  #oldReferences(urn: Urn): Urn[] {
    return this.#ledger.graph.entriesOf(urn).flatMap((slot) => [...referencedUrns(slot.initial)]);
  }
}

function reversed(urn: Urn, referrer: Urn): PurlinError {
  return new PurlinError(
    "TARGET_CYCLE",
    `${urn} would depend on ${referrer}, which is not being updated and still depends on it`,
    { hint: `Add --target '${referrer}', or update the whole stack.` },
  );
}
