import { isList, mapValues } from "../json.js";
import {
  isPropertyMap,
  OutputValue,
  type PropertyMap,
  type PropertyValue,
  ResourceReference,
  Secret,
  Unknown,
} from "./value.js";

/** Whether `test` holds for the value or anything inside it, secrets and outputs included. */
export function someValue(value: PropertyValue, test: (value: PropertyValue) => boolean): boolean {
  if (test(value)) return true;
  if (typeof value !== "object" || value === null) return false;
  if (isList(value)) return value.some((item) => someValue(item, test));
  if (isPropertyMap(value)) return Object.values(value).some((item) => someValue(item, test));
  if (value instanceof Secret || value instanceof OutputValue) {
    return value.value !== undefined && someValue(value.value, test);
  }
  return false;
}

/** Rebuilds a value from the leaves up, passing each part through `convert`. */
export function transformValue(value: PropertyValue, convert: (value: PropertyValue) => PropertyValue): PropertyValue {
  if (isList(value)) return convert(value.map((item) => transformValue(item, convert)));
  if (isPropertyMap(value)) return convert(transformProperties(value, convert));
  if (value instanceof Secret) return convert(new Secret(transformValue(value.value, convert)));
  if (value instanceof OutputValue && value.value !== undefined) {
    return convert(new OutputValue(transformValue(value.value, convert), value.secret, value.dependencies));
  }
  return convert(value);
}

export function transformProperties(map: PropertyMap, convert: (value: PropertyValue) => PropertyValue): PropertyMap {
  return mapValues(map, (item) => transformValue(item, convert));
}

export function containsUnknowns(value: PropertyValue): boolean {
  return someValue(
    value,
    (part) =>
      part instanceof Unknown ||
      (part instanceof OutputValue && part.value === undefined) ||
      (part instanceof ResourceReference && part.id === ""),
  );
}

export function containsSecrets(value: PropertyValue): boolean {
  return someValue(value, (part) => part instanceof Secret || (part instanceof OutputValue && part.secret));
}

/** Marks a value secret, unless it already is. */
export function asSecret(value: PropertyValue): Secret {
  return value instanceof Secret ? value : new Secret(value);
}

/** Removes the outermost secret marks only. */
export function unwrapSecret<T extends PropertyValue | undefined>(value: T): T | PropertyValue {
  return value instanceof Secret ? unwrapSecret(value.value) : value;
}

/** Removes secret marks at every depth. */
export function revealSecrets(value: PropertyValue): PropertyValue {
  return transformValue(value, unwrapSecret);
}
