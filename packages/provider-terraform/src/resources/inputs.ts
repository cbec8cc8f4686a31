// Derives a program's inputs from a Terraform state.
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

/** Takes the values at ignored paths from the state, as Terraform does. The engine only restores the old inputs. */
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

/** Returns the old inputs, updated with the object's drift. A computed attribute that was not set stays unset. */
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

/**
 * Derives inputs for an import. A state may set attributes that conflict, so those that fail validation are dropped in
 * turn.
 */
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
    const candidates = type.fields.filter(
      ({ property, optional }) => optional && refused.has(property) && property in inputs,
    );
    const dropped =
      candidates.find(({ property }) => isBlank(inputs[property])) ??
      candidates.find(({ deprecated }) => deprecated) ??
      candidates.findLast(({ computed }) => computed) ??
      candidates.at(-1);
    if (!dropped) return inputs;
    inputs = mapValues(inputs, (value, key) => (key === dropped.property ? undefined : value));
  }
}

function isEmpty(value: PropertyValue): boolean {
  return value === "" || ((isList(value) || isPropertyMap(value)) && Object.keys(value).length === 0);
}

/** Whether this is a zero value, which terraform-plugin-sdk stores for an attribute that is not set. */
function isBlank(value: PropertyValue | undefined): boolean {
  return !value || isEmpty(value);
}
