import { hasObject, isProviderType, PurlinError, type ResourceState, type StepReason } from "@purlin/model";
import { Halted } from "../context/control.js";
import { append } from "../ledger/graph.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { type Deletion, deletionStep, destroy } from "../steps/delete.js";
import { type Chain, planChain } from "./chain-plan.js";
import { findHolders } from "./holders.js";
import { assertCanGoAlong } from "./protection.js";
import { untargetedDependent } from "./untargeted.js";

/** The first half of a delete-before-replace. The entries stay, marked, until their replacements exist. */
export async function deleteFirst(run: Run, root: Slot, next: ResourceState, reason: StepReason): Promise<void> {
  const { control } = run;
  for (;;) {
    const { graph } = run.ledger;
    const { chain, examined } = await planChain(run, root, next, reason);
    // A state migration has changed the base.
    if (graph !== run.ledger.graph) continue;
    if ([...examined].some(([slot, state]) => slot.busy !== undefined || slot.removed || slot.state !== state))
      continue;
    // From the test above to here nothing may be awaited.
    if (control.isWindingDown && !isNeededByReplacement(run, root)) throw new Halted();
    const dependents = [...chain.keys()].filter((slot) => slot !== root);
    for (const slot of dependents) assertCanGo(run, slot, root);
    const releases = dependents.map((slot) => slot.occupy());
    for (const slot of chain.keys()) slot.beingDeleted = true;
    try {
      return await deleteChain(run, root, chain);
    } finally {
      for (const slot of chain.keys()) slot.beingDeleted = false;
      for (const release of releases) release();
      control.endReplacement(chain);
    }
  }
}

function isNeededByReplacement({ ledger, control }: Pick<Run, "ledger" | "control">, root: Slot): boolean {
  return [...ledger.graph.allDependents(root)].some(({ state }) => control.awaitsReplacement(state.urn));
}

function assertCanGo(run: Pick<Run, "scope" | "settings">, { state, leftBecause }: Slot, root: Slot): void {
  if (state.delete) return;
  assertCanGoAlong(run, state, `it would have to be deleted before ${root.state.urn} can be replaced`);
  const implied = isProviderType(state.type) && !run.scope.excludes(state.urn);
  if (leftBecause === "untargeted" || !(implied || run.scope.includes(state.urn)))
    throw untargetedDependent(run, state, root.state);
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
  const { control, ledger, settings } = run;
  const holders = await findHolders(run, new Set(chain.keys()), ({ state }) => !state.external);
  const deletedWithOwner = new Map<Slot, Slot[]>();
  const deletions = [...chain]
    .sort(([a], [b]) => b.number - a.number)
    .map(([slot, reason]): Deletion => {
      const { deletedWith, delete: replaced } = slot.state;
      const owner = deletedWith && !replaced && !slot.initial.taint ? ledger.live(deletedWith) : undefined;
      const withOwner = owner !== undefined && chain.has(owner) && owner.number < slot.number && !holders.has(owner);
      if (withOwner) append(deletedWithOwner, owner, slot);
      const holder = holders.get(slot);
      const keptFor = holder && ({ kind: "shared-object", urn: holder.urn } as const);
      return { slot, reason, replaced: true, early: true, withOwner, keptFor };
    });
  for (const deletion of deletions) {
    run.plan.permit(deletionStep(deletion));
    run.hooks.assertDeleteHooksExist(deletion.slot.state);
    if (hasObject(deletion.slot.state)) await run.providers.get(deletion.slot.state.provider);
  }
  // From here on a failure elsewhere does not stop the chain halfway.
  if (!settings.dryRun) control.expectReplacement(chain);
  for (const deletion of deletions) {
    await destroy(run, deletion, (operation) => {
      // An object that goes with its owner is gone only once the owner is.
      if (deletion.withOwner) return;
      const gone = [deletion.slot];
      for (const slot of gone) for (const inner of deletedWithOwner.get(slot) ?? []) gone.push(inner);
      for (const slot of gone.reverse()) {
        ledger.markDeleted(slot, slot === deletion.slot ? operation : undefined);
        if (slot !== root) slot.deletedFirstBecause = chain.get(slot);
        slot.lostObject = slot !== root && !holders.has(slot) && !slot.state.delete;
        if (!settings.dryRun && !slot.state.delete) control.expectReplacement(slot.claimedBy ?? slot.state.urn);
      }
    });
  }
}
