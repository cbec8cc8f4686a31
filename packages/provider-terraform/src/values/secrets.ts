// A Terraform provider knows nothing of our secrets, so its answers get their marks back here.
import {
  asSecret,
  carrySecrets,
  isList,
  isPropertyMap,
  mapValues,
  type PropertyMap,
  type PropertyPath,
  type PropertyValue,
  secretLeaves,
} from "@purlin/model";

/** A shorter text is equal to another too often by chance. */
const SHORTEST_ECHO = 4;

/** Marks what is secret in a source, under the same name or, as `tags` is in `tags_all`, under another. */
export function keepSecrets(values: PropertyMap, ...sources: readonly PropertyMap[]): PropertyMap {
  const leaves = secretLeaves(sources);
  const mark = (value: PropertyValue): PropertyValue => {
    if (isList(value)) return value.map(mark);
    if (isPropertyMap(value)) return mapValues(value, mark);
    return typeof value === "string" && value.length >= SHORTEST_ECHO && leaves.has(value) ? asSecret(value) : value;
  };
  return mapValues(sources.reduce(carrySecrets, values), mark);
}

/** Marks the value at a path. Where the path cannot be followed to its end, all that it has reached is marked. */
export function markAt(value: PropertyValue, [step, ...rest]: PropertyPath): PropertyValue {
  if (isPropertyMap(value) && typeof step === "string")
    return mapValues(value, (item, key) => (key === step ? markAt(item, rest) : item));
  if (isList(value) && typeof step === "number")
    return value.map((item, index) => (index === step ? markAt(item, rest) : item));
  return value === null ? null : asSecret(value);
}
