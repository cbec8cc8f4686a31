import type { ResourceState, StepReason, Urn } from "@purlin/model";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { callsProvider, type Deletion, deletionStep, destroy, runsDeleteHooks } from "../steps/delete.js";
import { Departures } from "./removals.js";
import { planSweep } from "./sweep-plan.js";

/** Deletes what the stack no longer wants. If one deletion fails, all that it needs stays too. */
export async function sweep(run: Run): Promise<void> {
  const { ledger, control } = run;
  const doomed = planSweep(run);
  if (control.halted) return;
  const departures = new Departures(run, doomed);
  const imported = importedObjects(run, new Set(doomed));
  const deletions: Deletion[] = [];
  for (const slot of doomed) {
    const entryOnly = departures.rides(slot) || isImportedElsewhere(run, slot.state, imported);
    deletions.push({ slot, reason: reasonFor(slot), replaced: slot.state.delete === true, entryOnly });
  }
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
      const before = await Promise.all(
        ledger.graph.dependents(slot).flatMap((dependent) => succeeded.get(dependent) ?? []),
      );
      if (before.includes(false)) return false;
      await destroy(run, deletion, (operation) => departures.record(deletion, operation));
      return true;
    };
    // `destroy` has reported the failure.
    succeeded.set(
      slot,
      attempt().catch(() => false),
    );
  }
  await Promise.all(succeeded.values());
}

async function prepare(run: Run, deletion: Deletion): Promise<void> {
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

function objectKey({ type, id }: ResourceState): string {
  return JSON.stringify([type, id]);
}

function importedObjects({ ledger }: Run, doomed: ReadonlySet<Slot>): Map<string, Urn> {
  const imported = new Map<string, Urn>();
  for (const slot of [...ledger.base, ...ledger.added]) {
    const { state } = slot;
    const isLive = !slot.removed && !state.delete && !state.pendingReplacement && !doomed.has(slot);
    if (isLive && state.importID) imported.set(objectKey(state), state.urn);
  }
  return imported;
}

/**
 * Dropping a resource and importing its object under another name must not delete that object. Two providers may or
 * may not reach the same one, and leaving an object is the lesser harm.
 */
function isImportedElsewhere({ reporter }: Run, state: ResourceState, imported: ReadonlyMap<string, Urn>): boolean {
  const other = state.pendingReplacement || state.external ? undefined : imported.get(objectKey(state));
  if (other)
    reporter.log("warning", `its object is not deleted, because ${other} has imported the ID "${state.id}"`, {
      urn: state.urn,
    });
  return other !== undefined;
}
