import { edgesOf, formatProviderReference, isProviderType, type Urn } from "@purlin/model";
import type { Slot } from "./slot.js";

/**
 * Who needs whom in a base state. A replaced entry shares its URN with its successor, so a reference counts for
 * every earlier entry of that URN. Edges lead backwards only, and so never form a cycle.
 */
export class Graph {
  readonly #byKey = new Map<string, Slot[]>();
  readonly #needs = new Map<Slot, Slot[]>();
  readonly #dependents = new Map<Slot, Slot[]>();

  constructor(slots: readonly Slot[]) {
    for (const slot of slots) {
      const { urn, type, id = "", provider = "" } = slot.initial;
      const keys = [provider, ...edgesOf(slot.initial).map((edge) => edge.urn)];
      const needs = [...new Set(keys.flatMap((key) => this.#byKey.get(key) ?? []))];
      this.#needs.set(slot, needs);
      for (const needed of needs) append(this.#dependents, needed, slot);
      append(this.#byKey, urn, slot);
      if (isProviderType(type)) append(this.#byKey, formatProviderReference({ urn, id }), slot);
    }
  }

  needs(slot: Slot): Slot[] {
    return remaining(this.#needs.get(slot));
  }

  dependents(slot: Slot): Slot[] {
    return remaining(this.#dependents.get(slot));
  }

  /** Includes those that this run has removed. */
  childrenOf(slot: Slot): Slot[] {
    return (this.#dependents.get(slot) ?? []).filter(({ initial }) => initial.parent === slot.initial.urn);
  }

  /** Direct and indirect. */
  allDependents(slot: Slot): Set<Slot> {
    const found = new Set(this.#dependents.get(slot));
    for (const next of found) for (const dependent of this.#dependents.get(next) ?? []) found.add(dependent);
    return found;
  }

  /** Includes those that this run has removed. */
  entriesOf(urn: Urn): readonly Slot[] {
    return this.#byKey.get(urn) ?? [];
  }
}

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

function remaining(slots: readonly Slot[] = []): Slot[] {
  return slots.filter((slot) => !slot.removed);
}
