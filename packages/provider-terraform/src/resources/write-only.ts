// Write-only attributes, which are in a configuration and never in a state.
import type { PropertyPath } from "@purlin/model";
import type { Type } from "../schema/types.js";
import { childOf, isEqual, isRecord, mapParts, recordOf, typeAt, type Value } from "../values/value.js";

/** Whether a Terraform path leads to a write-only attribute, or into one. */
export function isWriteOnly(type: Type | undefined, [step, ...rest]: PropertyPath): boolean {
  if (!type || step === undefined) return false;
  const field = type.kind === "object" ? type.fields.find(({ name }) => name === step) : undefined;
  return field?.writeOnly === true || isWriteOnly(typeAt(type, step), rest);
}

export function withoutWriteOnly(type: Type, value: Value): Value {
  if (type.kind !== "object" || !isRecord(value)) return mapParts(type, value, withoutWriteOnly);
  return recordOf(type.fields, (field) =>
    field.writeOnly ? null : withoutWriteOnly(field.type, childOf(value, field.name)),
  );
}

/** Whether two configurations have the same value at a Terraform path. */
export function isSameAt(type: Type, before: Value, after: Value, [step, ...rest]: PropertyPath): boolean {
  const inner = step === undefined || type.kind === "set" ? undefined : typeAt(type, step);
  if (step === undefined || !inner) return isEqual(type, before, after);
  return isSameAt(inner, childOf(before, step), childOf(after, step), rest);
}
