// Follows the steps of a reference into a value.
import type { Reference, Step } from "../syntax/expression.js";
import { memberUnder } from "../values/merge.js";
import { keywordsOf, schemaInside, type Type, TYPE_NAMES } from "../values/schema.js";
import { isSequence, membersOf, typeOf, unknownValue, type Value } from "../values/value.js";
import type { Pass } from "./scope.js";

const MOST_KEYS_LISTED = 12;

export function follow(from: Value, steps: Reference, pass: Pass): Value {
  return steps.reduce((value, step) => partOf(value, step, pass), from);
}

function partOf(value: Value, step: Step, pass: Pass): Value {
  const { key } = step;
  if (value.unknown === undefined) {
    const isIndex = typeof key === "number";
    const part = isIndex ? (isSequence(value) ? value.data[key] : undefined) : memberUnder(value, key);
    return part ?? refuse(step, typeOf(value), value.secret ? [] : [...membersOf(value).keys()], pass);
  }
  const { type, properties = {} } = keywordsOf(value.unknown);
  const inside = schemaInside(value.unknown, key);
  const fits = type === undefined || (type === (typeof key === "number" ? "array" : "object") && inside !== false);
  return fits ? unknownValue(value.origin, inside, [value]) : refuse(step, type, Object.keys(properties), pass);
}

/** Reports a step that leads nowhere in a value of this type, which has these keys if it is a map. */
export function refuse({ key, range }: Step, type: Type, keys: readonly string[], pass: Pass): Value {
  const what = typeof key === "number" ? `item ${key}` : `key ${JSON.stringify(key)}`;
  const listed = [...new Set(keys)].sort();
  const known = `${listed.slice(0, MOST_KEYS_LISTED).join(", ")}${listed.length > MOST_KEYS_LISTED ? ", …" : ""}`;
  const fits = type === (typeof key === "number" ? "array" : "object");
  const reason = fits ? (known ? `: the keys here are ${known}` : "") : ` in ${TYPE_NAMES[type]}`;
  return pass.fail(range, `there is no ${what}${reason}`);
}
