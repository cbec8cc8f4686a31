// The options that keep an object from being deleted: `protect`, `retainOnDelete` and `import`. Each takes effect in
// the update that adds it.
import { containsUnknowns, PurlinError, type ResourceState } from "@purlin/model";
import type { Goal } from "../decide/goal.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { isProtected, protectedError } from "../steps/delete.js";
import { followersOf } from "../steps/succession.js";
import { untargetedDependent } from "./untargeted.js";

/** Deleting the old object also ends the objects that are `deletedWith` it, so those have to be ours to replace. */
export function assertReplaceable(
  run: Pick<Run, "ledger" | "scope" | "settings">,
  old: Slot,
  wanted: ResourceState,
): void {
  const { urn, pendingReplacement, external } = old.state;
  if (pendingReplacement || external) return;
  // A read has no options, so the one on record counts.
  if (isProtected(run, wanted.external ? old.state : wanted))
    throw protectedError(old.state, "this change would replace it");
  for (const { state, busy, leftBecause } of followersOf(run, old)) {
    // A step is at work on a busy entry, unless it is only being read for the program.
    if (state.deletedWith !== urn || (busy && leftBecause !== "untargeted")) continue;
    assertCanGoAlong(run, state, `it would be deleted along with ${urn}, which is being replaced`);
    if (!run.scope.includes(state.urn)) throw untargetedDependent(run, state, old.state);
  }
}

/** For an entry that the program has not declared yet, so that its options on record are all that is known. */
export function assertCanGoAlong(run: Pick<Run, "settings">, state: ResourceState, consequence: string): void {
  if (isProtected(run, state)) throw protectedError(state, consequence);
  if (state.importID)
    throw importedError(state, consequence, "remove the option, run `purlin up`, and then make this change");
}

/** An object that the program names in `import` is one that it wants. */
export function assertNotImported(
  { settings, reporter }: Pick<Run, "settings" | "reporter">,
  { wanted, importId }: Goal,
  old: Slot,
): void {
  if (!importId || old.state.pendingReplacement) return;
  const error = importedError(wanted, "this change would replace it", "remove the option");
  // The values that are unknown now may turn out unchanged.
  if (!settings.dryRun || !containsUnknowns([wanted.inputs, wanted.replacementTrigger ?? null])) throw error;
  reporter.log("warning", `${error.message}, which the update will refuse`, { urn: wanted.urn, hint: error.hint });
}

/** Puts `retainOnDelete` on the old entries of a resource, before anything can delete their objects. */
export function retainOldObjects({ ledger }: Pick<Run, "ledger">, wanted: ResourceState, slots: readonly Slot[]): void {
  if (!wanted.retainOnDelete) return;
  for (const slot of slots) {
    if (!slot.removed && !slot.state.retainOnDelete && !slot.state.pendingReplacement)
      ledger.edit(slot, { ...slot.state, retainOnDelete: true });
  }
}

/**
 * A delete-before-replace deletes dependents before the program gets to declare them. Only the preview can see that
 * one of them gains an option in the same update, so it stops there.
 */
export function assertNotDeletedUnawares(run: Pick<Run, "settings">, { wanted, importId }: Goal, old: Slot): void {
  if (!run.settings.dryRun || !old.deletedFirstBecause || old.state.retainOnDelete || !wanted.custom) return;
  const option = isProtected(run, wanted) ? "protect" : wanted.retainOnDelete ? "retainOnDelete" : importId && "import";
  if (!option) return;
  throw new PurlinError(
    "RESOURCE_PROTECTED",
    `${wanted.urn} gains \`${option}\` in this update, which deletes it earlier on, for the replacement of another resource`,
    { hint: "Deploy the option by itself first." },
  );
}

function importedError({ urn }: ResourceState, consequence: string, remedy: string): PurlinError {
  return new PurlinError("IMPORT_WOULD_REPLACE", `${urn} has the \`import\` option, and ${consequence}`, {
    hint: `If its object should be deleted, ${remedy}.`,
  });
}
