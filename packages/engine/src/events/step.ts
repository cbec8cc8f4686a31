import {
  carrySecrets,
  containsSecrets,
  diffValues,
  displayedId,
  findStoredSecrets,
  formatPropertyPath,
  getAtPath,
  getOwn,
  maskLike,
  pathOutsideSecrets,
  present,
  type PropertyDiff,
  type PropertyMap,
  type ResourceState,
  setOwn,
  type StepMetadata,
  type StepOp,
  type StepReason,
  type StepState,
  toStoredProperties,
  tryParsePropertyPath,
  valuesEqual,
} from "@purlin/model";
import type { Diff } from "../decide/diff.js";
import { withSecretOutputs } from "../decide/secret-marks.js";
import { withDeclaredSecrets } from "../secrets/texts.js";
import type { Redactor } from "./redactor.js";

export type Step = {
  readonly op: StepOp;
  readonly reason?: StepReason | undefined;
  readonly diff?: Diff | undefined;
  /** A deletion that comes before its replacement. */
  readonly early?: boolean | undefined;
  /** A replacement whose old object is deleted before the new one exists. */
  readonly deletesFirst?: boolean | undefined;
  /** A deletion that may not happen. A plan allows it, and only the summary shows it. */
  readonly isUndecided?: boolean | undefined;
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
  const states = [redactor ? withNewMarks(step) : step.old, step.new];
  const [old = null, next = null] = states.map((state) => state && describeState(state, redactor));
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
      deletesFirst: step.deletesFirst,
    }),
  };
}

/** The paths at which a step changes the outputs. A secret counts as one value. */
export function changedOutputs(step: Step): string[] {
  const olds = step.old?.outputs ?? {};
  const news = step.new?.outputs ?? {};
  return diffValues(toStoredProperties(olds), toStoredProperties(news))
    .filter(({ path }) => !valuesEqual(getAtPath(olds, path) ?? null, getAtPath(news, path) ?? null))
    .map(({ path }) => formatPropertyPath(path));
}

/** The keys inside a secret are part of it, so each path of a diff or a reason ends where a secret starts. */
export function withoutSecretPaths(step: Step): Step {
  const { diff, reason } = step;
  if (!diff?.detailed && !(reason && "paths" in reason)) return step;
  const roots = [step.old, step.new].flatMap((state) => [state?.inputs ?? {}, state?.outputs ?? {}]);
  const cut = (text: string): string => {
    const path = tryParsePropertyPath(text) ?? [];
    const outside = pathOutsideSecrets(path, ...roots);
    return outside.length < path.length ? formatPropertyPath(outside) : text;
  };
  const cutAll = (paths: readonly string[]): string[] => [...new Set(paths.map(cut))];
  const detailed: Record<string, PropertyDiff> = {};
  for (const [text, entry] of Object.entries(diff?.detailed ?? {})) {
    const path = cut(text);
    const replaces = [entry, getOwn(detailed, path)].some((one) => one?.diffKind.endsWith("-replace"));
    setOwn(detailed, path, path === text ? entry : { ...entry, diffKind: replaces ? "update-replace" : "update" });
  }
  return {
    ...step,
    diff: diff && {
      ...diff,
      changedKeys: cutAll(diff.changedKeys),
      replaceKeys: cutAll(diff.replaceKeys),
      detailed: diff.detailed && detailed,
    },
    reason: reason && "paths" in reason ? { ...reason, paths: cutAll(reason.paths) } : reason,
  };
}

/** The old state, with the marks of the inputs that the program has only now made secret. */
function withNewMarks({ old, new: next }: Step): ResourceState | undefined {
  if (!old?.inputs || !next?.inputs || !containsSecrets(next.inputs)) return old;
  return { ...old, inputs: carrySecrets(old.inputs, next.inputs) };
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

function describeState(given: ResourceState, redactor: Redactor | undefined): StepState {
  // An entry that another tool or an earlier release wrote may lack marks.
  const state = redactor && given.custom ? withSecretOutputs(given) : given;
  const { type, urn, parent = "", provider = "", custom, protect, taint, external, retainOnDelete } = state;
  const { dependencies, propertyDependencies, sourcePosition } = state;
  const text = (message: string): string => redactor?.redact(message, urn) ?? message;
  const values = (map: PropertyMap = {}): StepState["inputs"] =>
    redactor ? redactor.redactProperties(withDeclaredSecrets(map, state)) : toStoredProperties(map);
  return {
    type,
    urn,
    id: redactor ? redactor.redactValue(displayedId(state) ?? "") : (state.id ?? ""),
    parent,
    provider,
    inputs: values(state.inputs),
    outputs: values(state.outputs),
    ...present({ custom, delete: state.delete, protect, taint, external, retainOnDelete, hideDiffs: state.hideDiff }),
    ...present({ initErrors: state.initErrors?.map(text), dependencies, propertyDependencies, sourcePosition }),
  };
}
