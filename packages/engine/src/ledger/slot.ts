import type { ResourceState, StepReason, Urn } from "@purlin/model";

/** One entry of the state, as it stands in this run. Only the ledger changes `state`, `initial`, `number` and `removed`. */
export class Slot {
  removed = false;
  /** The resource of the program that this entry was matched with. */
  claimedBy: Urn | undefined;
  /** Why a claimed entry was left as it is. */
  leftBecause: "untargeted" | "failed" | undefined;
  /** A provider from the program, to use instead of the one on record. */
  actingProvider: string | undefined;
  /** Why a delete-before-replace of another resource has deleted this one. */
  deletedFirstBecause: StepReason | undefined;
  /** That deletion was real: no other resource stands for the object. */
  lostObject = false;
  /** A delete-before-replace has claimed the entry, and is deleting its object. */
  beingDeleted = false;
  /** Why an entry that was to be deleted stays, as a clause for the summary. */
  keptBecause: string | undefined;
  /** The program cannot tell yet whether it wants the resource. */
  isUndecided = false;
  refreshed = false;
  /** Set while a registration or a deletion is at work on the entry. Never rejects. */
  busy: Promise<void> | undefined;
  /** As it was when the run, or the part of it after a refresh, began. A state migration counts as before that. */
  initial: ResourceState;

  constructor(
    public state: ResourceState,
    /** Old entries are numbered by their place in the base, and new ones by the operation that added them. */
    readonly age: "Old" | "New",
    public number: number,
    /** What the journal calls the entry. After a state migration, that is no longer its age and its number. */
    readonly address: { readonly age: "Old" | "New"; readonly number: number } = { age, number },
  ) {
    this.initial = state;
  }

  /** Gives the function that frees the slot again. */
  occupy(): () => void {
    let wake = (): void => undefined;
    this.busy = new Promise((resolve) => (wake = resolve));
    return () => {
      this.busy = undefined;
      wake();
    };
  }
}
