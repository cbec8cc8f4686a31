import { hasObject, PurlinError, type ResourceState, type StepReason } from "@purlin/model";
import type { Step } from "../events/step.js";
import type { Slot } from "../ledger/slot.js";
import { persist, type Run } from "../run/run.js";
import { mutate, perform, withRetries } from "./perform.js";
import { oldViewsOf } from "./views.js";

export interface Deletion {
  readonly slot: Slot;
  readonly reason: StepReason | undefined;
  readonly early?: boolean;
  /** A replacement follows, or has been made. */
  readonly replaced: boolean;
  /** Only the entry goes: the object is deleted along with another, or another entry has it now. */
  readonly entryOnly?: boolean;
}

export function deletionStep({ slot: { state }, reason, replaced, early }: Deletion): Step {
  const suffix = replaced ? "-replaced" : "";
  if (state.pendingReplacement) return { op: "remove-pending-replace", old: state, reason };
  return { op: state.external ? `discard${suffix}` : `delete${suffix}`, old: state, reason, early };
}

export function callsProvider({ slot: { state }, entryOnly }: Deletion): boolean {
  return hasObject(state) && !entryOnly && !state.external && !state.retainOnDelete && !state.pendingReplacement;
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

  async function attempt(): Promise<number | undefined> {
    const provider = await run.providers.get(slot.actingProvider ?? state.provider, state.extensionRef);
    const { operation } = await mutate(run, { type: "deleting", resource: state }, () =>
      // The views go with their owner, whatever the provider reports about them.
      run.views.during(oldViewsOf(run, slot), [], (context) => provider.delete(state, context)),
    );
    return operation;
  }

  return perform(run, step, async () => {
    if (runsDeleteHooks(state)) await run.hooks.run("BeforeDelete", step);
    const operation =
      callsProvider(deletion) && !run.settings.dryRun ? await withRetries(run, step, "delete", attempt) : undefined;
    record(operation);
    if (operation !== undefined) await persist(run);
    run.reporter.finish(step);
    // The object is gone either way, so those that waited for that may go on.
    if (runsDeleteHooks(state))
      await run.hooks.run("AfterDelete", step).catch((error: unknown) => run.control.fail(error, state.urn));
  });
}

export function isProtected({ settings }: Run, { protect }: ResourceState): boolean {
  return protect === true && !settings.options.ignoreProtect;
}

export function protectedError({ urn }: ResourceState, consequence: string): PurlinError {
  return new PurlinError("RESOURCE_PROTECTED", `${urn} is protected, and ${consequence}`, {
    hint: `If that is what you want, remove \`protect\` from it and run \`purlin up\`, or run \`purlin state unprotect '${urn}'\`.`,
  });
}
