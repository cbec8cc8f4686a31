import {
  formatPropertyPath,
  fromStoredProperties,
  getOwn,
  isList,
  isPropertyMap,
  type PropertyPath,
  type PropertyValue,
  PurlinError,
  ResourceReference,
  type ResourceState,
  Secret,
  Unknown,
  unwrapSecret,
  type Urn,
  valuesEqual,
} from "@purlin/model";
import { type Step, subjectOf } from "../events/step.js";
import { goalOf, type PlannedOp, plannedOp, type StoredPlan } from "./format.js";
import { newSeed, type Plan } from "./plan.js";

/** A preview assumes the worst about unknown values, so the update may turn out to need less. */
const ALSO_ALLOWED_BY: Partial<Record<PlannedOp, readonly PlannedOp[]>> = {
  update: ["replace"],
  "delete-replaced": ["delete-first"],
  delete: ["delete-first"],
  discard: ["delete", "delete-first"],
  "discard-replaced": ["delete-replaced", "delete-first"],
};
const HARMLESS: readonly PlannedOp[] = ["same", "read", "refresh", "remove-pending-replace"];

/** Refuses whatever a saved plan does not have. The plan's secrets must be decrypted. */
export class PlanEnforcer implements Plan {
  constructor(readonly plan: StoredPlan) {}

  seedFor(urn: Urn): Uint8Array {
    const seed = this.plan.resources[urn]?.seed;
    return seed ? Buffer.from(seed, "base64") : newSeed();
  }

  admit(wanted: ResourceState): void {
    const goal = this.plan.resources[wanted.urn]?.goal;
    const path = goal && firstDifference(fromStoredProperties(goal), goalOf(wanted), []);
    if (path) throw violation(`${wanted.urn} differs from the plan in ${formatPropertyPath(path)}`);
  }

  permit(step: Step): void {
    const op = plannedOp(step);
    const { urn } = subjectOf(step);
    const planned = this.plan.resources[urn]?.ops ?? [];
    if (HARMLESS.includes(op) || planned.some((other) => other === op || ALSO_ALLOWED_BY[op]?.includes(other))) return;
    throw violation(`the plan has no ${op} of ${urn} (it has ${planned.join(", ") || "nothing"})`);
  }
}

function firstDifference(
  planned: PropertyValue = null,
  actual: PropertyValue = null,
  path: PropertyPath,
): PropertyPath | undefined {
  if (planned instanceof Unknown) return undefined;
  if (planned instanceof Secret || actual instanceof Secret) {
    // Keys inside a secret are secret too.
    return firstDifference(unwrapSecret(planned), unwrapSecret(actual), path) && path;
  }
  if (planned instanceof ResourceReference && planned.id === "") {
    return actual instanceof ResourceReference && actual.urn === planned.urn ? undefined : path;
  }
  let parts: [step: string | number, planned: PropertyValue | undefined, actual: PropertyValue | undefined][];
  if (isList(planned) && isList(actual) && planned.length === actual.length) {
    parts = planned.map((item, index) => [index, item, actual[index]]);
  } else if (isPropertyMap(planned) && isPropertyMap(actual)) {
    parts = Object.keys({ ...planned, ...actual }).map((key) => [key, getOwn(planned, key), getOwn(actual, key)]);
  } else {
    return valuesEqual(planned, actual) ? undefined : path;
  }
  for (const [step, before, after] of parts) {
    const found = firstDifference(before, after, [...path, step]);
    if (found) return found;
  }
  return undefined;
}

function violation(message: string): PurlinError {
  return new PurlinError("PLAN_VIOLATED", message, {
    hint: "Review a new plan from `purlin preview --save-plan FILE`.",
  });
}
