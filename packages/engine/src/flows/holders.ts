import { PurlinError, type ResourceState } from "@purlin/model";
import { idKey } from "../ledger/ledger.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { entriesWithSameId, findHolder } from "../steps/shared-objects.js";
import { ownsObject } from "./leftovers.js";

/** For each entry that is to go and whose object another entry stands for, gives that other entry. */
export async function findHolders(
  run: Run,
  going: ReadonlySet<Slot>,
  counts: (slot: Slot) => boolean,
): Promise<Map<Slot, ResourceState>> {
  const holders = new Map<Slot, ResourceState>();
  const candidatesById = new Map<string, ResourceState[]>();
  const searches = [...going]
    .filter(({ state }) => ownsObject(state) && !state.retainOnDelete)
    .flatMap((slot) => {
      const key = idKey(slot.state);
      const candidates =
        candidatesById.get(key) ?? entriesWithSameId(run, slot.state, (other) => !going.has(other) && counts(other));
      candidatesById.set(key, candidates);
      if (candidates.length === 0) return [];
      return run.control.limit(slot.state.urn, async () => {
        const holder = await findHolder(run, slot, candidates);
        if (holder) holders.set(slot, holder);
      });
    });
  for (const result of await Promise.allSettled(searches)) if (result.status === "rejected") throw result.reason;

  const isDeleted = (slot: Slot): boolean =>
    going.has(slot) && !holders.has(slot) && ownsObject(slot.state) && !slot.state.retainOnDelete;
  for (const [{ state }, holder] of holders) {
    // A create has put the object inside the owner that it names. An import or a read has left it where it was.
    const hasMoved = holder.deletedWith !== undefined && !holder.importID && !holder.external;
    const owner = state.deletedWith && !hasMoved && run.ledger.graph.entriesOf(state.deletedWith).find(isDeleted);
    if (!owner) continue;
    throw new PurlinError(
      "REPLACEMENT_BLOCKED",
      `deleting ${owner.state.urn} would delete the object of ${holder.urn}, because ${state.urn} has that object too and is deletedWith it`,
      {
        hint: `Give ${holder.urn} an object of its own. If the object is safe, run \`purlin state delete '${state.urn}'\`.`,
      },
    );
  }
  return holders;
}
