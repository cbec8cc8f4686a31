import {
  present,
  maskSecrets,
  type PropertyMap,
  type ResourceState,
  type StepMetadata,
  type StepOp,
  type StepReason,
  type StepState,
  toStoredProperties,
} from "@purlin/model";
import type { Diff } from "../decide/diff.js";

export type Step = {
  readonly op: StepOp;
  readonly reason?: StepReason | undefined;
  readonly diff?: Diff | undefined;
  /** A deletion that comes before its replacement. */
  readonly early?: boolean | undefined;
} & (
  | { readonly old?: ResourceState | undefined; readonly new: ResourceState }
  | { readonly old: ResourceState; readonly new?: undefined }
);

const PARTS_OF_A_REPLACEMENT: ReadonlySet<StepOp> = new Set([
  "create-replacement",
  "delete-replaced",
  "discard-replaced",
  "read-replacement",
  "import-replacement",
  "remove-pending-replace",
]);

export function subjectOf(step: Step): ResourceState {
  return step.new ? step.new : step.old;
}

/** A deletion that is left over from an earlier update has no `replace` step to stand for it. */
export function isLogical(step: Step): boolean {
  return !PARTS_OF_A_REPLACEMENT.has(step.op) || step.reason?.kind === "pending-delete";
}

export function describeStep(step: Step, showSecrets: boolean): StepMetadata {
  const { urn, type, provider = "" } = subjectOf(step);
  return {
    op: step.op,
    urn,
    type,
    old: step.old ? describeState(step.old, showSecrets) : null,
    new: step.new ? describeState(step.new, showSecrets) : null,
    detailedDiff: step.diff?.detailed ?? null,
    provider,
    ...present({
      keys: step.diff?.replaceKeys,
      diffs: step.diff?.changedKeys,
      logical: isLogical(step),
      reason: step.reason,
    }),
  };
}

function describeState(state: ResourceState, showSecrets: boolean): StepState {
  const { type, urn, id = "", parent = "", provider = "", custom, protect, taint, external, retainOnDelete } = state;
  const { initErrors, dependencies, propertyDependencies, sourcePosition } = state;
  const values = (map: PropertyMap = {}): StepState["inputs"] =>
    showSecrets ? toStoredProperties(map) : maskSecrets(toStoredProperties(map));
  return {
    ...{ type, urn, id, parent, provider, inputs: values(state.inputs), outputs: values(state.outputs) },
    ...present({ custom, delete: state.delete, protect, taint, external, retainOnDelete, hideDiffs: state.hideDiff }),
    ...present({ initErrors, dependencies, propertyDependencies, sourcePosition }),
  };
}
