import { orderResources, referencedUrns, type ResourceState, type Urn } from "@purlin/model";
import type { Ledger } from "./ledger.js";
import type { Slot } from "./slot.js";

/**
 * A state is valid if an entry comes after any entry of each URN that it refers to, even a replaced one. A live entry
 * that comes later would then not count as needed, and could be deleted from under it. Gives the base in an order
 * where such entries come first, or nothing if they do already.
 */
export function orderLiveEntriesFirst(ledger: Ledger): ResourceState[] | undefined {
  const { base } = ledger;
  if (!base.some(({ state }) => state.delete)) return undefined;
  const { graph } = ledger;
  const later = new Map<Slot, Slot[]>();
  for (const slot of base.filter(({ state }) => !state.delete)) {
    const live = [...referencedUrns(slot.state)].flatMap((urn) => ledger.live(urn) ?? []);
    // Where the program has reversed a dependency, the reference can only be to the replaced entry.
    const needed = live.filter((other) => other.number > slot.number && !graph.allDependents(slot).has(other));
    if (needed.length > 0) later.set(slot, needed);
  }
  if (later.size === 0) return undefined;
  const key = ({ number }: Slot): Urn => String(number) as Urn;
  const nodes = base.map((slot) => {
    const dependencies = [...graph.needs(slot), ...(later.get(slot) ?? [])].map(key);
    return { slot, urn: key(slot), type: "", custom: false, dependencies };
  });
  // Entries that wait for each other go last, in the order that they had.
  return orderResources(nodes).map(({ slot }) => slot.state);
}
