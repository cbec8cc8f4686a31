import {
  findStoredSecrets,
  maskLike,
  maskSecrets,
  present,
  type PropertyMap,
  type ResourceState,
  type StepMetadata,
  type StepOp,
  type StepReason,
  type StepState,
  toStoredProperties,
} from "@purlin/model";
import type { Diff } from "../decide/diff.js";
import type { Redactor } from "./redactor.js";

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

/** Without a redactor, secrets are in plain. */
export function describeStep(step: Step, redactor: Redactor | undefined): StepMetadata {
  const { urn, type, provider = "" } = subjectOf(step);
  const [old = null, next = null] = [step.old, step.new].map((state) => state && describeState(state, redactor));
  return {
    op: step.op,
    urn,
    type,
    old: redactor ? hiddenLike(old, next) : old,
    new: redactor ? hiddenLike(next, old) : next,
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

/** A diff hides both sides when either is secret. */
function hiddenLike(state: StepState | null, other: StepState | null): StepState | null {
  if (!state || !other || findStoredSecrets([other.inputs, other.outputs]).length === 0) return state;
  return {
    ...state,
    inputs: maskLike(state.inputs, other.inputs),
    outputs: maskLike(maskLike(state.outputs, other.outputs), other.inputs),
  };
}

function describeState(state: ResourceState, redactor: Redactor | undefined): StepState {
  const { type, urn, id = "", parent = "", provider = "", custom, protect, taint, external, retainOnDelete } = state;
  const { dependencies, propertyDependencies, sourcePosition } = state;
  const text = (given: string): string => redactor?.redact(given) ?? given;
  const values = (map: PropertyMap = {}): StepState["inputs"] =>
    redactor ? redactor.redactValues(maskSecrets(toStoredProperties(map))) : toStoredProperties(map);
  return {
    type,
    urn,
    id: text(id),
    parent,
    provider,
    inputs: values(state.inputs),
    outputs: values(state.outputs),
    ...present({ custom, delete: state.delete, protect, taint, external, retainOnDelete, hideDiffs: state.hideDiff }),
    ...present({ initErrors: state.initErrors?.map(text), dependencies, propertyDependencies, sourcePosition }),
  };
}
