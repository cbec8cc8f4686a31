import { formatProviderReference, type ResourceState, type Urn } from "@purlin/model";

export interface Entry {
  readonly state: ResourceState;
}

export interface DeletionFacts<E extends Entry> {
  /** What is left of the base state, in its order. */
  readonly entries: readonly E[];
  /** The earlier entries that one refers to. */
  readonly needs: (entry: E) => readonly E[];
  readonly isUnwanted: (entry: E) => boolean;
  /** This run has not got as far as moving the entry's object off what it refers to. */
  readonly isUnfinished: (entry: E) => boolean;
  /** This run has recorded a new entry under the URN. */
  readonly hasSuccessor: (urn: Urn) => boolean;
}

export interface Deletions<E> {
  /** Dependents come first. */
  readonly toDelete: readonly E[];
  /** Unwanted entries that have to stay, each with one that still needs it. */
  readonly spared: ReadonlyMap<E, E>;
}

/** Whatever stays keeps what it needs, so no choice of targets can leave a reference dangling. */
export function decideDeletions<E extends Entry>(facts: DeletionFacts<E>): Deletions<E> {
  const toDelete: E[] = [];
  const spared = new Map<E, E>();
  for (const entry of facts.entries.toReversed()) {
    // A view is not a thing of its own, so it holds nothing and goes with its owner.
    if (entry.state.viewOf) continue;
    if (facts.isUnwanted(entry) && !spared.has(entry)) {
      toDelete.push(entry);
      continue;
    }
    for (const needed of facts.needs(entry)) {
      if (facts.isUnwanted(needed) && !canDoWithout(entry, needed, facts)) spared.set(needed, entry);
    }
  }
  return { toDelete, spared };
}

function canDoWithout<E extends Entry>(staying: E, needed: E, facts: DeletionFacts<E>): boolean {
  const { urn, id = "", delete: replaced } = needed.state;
  if (!replaced || facts.isUnfinished(staying)) return false;
  if (staying.state.provider === formatProviderReference({ urn, id })) return false;
  if (staying.state.deletedWith === urn && (staying.state.taint || staying.state.delete)) return false;
  return (
    facts.hasSuccessor(urn) || facts.needs(staying).some((other) => other.state.urn === urn && !other.state.delete)
  );
}
