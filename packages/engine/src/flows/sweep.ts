import type { ResourceState, StepReason } from "@purlin/model";
import { append } from "../ledger/graph.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { callsProvider, type Deletion, deletionStep, destroy, runsDeleteHooks } from "../steps/delete.js";
import { Departures } from "./departures.js";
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
    const entryOnly = departures.rides(slot) || (await isImportedElsewhere(run, slot.state, imported));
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

function importedObjects({ ledger }: Run, doomed: ReadonlySet<Slot>): Map<string, ResourceState[]> {
  const imported = new Map<string, ResourceState[]>();
  for (const slot of [...ledger.base, ...ledger.added]) {
    const { state } = slot;
    if (state.importID && !slot.removed && !state.delete && !doomed.has(slot))
      append(imported, objectKey(state), state);
  }
  return imported;
}

/** Dropping a resource and importing its object under another name must not delete that object. */
async function isImportedElsewhere(
  run: Run,
  state: ResourceState,
  imported: ReadonlyMap<string, ResourceState[]>,
): Promise<boolean> {
  if (state.pendingReplacement) return false;
  for (const other of imported.get(objectKey(state)) ?? []) {
    if (other.pendingReplacement || (await run.providers.moveReplaces(state.provider, other.provider))) continue;
    return true;
  }
  return false;
}
