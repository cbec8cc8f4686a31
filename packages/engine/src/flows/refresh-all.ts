import type { Slot } from "../ledger/slot.js";
import { persist, type Run } from "../run/run.js";
import { refresh } from "../steps/refresh.js";

/** Refreshes the chosen entries of the base state that are in scope and have not been read yet. */
export async function refreshAll(run: Run, chosen: (slot: Slot) => boolean, counted: boolean): Promise<void> {
  const slots = run.ledger.base.filter(
    (slot) => !slot.removed && !slot.refreshed && run.scope.includes(slot.state.urn) && chosen(slot),
  );
  await Promise.all(
    slots.map((slot) =>
      run.control.spans
        .resource(slot.state, () => refresh(run, slot, counted))
        .catch((error: unknown) => run.control.fail(error, slot.state.urn)),
    ),
  );
  await persist(run);
}
