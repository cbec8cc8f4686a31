// A Terraform provider knows nothing of Purlin's secrets, so the values that it returns are marked again here.
import {
  asSecret,
  carrySecrets,
  isList,
  isPropertyMap,
  mapValues,
  type PropertyMap,
  type PropertyPath,
  type PropertyValue,
  Secret,
  secretLeaves,
} from "@purlin/model";

/** A shorter string too often equals a secret by chance, so it counts as a copy only under the secret's own key. */
const MIN_COPIED_SECRET_LENGTH = 4;

/** Marks the values that are secret in a source, under the same name or under another, as `tags` is in `tags_all`. */
export function keepSecrets(values: PropertyMap, ...sources: readonly PropertyMap[]): PropertyMap {
  const leaves = secretLeaves(sources);
  const entries = new Set(secretEntries(sources, "", false));
  const mark = (value: PropertyValue, key: string): PropertyValue => {
    if (isList(value)) return value.map((item) => mark(item, key));
    if (isPropertyMap(value)) return mapValues(value, mark);
    const isLongCopy = typeof value === "string" && value.length >= MIN_COPIED_SECRET_LENGTH && leaves.has(value);
    return isLongCopy || entriesOf(key, value).some((entry) => entries.has(entry)) ? asSecret(value) : value;
  };
  return mapValues(sources.reduce(carrySecrets, values), mark);
}

/** Lists the short strings and the numbers inside secrets, each with the nearest key above it. */
function secretEntries(value: PropertyValue, key: string, isSecret: boolean): string[] {
  if (value instanceof Secret) return secretEntries(value.value, key, true);
  if (isList(value)) return value.flatMap((item) => secretEntries(item, key, isSecret));
  if (isPropertyMap(value)) return Object.entries(value).flatMap(([own, item]) => secretEntries(item, own, isSecret));
  return isSecret ? entriesOf(key, value) : [];
}

/** Zero values are left out, because providers return them for whatever is not set. */
function entriesOf(key: string, value: PropertyValue): string[] {
  const isShort = typeof value === "number" || (typeof value === "string" && value.length < MIN_COPIED_SECRET_LENGTH);
  return isShort && value ? [`${key}=${value}`] : [];
}

/** Marks the value at a path as secret. If the path cannot be followed to its end, the last value reached is marked. */
export function markAt(value: PropertyValue, [step, ...rest]: PropertyPath): PropertyValue {
  if (isPropertyMap(value) && typeof step === "string")
    return mapValues(value, (item, key) => (key === step ? markAt(item, rest) : item));
  if (isList(value) && typeof step === "number")
    return value.map((item, index) => (index === step ? markAt(item, rest) : item));
  return value === null ? null : asSecret(value);
}
