// The inputs that would give a state.
import {
  applyIgnoreChanges,
  getOwn,
  isList,
  isPropertyMap,
  mapValues,
  type PropertyMap,
  type PropertyValue,
  tryParsePropertyPath,
  valuesEqual,
} from "@purlin/model";
import { isSettable, type ObjectType } from "../schema/types.js";
import { toConfiguration } from "../values/configuration.js";
import { toProperties } from "../values/properties.js";
import type { Value } from "../values/value.js";
import type { RemoteObject } from "./remote-object.js";

export function settableProperties(type: ObjectType, state: Value): PropertyMap {
  return toProperties(type, state, {
    keepsDigits: true,
    keeps: (field, value) => isSettable(field) && !(field.block && isEmpty(value)),
  });
}

/** The engine has put back the old inputs. Terraform keeps what the object has, even if no input ever said so. */
export function ignoreChanges(
  type: ObjectType,
  news: PropertyMap,
  state: Value,
  paths: readonly string[],
): PropertyMap {
  if (paths.length === 0) return news;
  const neverStored = mapValues(news, (value, key) =>
    type.fields.some(({ property, writeOnly }) => writeOnly && property === key) ? value : undefined,
  );
  return applyIgnoreChanges(news, { ...settableProperties(type, state), ...neverStored }, paths);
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
  let inputs = toProperties(type, state, {
    keepsDigits: true,
    keeps: (field, value) =>
      field.required === true || (isSettable(field) && !((field.block || field.computed) && isEmpty(value))),
  });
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

function isEmpty(value: PropertyValue): boolean {
  return value === "" || ((isList(value) || isPropertyMap(value)) && Object.keys(value).length === 0);
}

/** What the older of Terraform's two SDKs stores for a setting that is not set. */
function isBlank(value: PropertyValue | undefined): boolean {
  return !value || isEmpty(value);
}
