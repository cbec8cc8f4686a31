// Questions about values that may be unknown or marked.
import type { Value } from "@purlin/hcl";
import {
  allMarksOf,
  ANY,
  areEqual,
  areSameType,
  BOOL,
  convert,
  holdsAny,
  isKnown,
  mapElements,
  Marked,
  type Marks,
  marksOf,
  mergeMarks,
  type Type,
  typeOf,
  Unknown,
  unmarked,
  ValueError,
  withMarks,
} from "@purlin/terraform-functions";

export type Collection = Value[] | Map<string, Value>;

export function isCollection(value: Value): value is Collection {
  return Array.isArray(value) || value instanceof Map;
}

export function isUnknown(value: Value): boolean {
  return unmarked(value) instanceof Unknown;
}

/** Removes the marks at every depth. */
export function plain(value: Value): Value {
  if (value instanceof Marked) return plain(value.value);
  const { isSensitive, sources } = allMarksOf(value);
  return isCollection(value) && (isSensitive || sources.length > 0) ? mapElements(value, plain) : value;
}

/** Marks a result with everything that went into it. */
export function derivedFrom(result: Value, inputs: readonly Value[]): Value {
  return withMarks(result, mergeMarks(inputs.map(allMarksOf)));
}

export function sensitivityOf(value: Value): Marks {
  return { ...marksOf(value), sources: [] };
}

/** Converts a value, and returns undefined if that is not possible. */
export function tryConvert(value: Value, type: Type): Value | undefined {
  try {
    return convert(value, type);
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}

/** Returns an unknown value that stands for any one of these. It has a type only if they all agree on it. */
export function oneOf(candidates: readonly Value[]): Unknown {
  const [first = ANY, ...others] = candidates.filter((value) => value !== null).map(typeOf);
  const isAgreed = others.every((type) => !holdsAny(type) && areSameType(type, first));
  const isNotNull = candidates
    .map(unmarked)
    .every((value) => (value instanceof Unknown ? value.isNotNull : value !== null));
  return new Unknown(isAgreed && !holdsAny(first) ? first : ANY, isNotNull);
}

/** Compares two values. The answer is known if what is known of them rules out that they are equal. */
export function equals(left: Value, right: Value): Value {
  const [a, b] = [plain(left), plain(right)];
  if (isKnown(a) && isKnown(b)) return derivedFrom(areEqual(a, b), [left, right]);
  return derivedFrom(cannotEqual(a, b) || cannotEqual(b, a) ? false : new Unknown(BOOL, true), [left, right]);
}

function cannotEqual(a: Value, b: Value): boolean {
  if (a instanceof Unknown) {
    if (b === null) return a.isNotNull;
    if (typeof b === "string" && !b.startsWith(a.prefix)) return true;
    return !(b instanceof Unknown) && a.type.kind !== "any" && a.type.kind !== typeOf(b).kind;
  }
  if (b instanceof Unknown || !isCollection(a)) return false;
  const { kind } = typeOf(a);
  return !isCollection(b) || kind !== typeOf(b).kind || (kind !== "set" && [...a].length !== [...b].length);
}
