// Converts a Terraform plan to the engine's diff.
import {
  formatPropertyPath,
  isList,
  pathOutsideSecrets,
  type PropertyMap,
  type PropertyPath,
  setOwn,
  Unknown,
} from "@purlin/model";
import {
  type DiffResponse,
  DiffResponse_DiffChanges as Changes,
  type PropertyDiff,
  PropertyDiff_Kind as Kind,
} from "@purlin/protocol/pulumi/provider";
import { isSettable, type ObjectType, type Type } from "../schema/types.js";
import { toPropertyPath } from "../values/properties.js";
import { childOf, isEqual, isRecord, openDynamic, typeAt, type Value } from "../values/value.js";
import { isWriteOnly } from "./write-only.js";

export interface PlannedChange {
  readonly prior: Value;
  readonly config: Value;
  readonly planned: Value;
  /** The Terraform paths at which a change requires a replacement. */
  readonly replacing: readonly PropertyPath[];
}

interface Difference {
  /** The path, with Terraform's names. */
  readonly path: PropertyPath;
  readonly kind: "add" | "delete" | "update";
  /** The provider recomputes this value as a result of some other change. */
  readonly isConsequence: boolean;
}

const KINDS = {
  add: [Kind.ADD, Kind.ADD_REPLACE],
  delete: [Kind.DELETE, Kind.DELETE_REPLACE],
  update: [Kind.UPDATE, Kind.UPDATE_REPLACE],
} as const;

/**
 * Returns the paths that force a replacement. A provider may also list unchanged paths, which do not. A write-only
 * attribute is null in both states, so there the provider's word counts.
 */
export function replacingPaths(type: ObjectType, { prior, planned, replacing }: PlannedChange): PropertyPath[] {
  return replacing.filter((path) => isWriteOnly(type, path) || differsAt(type, prior, planned, path));
}

/** Builds the diff. `marked` are the old outputs and the new inputs, which show where the secrets are. */
export function toDiff(type: ObjectType, change: PlannedChange, marked: readonly PropertyMap[]): Partial<DiffResponse> {
  const replacing = replacingPaths(type, change);
  const all = [...differences(type, change.prior, change.planned, change.config, [])];
  for (const path of replacing) if (isWriteOnly(type, path)) all.push({ path, kind: "update", isConsequence: false });
  const replaces = ({ path }: Difference): boolean =>
    replacing.some((other) => other.every((step, at) => at >= path.length || step === path[at]));
  const causes = all.filter(({ isConsequence }) => !isConsequence);
  const needsConsequences = causes.length === 0 || (replacing.length > 0 && !causes.some(replaces));

  const detailedDiff: Record<string, PropertyDiff> = {};
  const changedKeys = new Set<string>();
  const replaceKeys = new Set<string>();
  // Several differences can map to one property path. Those that replace are sorted last, so that they win.
  for (const difference of (needsConsequences ? all : causes).sort(
    (a, b) => Number(replaces(a)) - Number(replaces(b)),
  )) {
    const whole = toPropertyPath(type, difference.path);
    const path = pathOutsideSecrets(whole, ...marked);
    const [plain, replacingKind] = KINDS[path.length < whole.length ? "update" : difference.kind];
    setOwn(detailedDiff, formatPropertyPath(path), {
      kind: replaces(difference) ? replacingKind : plain,
      inputDiff: false,
    });
    changedKeys.add(String(path[0]));
    if (replaces(difference)) replaceKeys.add(String(path[0]));
  }
  return {
    changes: all.length > 0 ? Changes.DIFF_SOME : Changes.DIFF_NONE,
    diffs: [...changedKeys],
    replaces: [...replaceKeys],
    detailedDiff,
    hasDetailedDiff: true,
  };
}

function* differences(
  type: Type,
  prior: Value,
  planned: Value,
  config: Value,
  path: PropertyPath,
): Iterable<Difference> {
  if (isEqual(type, prior, planned)) return;
  const keys = keysOfBoth(type, prior, planned);
  if (keys.length === 0) {
    const isNothing = (value: Value): boolean => value === null || (isList(value) && value.length === 0);
    const kind = isNothing(prior) === isNothing(planned) ? "update" : isNothing(prior) ? "add" : "delete";
    yield { path, kind, isConsequence: planned instanceof Unknown && config === null };
    return;
  }
  let isExplained = false;
  for (const key of keys) {
    const inner = typeAt(type, key) ?? type;
    const isComputedOnly =
      type.kind === "object" && type.fields.some((field) => field.name === key && !isSettable(field));
    for (const difference of differences(inner, childOf(prior, key), childOf(planned, key), childOf(config, key), [
      ...path,
      key,
    ])) {
      isExplained = true;
      yield isComputedOnly ? { ...difference, isConsequence: true } : difference;
    }
  }
  // No part differs, so a null item was added or removed.
  if (!isExplained) yield { path, kind: "update", isConsequence: false };
}

/** Returns the keys to compare one by one, or none if the two values are compared as a whole. */
function keysOfBoth(type: Type, prior: Value, planned: Value): (string | number)[] {
  if (type.kind === "set" || type.kind === "dynamic") return [];
  if (isRecord(prior) && isRecord(planned)) return [...new Set([...Object.keys(prior), ...Object.keys(planned)])];
  if (!isList(prior) || !isList(planned)) return [];
  return Array.from({ length: Math.max(prior.length, planned.length) }, (_, index) => index);
}

function differsAt(type: Type, prior: Value, planned: Value, path: PropertyPath): boolean {
  const [step, ...rest] = path;
  if (step === undefined || type.kind === "set") return !isEqual(type, prior, planned);
  if (type.kind === "dynamic") {
    if (!isRecord(prior) || !isRecord(planned)) return !isEqual(type, prior, planned);
    const before = openDynamic(prior);
    const after = openDynamic(planned);
    const at = ({ value }: { value: Value }): string => JSON.stringify(path.reduce(childOf, value));
    return at(before) !== at(after);
  }
  const inner = typeAt(type, step);
  return inner !== undefined && differsAt(inner, childOf(prior, step), childOf(planned, step), rest);
}
