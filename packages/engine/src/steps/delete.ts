import { hasObject, PurlinError, type ResourceState, type StepReason, type Urn } from "@purlin/model";
import type { Step } from "../events/step.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { mutate, perform, persistOutcome, withRetries } from "./perform.js";
import { readAgain } from "./read-object.js";
import { findHolder, liveEntriesWithId } from "./shared-objects.js";
import { oldViewsOf } from "./views.js";

export interface Deletion {
  readonly slot: Slot;
  readonly reason: StepReason | undefined;
  /** It comes before its replacement, while other steps are running. */
  readonly early?: boolean;
  /** A replacement follows, or has been made. */
  readonly replaced: boolean;
  /** The object is `deletedWith` another that is deleted too, and needs no call of its own. */
  readonly withOwner: boolean;
  /** Only the entry goes, and this is why the object stays. */
  readonly keptFor?: { readonly kind: "shared-object" | "owner-kept"; readonly urn: Urn } | undefined;
  /** A preview cannot tell whether the update will delete it. */
  readonly isUndecided?: boolean;
}

export function deletionStep(deletion: Deletion): Step {
  return deletion.isUndecided ? { ...certainStep(deletion), isUndecided: true } : certainStep(deletion);
}

function certainStep({ slot: { state, lostObject }, reason, replaced, early, keptFor }: Deletion): Step {
  const suffix = replaced ? "-replaced" : "";
  // It was deleted as half of a replacement that never came, so only this step tells the user that it is gone for good.
  if (lostObject && !replaced) return { op: "delete", old: state, reason: { kind: "removed" } };
  if (state.pendingReplacement) return { op: "remove-pending-replace", old: state, reason };
  if (state.external) return { op: `discard${suffix}`, old: state, reason, early };
  return { op: keptFor ? `discard${suffix}` : `delete${suffix}`, old: state, reason: keptFor ?? reason, early };
}

export function callsProvider({ slot: { state }, withOwner, keptFor }: Deletion): boolean {
  return (
    hasObject(state) && !withOwner && !keptFor && !state.external && !state.retainOnDelete && !state.pendingReplacement
  );
}

export function runsDeleteHooks(state: ResourceState): boolean {
  const { BeforeDelete, AfterDelete, OnError } = state.resourceHooks ?? {};
  return !state.pendingReplacement && [BeforeDelete, AfterDelete, OnError].some((names) => names?.length);
}

/** Deletes an object, and then calls `record` to say what becomes of its entry. */
export function destroy(run: Run, deletion: Deletion, record: (operation: number | undefined) => void): Promise<void> {
  const { slot } = deletion;
  const { state } = slot;
  const step = deletionStep(deletion);
  // A hook may empty or drain the object, which must not happen to one that is still wanted.
  const runsHooks = runsDeleteHooks(state) && deletion.keptFor?.kind !== "shared-object";
  const isReal = callsProvider(deletion) && !run.settings.dryRun;

  async function attempt(): Promise<number | undefined> {
    const provider = await run.providers.get(slot.actingProvider ?? state.provider, state.extensionRef);
    const { operation } = await mutate(run, { type: "deleting", resource: state }, () =>
      // The views go with their owner, whatever the provider reports about them.
      run.views.during(oldViewsOf(run, slot), [], (context) => provider.delete(state, context)),
    );
    return operation;
  }

  async function work(freeSlot?: () => void): Promise<void> {
    if (isReal && deletion.early) await assertStillUnshared(run, slot);
    if (runsHooks) await run.hooks.run("BeforeDelete", step);
    const operation = isReal ? await withRetries(run, step, "delete", attempt) : undefined;
    record(operation);
    if (operation !== undefined) await persistOutcome(run, state, freeSlot);
    run.reporter.finish(step);
    // The object is gone either way, so those that waited for that may go on.
    if (runsHooks)
      await run.hooks.run("AfterDelete", step).catch((error: unknown) => run.control.fail(error, state.urn));
  }

  return run.control.spans.resource(state, () =>
    perform(run, step, (freeSlot) => (isReal && deletion.early ? run.earlyDeletes.track(state, work) : work(freeSlot))),
  );
}

/** Another resource may have come to stand for the object since the deletion was planned. */
async function assertStillUnshared(run: Run, slot: Slot): Promise<void> {
  const added = liveEntriesWithId(run, slot.state).flatMap(({ age, state }) =>
    age === "New" && !state.external ? state : [],
  );
  const holder = await findHolder(run, slot, added);
  if (!holder) return;
  throw new PurlinError(
    "REPLACEMENT_BLOCKED",
    `its object is not deleted, because ${holder.urn} has just taken it over`,
    {
      hint: "Run the update again.",
    },
  );
}

/** Whether a delete-before-replace that ran beside a step has deleted the object that the step has recorded. */
export async function wasDeletedMeanwhile(run: Run, slot: Slot, since: number): Promise<boolean> {
  if (!(await run.earlyDeletes.overlapped(slot.state, since)) || (await readAgain(run, slot.state))) return false;
  run.ledger.markDeleted(slot);
  return true;
}

export function isProtected({ settings }: Pick<Run, "settings">, { protect }: ResourceState): boolean {
  return protect === true && !settings.options.ignoreProtect;
}

export function protectedError({ urn }: ResourceState, consequence: string): PurlinError {
  return new PurlinError("RESOURCE_PROTECTED", `${urn} is protected, and ${consequence}`, {
    hint: `If that is what you want, remove \`protect\` from it and run \`purlin up\`, or run \`purlin state unprotect '${urn}'\`.`,
  });
}
