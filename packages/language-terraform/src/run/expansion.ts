// `count`, `for_each` and `enabled`.
import { BigFloat, type Expression, type Value } from "@purlin/hcl";
import {
  BOOL,
  entriesOf,
  isKnown,
  marksOf,
  NUMBER,
  typeOf,
  Unknown,
  unmarked,
  withMarks,
  allMarksOf,
} from "@purlin/terraform-functions";
import type { Address, Key } from "../config/addresses.js";
import type { Repetition } from "../config/blocks.js";
import { refuse } from "../errors.js";
import { evaluate, evaluateAs } from "../expressions/evaluate.js";
import type { Scope } from "../expressions/scope.js";
import { isCollection } from "../expressions/values.js";
import { findResources } from "./names.js";
import type { Session } from "./session.js";

/** The engine is tested with a tenth of this in a whole stack. */
const MAX_INSTANCES = 100_000;

export interface Item {
  readonly key: Key | undefined;
  /** `count` or `each`. */
  readonly variables: readonly (readonly [string, Value])[];
}

/** Returns undefined if the instances are not known. */
export function itemsOf(repetition: Repetition | undefined, scope: Scope): Item[] | undefined {
  const single = [{ key: undefined, variables: [] }];
  if (!repetition) return single;
  const { kind, expression } = repetition;
  if (kind === "for_each") return itemsOfEach(expression, scope);
  const value = unmarked(evaluateAs(kind === "count" ? NUMBER : BOOL, expression, scope));
  if (value instanceof Unknown) return undefined;
  if (!(value instanceof BigFloat)) return value ? single : [];
  const length = value.toNumber();
  if (!value.isInteger || length < 0 || length > MAX_INSTANCES)
    refuse(expression.range, `"count" has to be a whole number from 0 to ${MAX_INSTANCES}`);
  return Array.from({ length }, (_, key) => itemAt(key));
}

export function itemAt(key: Key, value: Value = null): Item {
  const fields: Record<string, Value> = typeof key === "number" ? { index: BigFloat.of(key) } : { key, value };
  return { key, variables: [[typeof key === "number" ? "count" : "each", new Map(Object.entries(fields))]] };
}

function itemsOfEach(node: Expression, scope: Scope): Item[] | undefined {
  const marked = evaluate(node, scope);
  const collection = unmarked(marked);
  const isSet = typeOf(collection).kind === "set";
  if ((isSet ? allMarksOf(marked) : marksOf(marked)).isSensitive)
    refuse(
      node.range,
      '"for_each" cannot be sensitive, since its keys become names',
      "If the keys are no secret, use nonsensitive().",
    );
  if (collection instanceof Unknown || (isSet && !isKnown(collection))) return undefined;
  if (!isCollection(collection) || (Array.isArray(collection) && !isSet))
    refuse(
      node.range,
      `"for_each" ${collection === null ? "is null, and " : ""}has to be a map or a set of strings`,
      "toset() makes a set of a list.",
    );
  const entries = entriesOf(collection);
  if (entries.length > MAX_INSTANCES) refuse(node.range, `"for_each" has more than ${MAX_INSTANCES} elements`);
  return entries.map(([markedKey, value]) => {
    const key = unmarked(markedKey);
    return typeof key === "string"
      ? itemAt(key, withMarks(value, marksOf(marked)))
      : refuse(node.range, 'a set in "for_each" can hold only strings');
  });
}

/** Returns what a reference to the whole block gives. */
export function valueOfAll(
  repetition: Repetition | undefined,
  instances: readonly (readonly [Key | undefined, Value])[],
): Value {
  if (repetition?.kind === "for_each") return new Map(instances.map(([key, value]) => [String(key), value]));
  return repetition?.kind === "count" ? instances.map(([, value]) => value) : (instances[0]?.[1] ?? null);
}

/**
 * Handles a block whose instances are not known. Terraform refuses that. But a program's output is unknown as a whole
 * where Terraform would know its length, and so is that of a resource which this run leaves out.
 */
export async function leaveUndecided(
  session: Session,
  address: Address,
  { kind, expression }: Repetition,
): Promise<void> {
  const { componentName, isPreview } = session.options;
  if (componentName === undefined && isPreview && !session.lacksOutputs)
    refuse(
      expression.range,
      `"${kind}" depends on a value that is known only after the update`,
      "Let it depend on the configuration alone, or first deploy what it needs with --target.",
    );
  await session.support.markUndecided({ urns: await findResources(session, address) }, session.call);
  if (!session.lacksOutputs)
    await session.warn(
      expression.range,
      `"${kind}" is not known yet, so the update may create, change or delete instances that this preview does not show`,
    );
}
