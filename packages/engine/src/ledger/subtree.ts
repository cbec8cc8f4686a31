// A resource of the base with its descendants, and the order of the base once other entries have taken their place.
import { orderResources, referencedUrns, type ResourceState, type Urn } from "@purlin/model";
import type { BaseEntry, Ledger } from "./ledger.js";
import type { Slot } from "./slot.js";

/** The root comes first. It has the replaced entries and the views too, and those that this run has removed. */
export function subtreeOf({ graph }: Ledger, root: Slot): Slot[] {
  const subtree = new Set([root, ...graph.entriesOf(root.initial.urn)]);
  for (const slot of subtree) for (const child of graph.childrenOf(slot)) subtree.add(child);
  return [root, ...[...subtree].slice(1).sort((a, b) => a.number - b.number)];
}

/** Each entry comes after all that it refers to, unless they form a cycle. `follow` rewrites the entries that stay. */
export function baseWith(
  { base, graph }: Ledger,
  subtree: ReadonlySet<Slot>,
  entries: readonly ResourceState[],
  follow: (state: ResourceState) => ResourceState,
): BaseEntry[] {
  const last = base.findLast((slot) => subtree.has(slot));
  const placed = base.flatMap((slot): (BaseEntry & { place: number })[] => {
    if (!subtree.has(slot)) return [{ slot, initial: follow(slot.initial), place: slot.number }];
    return slot === last ? entries.map((initial) => ({ initial, place: slot.number })) : [];
  });
  // A replaced entry shares its URN with its successor, so those that stay go by their numbers.
  const fresh = new Set(entries.map(({ urn }) => urn));
  const keyOf = ({ number }: Slot): Urn => String(number) as Urn;
  const keysOf = (urn: Urn, place: number): Urn[] => {
    if (fresh.has(urn)) return [urn];
    const all = graph.entriesOf(urn).filter((slot) => !subtree.has(slot));
    const earlier = all.filter(({ number }) => number < place);
    return (earlier.length > 0 ? earlier : all).map(keyOf);
  };
  const nodes = placed.map((entry) => ({
    entry,
    urn: entry.slot ? keyOf(entry.slot) : entry.initial.urn,
    type: "",
    custom: false,
    dependencies: [...referencedUrns(entry.initial)].flatMap((urn) => keysOf(urn, entry.place)),
  }));
  return orderResources(nodes).map(({ entry }) => entry);
}
