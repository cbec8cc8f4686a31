// The inputs that would give a state.
import { getOwn, isList, mapValues, type PropertyMap, tryParsePropertyPath, valuesEqual } from "@purlin/model";
import { isSettable, type ObjectType } from "../schema/types.js";
import { toConfiguration } from "../values/configuration.js";
import { toProperties } from "../values/properties.js";
import { isRecord, type Value } from "../values/value.js";
import type { RemoteObject } from "./remote-object.js";

export function settableProperties(type: ObjectType, state: Value): PropertyMap {
  return toProperties(type, state, (field, value) => isSettable(field) && !(field.block && isEmpty(value)));
}

/** The old inputs, with what has changed in the object. What they leave to the provider stays left to it. */
export function refreshedInputs(type: ObjectType, inputs: PropertyMap, before: Value, after: Value): PropertyMap {
  const was = settableProperties(type, before);
  const now = settableProperties(type, after);
  const refreshed = { ...inputs };
  for (const { property, computed } of type.fields) {
    const value = getOwn(now, property);
    if (valuesEqual(getOwn(was, property), value)) continue;
    if (getOwn(inputs, property) === undefined && (computed || isBlank(value))) continue;
    if (value === undefined) delete refreshed[property];
    else refreshed[property] = value;
  }
  return refreshed;
}

/** A state has values for settings that exclude each other, so those that the provider refuses go, one by one. */
export async function importedInputs(object: RemoteObject, state: Value): Promise<PropertyMap> {
  const { type } = object.member;
  let inputs = toProperties(
    type,
    state,
    (field, value) => isSettable(field) && !((field.block || field.computed) && isEmpty(value)),
  );
  for (;;) {
    const failures = await object.validate(toConfiguration(type, inputs).config, { warns: false });
    const refused = new Set(failures.map(({ property }) => tryParsePropertyPath(property)?.[0]));
    const suspects = type.fields.filter(
      ({ property, optional }) => optional && refused.has(property) && property in inputs,
    );
    const culprit =
      suspects.find(({ property }) => isBlank(inputs[property])) ??
      suspects.find(({ deprecated }) => deprecated) ??
      suspects.findLast(({ computed }) => computed) ??
      suspects.at(-1);
    if (!culprit) return inputs;
    inputs = mapValues(inputs, (value, key) => (key === culprit.property ? undefined : value));
  }
}

function isEmpty(value: Value): boolean {
  return value === "" || ((isList(value) || isRecord(value)) && Object.keys(value).length === 0);
}

/** What the older of Terraform's two SDKs stores for a setting that is not set. */
function isBlank(value: PropertyMap[string] | undefined): boolean {
  return !value || isEmpty(value as Value);
}
