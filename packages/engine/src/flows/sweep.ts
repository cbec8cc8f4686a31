import { parseUrn, type StepReason } from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import type { Slot } from "../ledger/slot.js";
import { persist, type Run } from "../run/run.js";
import { callsProvider, type Deletion, deletionStep, destroy, runsDeleteHooks } from "../steps/delete.js";
import { findDoubt } from "./completeness.js";
import { findHolders } from "./holders.js";
import { ownsObject } from "./leftovers.js";
import { Removals } from "./removals.js";
import { isUndecided, planSweep } from "./sweep-plan.js";

/** Deletes what the stack no longer wants. If one deletion fails, all that it needs stays too. */
export async function sweep(run: Run): Promise<void> {
  const { ledger, control, settings } = run;
  const doubt = findDoubt(run);
  const { toDelete, withheld } = planSweep(run, doubt);
  if (control.halted) return;
  if (!(await mayDelete(run, toDelete))) return;
  const going = new Set(toDelete);
  // An object that the program has just read is one that it wants.
  const isWantedRead = (slot: Slot): boolean =>
    settings.operation === Operation.OPERATION_UPDATE && (slot.age === "New" || slot.claimedBy !== undefined);
  const holders = await findHolders(run, going, (slot) => !slot.state.external || isWantedRead(slot));
  const removals = new Removals(run, toDelete, (owner) => !holders.has(owner));
  const deletions = toDelete.map((slot): Deletion => {
    const holder = holders.get(slot);
    const keptOwner = removals.keptOwnerOf(slot);
    const keptFor = holder
      ? ({ kind: "shared-object", urn: holder.urn } as const)
      : keptOwner && ({ kind: "owner-kept", urn: keptOwner } as const);
    const replaced = slot.state.delete === true;
    const withOwner = removals.goesWithOwner(slot);
    return { slot, reason: reasonFor(slot), replaced, withOwner, keptFor, isUndecided: isUndecided(run, slot) };
  });
  // Whatever can be known to fail does so before the first object is gone.
  await Promise.all(
    deletions.map((deletion) =>
      prepare(run, deletion).catch((error: unknown) => control.abort(error, deletion.slot.state.urn)),
    ),
  );

  const succeeded = new Map<Slot, Promise<boolean>>();
  for (const deletion of deletions) {
    const { slot } = deletion;
    const attempt = async (): Promise<boolean> => {
      const dependents = ledger.graph.dependents(slot);
      const before = await Promise.all(dependents.map(async (dependent) => succeeded.get(dependent)));
      const blocker = dependents[before.indexOf(false)];
      if (blocker) {
        if (!control.halted)
          slot.keptBecause = `\`${parseUrn(blocker.state.urn).name}\` is not deleted, and refers to it`;
        return false;
      }
      await destroy(run, deletion, (operation) => removals.record(deletion, operation));
      return true;
    };
    // `destroy` has reported the failure.
    succeeded.set(
      slot,
      attempt().catch(() => false),
    );
  }
  await Promise.all(succeeded.values());
  if (doubt?.error && withheld.some(({ state }) => ownsObject(state))) control.fail(doubt.error);
}

/** In a set, the stacks that use this one's outputs first move to the new ones, as resources in one stack would. */
async function mayDelete(
  run: Pick<Run, "control" | "ledger" | "set" | "settings">,
  toDelete: readonly Slot[],
): Promise<boolean> {
  const { set, control, settings } = run;
  if (!set || settings.dryRun || !toDelete.some(({ state }) => ownsObject(state))) return true;
  await persist(run);
  const because = await control.unlessHalted(set.awaitDependents(control.failed));
  if (because) for (const slot of toDelete) slot.keptBecause = because;
  return because === undefined;
}

async function prepare(run: Pick<Run, "hooks" | "plan" | "providers">, deletion: Deletion): Promise<void> {
  const { state, actingProvider } = deletion.slot;
  run.plan.permit(deletionStep(deletion));
  if (runsDeleteHooks(state)) run.hooks.assertDeleteHooksExist(state);
  if (callsProvider(deletion)) await run.providers.get(actingProvider ?? state.provider, state.extensionRef);
}

function reasonFor({ state, initial, age }: Slot): StepReason | undefined {
  if (state.pendingReplacement) return undefined;
  if (!state.delete) return { kind: "removed" };
  return initial.delete && age === "Old" ? { kind: "pending-delete" } : undefined;
}
