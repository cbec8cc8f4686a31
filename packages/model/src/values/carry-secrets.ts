import { getOwn, isList, mapValues } from "../json.js";
import { isPropertyMap, type PropertyMap, type PropertyValue, Secret } from "./value.js";
import { asSecret, containsSecrets, someValue } from "./walk.js";

/** Marks each value secret whose namesake in `source` is, since a provider may echo a secret without its mark. */
export function carrySecrets(values: PropertyMap, source: PropertyMap | undefined): PropertyMap {
  return mapValues(values, (value, key) => {
    const namesake = getOwn(source, key);
    if (namesake === undefined || !containsSecrets(namesake)) return value;
    if (isPropertyMap(value) && isPropertyMap(namesake)) return carrySecrets(value, namesake);
    // The items of a list may have moved, so it keeps its own marks only if they cover all that was secret.
    const isCovered =
      !(namesake instanceof Secret) && containsSecrets(value) && !showsAny(value, secretLeaves(namesake));
    return isCovered ? value : asSecret(value);
  });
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
