import { hasObject, type Urn } from "@purlin/model";
import { append } from "../ledger/graph.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { callsProvider, type Deletion } from "../steps/delete.js";
import { removeViews } from "../steps/views.js";

/**
 * Takes deleted entries out of the state. One that is `deletedWith` another stays until its owner is really gone,
 * and so do the entries that it refers to: if the owner's deletion fails, no object has been forgotten.
 */
export class Removals {
  readonly #run: Pick<Run, "ledger" | "reporter">;
  readonly #deletedWithOwner = new Map<Slot, Slot[]>();
  readonly #ownersLeft = new Map<Slot, number>();
  readonly #keptOwners = new Map<Slot, Urn>();
  readonly #dependentsLeft = new Map<Slot, number>();
  readonly #gone = new Set<Slot>();

  /** `toDelete` has dependents first. An owner for which `takesAlong` is false leaves the others to their own deletes. */
  constructor(run: Pick<Run, "ledger" | "reporter">, toDelete: readonly Slot[], takesAlong: (owner: Slot) => boolean) {
    this.#run = run;
    const { graph } = run.ledger;
    const all = new Set(toDelete);
    for (const slot of toDelete.toReversed()) {
      this.#dependentsLeft.set(slot, graph.dependents(slot).filter((dependent) => all.has(dependent)).length);
      // With several entries under the owner's URN, nothing says which one holds this object.
      const { deletedWith } = slot.state;
      const owners = deletedWith && slot.age === "Old" ? graph.entriesOf(deletedWith) : [];
      const goes = (owner: Slot): boolean => all.has(owner) && owner.number < slot.number && takesAlong(owner);
      if (!deletedWith || owners.length === 0 || !owners.every(goes)) continue;
      this.#ownersLeft.set(slot, owners.length);
      for (const owner of owners) append(this.#deletedWithOwner, owner, slot);
      const isKept = (owner: Slot): boolean =>
        owner.state.retainOnDelete || owner.state.external || this.#keptOwners.has(owner);
      if (owners.every(isKept)) this.#keptOwners.set(slot, deletedWith);
    }
  }

  goesWithOwner(slot: Slot): boolean {
    return this.#ownersLeft.has(slot);
  }

  /** The owner of an entry, if the owner's object is not deleted and so the entry's is not either. */
  keptOwnerOf(slot: Slot): Urn | undefined {
    return hasObject(slot.state) ? this.#keptOwners.get(slot) : undefined;
  }

  record(deletion: Deletion, operation: number | undefined): void {
    if (this.goesWithOwner(deletion.slot)) return;
    const gone = [deletion.slot];
    for (const slot of gone) {
      for (const inner of this.#deletedWithOwner.get(slot) ?? [])
        if (countDown(this.#ownersLeft, inner) === 0) gone.push(inner);
    }
    for (const slot of gone.sort((a, b) => b.number - a.number)) {
      const isOwner = slot === deletion.slot;
      this.#gone.add(slot);
      if (this.#dependentsLeft.get(slot) === 0) this.#remove(slot, isOwner ? operation : undefined);
      else if (isOwner ? callsProvider(deletion) : hasObject(slot.state))
        this.#run.ledger.markDeleted(slot, isOwner ? operation : undefined);
    }
  }

  #remove(first: Slot, operation: number | undefined): void {
    const { ledger } = this.#run;
    const queue = [first];
    for (const slot of queue) {
      removeViews(this.#run, slot);
      ledger.remove(slot, slot === first ? operation : undefined);
      for (const needed of ledger.graph.needs(slot)) {
        if (this.#dependentsLeft.has(needed) && countDown(this.#dependentsLeft, needed) === 0 && this.#gone.has(needed))
          queue.push(needed);
      }
    }
  }
}

function countDown(counts: Map<Slot, number>, slot: Slot): number {
  const left = (counts.get(slot) ?? 0) - 1;
  counts.set(slot, left);
  return left;
}
