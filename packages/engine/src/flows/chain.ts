import { hasObject, isProviderType, PurlinError, type StepReason } from "@purlin/model";
import { append } from "../ledger/graph.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { type Deletion, deletionStep, destroy, isProtected, protectedError } from "../steps/delete.js";
import { type Chain, planChain } from "./chain-plan.js";
import { untargetedVictim } from "./untargeted.js";

/** The first half of a delete-before-replace. The entries stay, marked, until their replacements exist. */
export async function deleteFirst(run: Run, root: Slot, reason: StepReason): Promise<void> {
  for (;;) {
    const { chain, examined } = await planChain(run, root, reason);
    if ([...examined].some(([slot, state]) => slot.busy !== undefined || slot.removed || slot.state !== state))
      continue;
    // From the test above to here nothing may be awaited.
    const dependents = [...chain.keys()].filter((slot) => slot !== root);
    for (const slot of dependents) assertCanGo(run, slot, root);
    const releases = dependents.map((slot) => slot.occupy());
    try {
      return await deleteChain(run, root, chain);
    } finally {
      for (const release of releases) release();
    }
  }
}

function assertCanGo(run: Run, { state, leftBecause }: Slot, root: Slot): void {
  if (state.delete) return;
  if (isProtected(run, state))
    throw protectedError(state, `it would have to be deleted before ${root.state.urn} can be replaced`);
  const implied = isProviderType(state.type) && !run.scope.excludes(state.urn);
  if (leftBecause === "untargeted" || !(implied || run.scope.includes(state.urn)))
    throw untargetedVictim(run, state, root.state);
  if (leftBecause !== "failed") return;
  throw new PurlinError(
    "REPLACEMENT_BLOCKED",
    `replacing it would delete ${state.urn}, which has failed and would not come back`,
    {
      hint: "Fix that failure, and run the update again.",
    },
  );
}

async function deleteChain(run: Run, root: Slot, chain: Chain): Promise<void> {
  const riders = new Map<Slot, Slot[]>();
  const deletions = [...chain]
    .sort(([a], [b]) => b.number - a.number)
    .map(([slot, reason]): Deletion => {
      const { deletedWith, delete: replaced } = slot.state;
      const owner = deletedWith && !replaced && !slot.initial.taint ? run.ledger.live(deletedWith) : undefined;
      const rides = owner !== undefined && chain.has(owner) && owner.number < slot.number;
      if (rides) append(riders, owner, slot);
      return { slot, reason, replaced: true, early: true, entryOnly: rides };
    });
  for (const deletion of deletions) {
    run.plan.permit(deletionStep(deletion));
    run.hooks.assertDeleteHooksExist(deletion.slot.state);
    if (hasObject(deletion.slot.state)) await run.providers.get(deletion.slot.state.provider);
  }
  for (const deletion of deletions) {
    await destroy(run, deletion, (operation) => {
      // An object that goes with its owner is gone only once the owner is.
      if (deletion.entryOnly) return;
      const gone = [deletion.slot];
      for (const slot of gone) for (const rider of riders.get(slot) ?? []) gone.push(rider);
      for (const slot of gone.reverse()) {
        run.ledger.markDeleted(slot, slot === deletion.slot ? operation : undefined);
        if (slot !== root) slot.takenAlong = chain.get(slot);
      }
    });
  }
}
