import {
  containsUnknowns,
  type ResourceState,
  revealSecrets,
  STACK_TYPE,
  type StepReason,
  type Urn,
  valuesEqual,
} from "@purlin/model";
import { applyReplaceOnChanges, type Diff, replacingPaths } from "./diff.js";

export interface Change {
  readonly op: "same" | "update" | "replace";
  readonly reason: StepReason;
  readonly diff?: Diff;
}

export interface ReplacementFacts {
  readonly old: ResourceState;
  readonly wanted: ResourceState;
  /** Named by `--replace`. */
  readonly requested: boolean;
  readonly tainted: boolean;
  readonly wasReplaced: (urn: Urn) => boolean;
}

/** The reason for a replacement that no answer of the provider could avert. */
export function forcedReplacement(facts: ReplacementFacts): StepReason | undefined {
  const { old, wanted, wasReplaced } = facts;
  if (old.pendingReplacement) return { kind: "pending-replacement" };
  // A new root would start without the stack's outputs.
  if (wanted.type === STACK_TYPE) return undefined;
  if (old.external || old.custom !== wanted.custom) return { kind: "ownership" };
  if (facts.requested) return { kind: "requested" };
  if (wanted.deletedWith && wasReplaced(wanted.deletedWith)) return { kind: "deleted-with", urn: wanted.deletedWith };
  const leader = wanted.replaceWith?.find(wasReplaced);
  if (leader) return { kind: "replace-with", urn: leader };
  if (facts.tainted) return { kind: "tainted" };
  return triggerFired(old, wanted) ? { kind: "trigger" } : undefined;
}

/** Adding or removing a trigger does not fire it. */
function triggerFired(
  { replacementTrigger: before }: ResourceState,
  { replacementTrigger: now }: ResourceState,
): boolean {
  if (before === undefined || before === null || now === undefined || now === null) return false;
  return containsUnknowns(now) || !valuesEqual(revealSecrets(before), revealSecrets(now));
}

export function decideChange(old: ResourceState, wanted: ResourceState, providerDiff: Diff): Change {
  const diff = applyReplaceOnChanges(providerDiff, wanted.replaceOnChanges);
  const paths = replacingPaths(diff);
  if (paths.length > 0) return { op: "replace", diff, reason: { kind: "properties", paths } };
  const unready = (old.initErrors?.length ?? 0) > 0;
  if (unready && wanted.replaceOnChanges?.includes("*"))
    return { op: "replace", diff, reason: { kind: "init-errors" } };
  if (diff.changed) return { op: "update", diff, reason: { kind: "properties", paths: diff.changedKeys } };
  return unready
    ? { op: "update", diff, reason: { kind: "init-errors" } }
    : { op: "same", reason: { kind: "unchanged" } };
}

/** An `import` option counts once: not again for the object that it adopted, nor for that object's replacements. */
export function needsImport(importId: string, old: ResourceState | undefined): boolean {
  return !old || old.external === true || (old.importID !== importId && old.id !== importId);
}
