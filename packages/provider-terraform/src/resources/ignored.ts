import { getOwn, isList, mapValues, type PropertyPath, tryParsePropertyPath } from "@purlin/model";
import type { ObjectType, Type } from "../schema/types.js";
import { toPropertyPath } from "../values/properties.js";
import { childOf, isRecord, typeAt, type Value } from "../values/value.js";

/** Returns a planned state with the prior state's values at the property paths of `ignoreChanges`. */
export function withIgnoredFromPrior(
  root: ObjectType,
  prior: Value,
  planned: Value,
  ignored: readonly string[],
): Value {
  const patterns = ignored.map((text) => tryParsePropertyPath(text) ?? []).filter((pattern) => pattern.length > 0);
  const isIgnored = (steps: PropertyPath): boolean => {
    const path = toPropertyPath(root, steps);
    return patterns.some(
      (pattern) => pattern.length <= path.length && pattern.every((key, at) => key === "*" || key === path[at]),
    );
  };
  function restore(type: Type, before: Value, after: Value, steps: PropertyPath): Value {
    if (isIgnored(steps)) return before;
    if (type.kind === "set" || type.kind === "dynamic") return after;
    const part = (key: string | number): Value =>
      restore(typeAt(type, key) ?? type, childOf(before, key), childOf(after, key), [...steps, key]);
    if (isList(before) && isList(after))
      return after.map((item, index) => (index < before.length ? part(index) : item));
    if (!isRecord(before) || !isRecord(after)) return after;
    return mapValues({ ...before, ...after }, (_, key) => {
      const isPresent = getOwn(isIgnored([...steps, key]) ? before : after, key) !== undefined;
      return isPresent ? part(key) : undefined;
    });
  }
  return restore(root, prior, planned, []);
}
