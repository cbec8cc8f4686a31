import { getOwn, isList, setOwn } from "../json.js";
import { markLike } from "./carry-secrets.js";
import { parsePropertyPath, type PropertyPath, WILDCARD } from "./path.js";
import { isPropertyMap, type PropertyMap, type PropertyValue, Secret, Unknown } from "./value.js";
import { asSecret, unwrapSecret } from "./walk.js";

type Maybe = PropertyValue | undefined;

/**
 * Puts the old value back at each path, as a secret if either value is one. A path that the new inputs have no place
 * for is left alone.
 */
export function applyIgnoreChanges(news: PropertyMap, olds: PropertyMap, patterns: readonly string[]): PropertyMap {
  return patterns.reduce((inputs, pattern) => restore(inputs, olds, parsePropertyPath(pattern)) as PropertyMap, news);
}

function restore(markedNew: Maybe, markedOld: Maybe, path: PropertyPath): Maybe {
  const [step, ...rest] = path;
  if (step === undefined) return markedOld === undefined ? undefined : markLike(markedOld, markedNew);
  const next = unwrapSecret(markedNew);
  const old = unwrapSecret(markedOld);
  if (next instanceof Unknown) return markedNew;

  let restored: PropertyValue;
  if (isList(next) && isList(old)) {
    const everything = step === WILDCARD && rest.length === 0;
    const item = (value: PropertyValue, index: number): PropertyValue =>
      (step === WILDCARD || step === index) && index < old.length ? (restore(value, old[index], rest) ?? null) : value;
    restored = everything ? markLike(old, next) : next.map(item);
  } else if (isPropertyMap(next) && typeof step === "string" && (isPropertyMap(old) || old === undefined)) {
    restored = restoreKeys(next, old ?? {}, step, rest);
  } else {
    return markedNew;
  }
  // Part of the old value is now in the new one, so it must stay as secret as it was.
  return markedNew instanceof Secret || markedOld instanceof Secret ? asSecret(restored) : restored;
}

function restoreKeys(next: PropertyMap, old: PropertyMap, step: string, rest: PropertyPath): PropertyMap {
  const result = { ...next };
  for (const key of step === WILDCARD ? new Set([...Object.keys(next), ...Object.keys(old)]) : [step]) {
    const value = restore(getOwn(next, key), getOwn(old, key), rest);
    if (value === undefined) delete result[key];
    else setOwn(result, key, value);
  }
  return result;
}
