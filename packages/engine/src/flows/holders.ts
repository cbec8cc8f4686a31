import { PurlinError, type ResourceState } from "@purlin/model";
import { isMadeOfInputs } from "../decide/object-identity.js";
import { idKey } from "../ledger/ledger.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { findHolder, liveEntriesWithId } from "../steps/shared-objects.js";
import { ownsObject } from "./leftovers.js";

/** For each entry that is to go and whose object another entry stands for, gives that other entry. */
export async function findHolders(
  run: Pick<Run, "control" | "ledger" | "providers" | "settings" | "views">,
  going: ReadonlySet<Slot>,
  counts: (slot: Slot) => boolean,
): Promise<Map<Slot, ResourceState>> {
  const groups = new Map<string, { staying: Slot[]; leaving: Slot[] }>();
  function candidatesFor(slot: Slot): ResourceState[] {
    const { state } = slot;
    if (!groups.has(idKey(state))) {
      const live = liveEntriesWithId(run, state);
      const staying = live.filter((other) => !going.has(other) && !other.beingDeleted && counts(other));
      groups.set(idKey(state), { staying, leaving: live.filter((other) => going.has(other) && !other.state.external) });
    }
    const { staying = [], leaving = [] } = groups.get(idKey(state)) ?? {};
    // Of several entries that go, one deletes the object, so that no live entry is left without it if the run stops.
    const isNamed = leaving.length > 1 && isMadeOfInputs(state.id ?? "", state.inputs);
    const preferred = state.delete ? leaving : isNamed ? leaving.filter(({ number }) => number < slot.number) : [];
    return [...staying, ...preferred].map((other) => other.state);
  }

  const holders = new Map<Slot, ResourceState>();
  const searches = [...going].flatMap((slot) => {
    const candidates = ownsObject(slot.state) && !slot.state.retainOnDelete ? candidatesFor(slot) : [];
    if (candidates.length === 0) return [];
    return run.control.limit(slot.state.urn, async () => {
      const holder = await findHolder(run, slot, candidates);
      if (holder) holders.set(slot, holder);
    });
  });
  for (const result of await Promise.allSettled(searches)) if (result.status === "rejected") throw result.reason;
  assertOwnersSpareThem(run, going, holders);
  return holders;
}

/** Forgetting an entry does not save its object if the owner that it is `deletedWith` is deleted. */
function assertOwnersSpareThem(
  { ledger }: Pick<Run, "ledger">,
  going: ReadonlySet<Slot>,
  holders: ReadonlyMap<Slot, ResourceState>,
): void {
  if (holders.size === 0) return;
  const leaving = new Set([...going].map(({ state }) => state));
  const isDeleted = (slot: Slot): boolean =>
    going.has(slot) && !holders.has(slot) && ownsObject(slot.state) && !slot.state.retainOnDelete;
  for (const [{ state }, holder] of holders) {
    // A create has put the object inside the owner that it names. An import or a read has left it where it was.
    const hasMoved = holder.deletedWith !== undefined && !holder.importID && !holder.external;
    if (!state.deletedWith || hasMoved || leaving.has(holder)) continue;
    const owner = ledger.graph.entriesOf(state.deletedWith).find(isDeleted);
    if (!owner) continue;
    throw new PurlinError(
      "REPLACEMENT_BLOCKED",
      `deleting ${owner.state.urn} would delete the object of ${holder.urn}, because ${state.urn} has that object too and is deletedWith it`,
      {
        hint: `Give ${holder.urn} an object of its own. If the object is safe, run \`purlin state delete '${state.urn}'\`.`,
      },
    );
  }
}
