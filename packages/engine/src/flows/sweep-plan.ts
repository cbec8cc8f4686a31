import { hasObject, parseUrn, PurlinError, tryParseProviderReference } from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import { decideDeletions, type Deletions } from "../decide/deletions.js";
import type { Slot } from "../ledger/slot.js";
import type { Run } from "../run/run.js";
import { isProtected, protectedError } from "../steps/delete.js";
import type { Doubt } from "./completeness.js";
import { outOfScopeHint } from "./untargeted.js";

export interface SweepPlan {
  /** Dependents come first. */
  readonly toDelete: readonly Slot[];
  /** What would be deleted too, were it not for the doubt. */
  readonly withheld: readonly Slot[];
}

/** The entries to delete at the end of a run. It reports whatever stands in the way. */
export function planSweep(
  run: Pick<Run, "control" | "ledger" | "reporter" | "scope" | "settings" | "stacks">,
  doubt: Doubt | undefined,
): SweepPlan {
  const { ledger, control, settings } = run;
  const complete = doubt === undefined;
  const unwanted = findUnwanted(run, complete);
  const withheld = complete ? [] : [...findUnwanted(run, true)].filter((slot) => !unwanted.has(slot));
  for (const slot of withheld) slot.keptBecause = doubt?.because;
  const decide = (): Deletions<Slot> =>
    decideDeletions({
      entries: [
        ...ledger.base.filter((slot) => !slot.removed || slot.leftBecause === "failed"),
        ...ledger.added.filter((slot) => unwanted.has(slot)),
      ],
      needs: (slot) => ledger.graph.needs(slot),
      isUnwanted: (slot) => unwanted.has(slot),
      isUnfinished: (slot) =>
        slot.leftBecause === "failed" || slot.state.delete === true || (!complete && !slot.claimedBy),
      hasSuccessor: (urn) => ledger.successorOf(urn) !== undefined,
    });

  const isKept = (slot: Slot): boolean => isProtected(run, slot.state) && !slot.state.delete && !isUndecided(run, slot);
  for (const slot of decide().toDelete) {
    if (!isKept(slot)) continue;
    unwanted.delete(slot);
    if (!settings.options.excludeProtected)
      control.fail(protectedError(slot.state, "cannot be deleted"), slot.state.urn);
  }
  for (const slot of unwanted) if (isKept(slot)) unwanted.delete(slot);
  const { toDelete, spared } = decide();
  for (const [slot, by] of spared) explainSpared(run, slot, by);
  return { toDelete, withheld };
}

/**
 * Whether a preview cannot tell if a resource is wanted. The program may say so itself. And an `apply` does not run on
 * another stack's unknown output, so what it declares is missing.
 */
export function isUndecided({ stacks }: Pick<Run, "stacks">, slot: Slot): boolean {
  return (stacks.hasGivenUnknowns || slot.isUndecided) && !slot.state.delete && !slot.lostObject;
}

function findUnwanted(
  { ledger, scope, settings }: Pick<Run, "ledger" | "scope" | "settings">,
  complete: boolean,
): Set<Slot> {
  const destroying = settings.operation === Operation.OPERATION_DESTROY;
  const unwanted = new Set(ledger.added.filter((slot) => slot.state.delete && !slot.removed));
  const snippets = new Set(ledger.snippets.map(({ uuid }) => uuid));
  const awaited = ledger.pendingCreates.filter(({ purlin }) => purlin?.awaited);
  const awaitedProviders = new Set(
    awaited.map(({ resource }) => tryParseProviderReference(resource.provider ?? "")?.urn),
  );
  for (const slot of ledger.base) {
    const { urn, delete: replaced, snippetID } = slot.state;
    if (slot.removed || slot.leftBecause === "failed") continue;
    // Without it, a destroy could not look for the object that such a create may have begun.
    if (!destroying && !replaced && awaitedProviders.has(urn)) continue;
    // Pulumi runs the snippets of a state beside the program, so what they declare is wanted.
    if (!destroying && !replaced && snippetID && snippets.has(snippetID)) {
      slot.keptBecause = "a snippet of `pulumi do` declares it, which `purlin state promote` turns into code";
      continue;
    }
    if (!destroying && !replaced && !settings.dryRun && slot.isUndecided && !slot.claimedBy) {
      slot.keptBecause = "the program cannot tell yet whether it wants it";
      continue;
    }
    const follows = (): boolean =>
      settings.options.targetDependents &&
      !scope.excludes(urn) &&
      ledger.graph
        .needs(slot)
        .some((needed) => unwanted.has(needed) && (needed.initial.delete || scope.includes(needed.state.urn)));
    const goes = replaced
      ? !slot.initial.delete || scope.includes(urn) || follows()
      : complete && (destroying || !slot.claimedBy) && scope.includes(urn);
    if (goes) unwanted.add(slot);
  }
  // The others wait too, since one of them may be the owner that would take that object along.
  return !complete && !destroying && [...unwanted].some((slot) => mayBeRead(ledger, slot)) ? new Set() : unwanted;
}

/** Whether a `get` that the program has not reached may be of this object. A whole run would then have spared it. */
function mayBeRead(ledger: Run["ledger"], { state }: Slot): boolean {
  const isUnreached = (other: Slot): boolean =>
    other.age === "Old" && !other.claimedBy && other.state.external === true && !other.state.delete;
  return hasObject(state) && !state.external && ledger.entriesWithId(state).some(isUnreached);
}

function explainSpared(run: Pick<Run, "control" | "reporter" | "scope">, slot: Slot, by: Slot): void {
  const { scope, control, reporter } = run;
  const { state } = slot;
  const { urn } = by.state;
  slot.keptBecause = `\`${parseUrn(urn).name}\` stays and refers to it`;
  if (state.delete) return;
  if (!scope.includes(urn) && !scope.excludes(urn) && by.leftBecause !== "untargeted") {
    const message = `${state.urn} cannot be deleted while ${urn} refers to it`;
    control.fail(new PurlinError("TARGET_HAS_DEPENDENTS", message, { hint: outOfScopeHint(run, urn) }), state.urn);
  } else if (hasObject(state) && !control.failed) {
    reporter.log("warning", `it stays, because ${urn} stays and refers to it`, { urn: state.urn });
  }
}
