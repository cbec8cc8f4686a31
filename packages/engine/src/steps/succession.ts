import { isProviderType, type ResourceState } from "@purlin/model";
import { without } from "../decide/goal.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";

/** The unclaimed entries that must be replaced when `leader` is. */
export function followersOf({ ledger }: Pick<Run, "ledger">, leader: Slot): Slot[] {
  const { urn } = leader.initial;
  return ledger.graph.dependents(leader).filter(({ state }) => {
    if (state.delete || state.pendingReplacement || state.external) return false;
    return state.deletedWith === urn || state.replaceWith?.includes(urn);
  });
}

/** Records the entry of another object in the place of `old`, whose own object is gone already or goes later. */
export function succeed(
  run: Pick<Run, "ledger" | "scope">,
  state: ResourceState,
  old: Slot | undefined,
  operation?: number,
): Slot {
  const { ledger } = run;
  if (!old) return ledger.add(state, { operation });
  // If the run ends before it gets to these, the next one has no other way to know.
  for (const follower of followersOf(run, old)) {
    if (!follower.state.taint && run.scope.includes(follower.state.urn) && !follower.state.protect) {
      ledger.edit(follower, { ...follower.state, taint: true });
    }
  }
  if (!old.state.pendingReplacement) return ledger.add(state, { operation, retiring: old });
  if (!isProviderType(old.state.type) || ledger.graph.dependents(old).every((user) => user.state.pendingReplacement)) {
    return ledger.add(state, { operation, superseding: old });
  }
  // A provider has no object that could be gone, and some entries still name this one.
  ledger.edit(old, without(old.state, "pendingReplacement"));
  return ledger.add(state, { operation, retiring: old });
}
