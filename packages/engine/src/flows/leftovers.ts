// What the summary says beyond its counts.
import { hasObject, isPurlinError, present, type ResourceState, type SummaryEvent } from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";

export type Leftovers = Pick<SummaryEvent, "gone" | "withheld" | "undecided">;

export function ownsObject(state: ResourceState): boolean {
  return hasObject(state) && !state.external && !state.pendingReplacement;
}

/** The objects that are deleted and not yet created again, and those that were to be deleted and are still there. */
export function findLeftovers({
  ledger,
  control,
  reporter,
  scope,
  settings,
}: Pick<Run, "ledger" | "control" | "reporter" | "scope" | "settings">): Leftovers {
  const entries = [...ledger.base, ...ledger.added].filter(({ removed }) => !removed);
  const isUpdate = settings.operation === Operation.OPERATION_UPDATE;
  const isRealUpdate = isUpdate && !settings.dryRun;
  // After any other stop, most of what is undeclared is only what the program did not get to.
  const listsUndeclared = settings.options.continueOnError || isPurlinError(control.firstError, "PROGRAM_INCOMPLETE");
  const afterStop = ({ state, claimedBy, age }: Slot): string | undefined => {
    if (!isUpdate || !control.halted || !scope.includes(state.urn)) return undefined;
    if (state.delete) return isRealUpdate ? "it is replaced, and the update stopped before its deletion" : undefined;
    return age === "Old" && !claimedBy && listsUndeclared
      ? "the program did not finish, and may still want it"
      : undefined;
  };
  // A preview lists only what its own delete-before-replace would leave deleted.
  const isListed = (slot: Slot): boolean => isRealUpdate || (slot.lostObject && !slot.claimedBy && !control.halted);
  const gone = entries.filter(
    (slot) => isListed(slot) && hasObject(slot.state) && slot.state.pendingReplacement && !slot.state.delete,
  );
  const withheld = entries.flatMap((slot) => {
    const because = ownsObject(slot.state) && (slot.keptBecause ?? afterStop(slot));
    return because ? { urn: slot.state.urn, because } : [];
  });
  const undecided = reporter.undecided
    .filter((state) => ownsObject(state) && !state.retainOnDelete)
    .map(({ urn }) => urn);
  return present({ gone: gone.map(({ state }) => state.urn), withheld, undecided });
}
