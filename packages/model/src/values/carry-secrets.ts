import { getOwn, isList, mapValues } from "../json.js";
import { isPropertyMap, type PropertyMap, type PropertyValue, Secret } from "./value.js";
import { asSecret, containsSecrets, someValue } from "./walk.js";

/** Marks each value secret whose namesake in `source` is, since a provider may echo a secret without its mark. */
export function carrySecrets(values: PropertyMap, source: PropertyMap | undefined): PropertyMap {
  return mapValues(values, (value, key) => markLike(value, getOwn(source, key)));
}

/** Marks the parts of `value` that are secret in `model`. */
export function markLike(value: PropertyValue, model: PropertyValue | undefined): PropertyValue {
  if (model === undefined || !containsSecrets(model)) return value;
  if (isPropertyMap(value) && isPropertyMap(model)) return carrySecrets(value, model);
  // The items of a list may have moved, so it keeps its own marks only if they cover all that was secret.
  const isCovered = !(model instanceof Secret) && containsSecrets(value) && !showsAny(value, secretLeaves(model));
  return isCovered ? value : asSecret(value);
}

/** The strings, numbers and booleans inside the secrets of a value. */
export function secretLeaves(value: PropertyValue): Set<PropertyValue> {
  const leaves = new Set<PropertyValue>();
  const collect = (part: PropertyValue): boolean => {
    if (typeof part !== "object") leaves.add(part);
    return false;
  };
  someValue(value, (part) => part instanceof Secret && someValue(part.value, collect));
  return leaves;
}

function showsAny(value: PropertyValue, leaves: ReadonlySet<PropertyValue>): boolean {
  if (!isList(value) && !isPropertyMap(value)) return leaves.has(value);
  return Object.values(value).some((part) => showsAny(part, leaves));
}
