// Two maps merge key by key. Anything else replaces what is under it, lists and null included.
import { type Budget, PART_SIZE } from "./limits.js";
import { keywordsOf, schemaInside } from "./schema.js";
import { isMap, makeValue, type Members, membersOf, unknownValue, type Value } from "./value.js";

/** An environment that many others import would otherwise be listed once for each path to it. */
const MOST_OVERRIDDEN = 20;

/** Returns what the member `key` of a map would override, if that map overrode `base`. */
export function memberUnder(base: Value | undefined, key: string): Value | undefined {
  const member = membersOf(base).get(key);
  const unknown = base?.unknown === undefined ? base?.floor : base;
  if (member || unknown?.unknown === undefined) return member;
  const schema = schemaInside(unknown.unknown, key);
  const { type = "object" } = keywordsOf(unknown.unknown);
  return type === "object" && schema !== false ? unknownValue(unknown.origin, schema, [unknown]) : undefined;
}

export function merge(top: Value, base: Value | undefined, budget: Budget): Value {
  if (!base || base === top) return top;
  if (!isMap(top) || top.floor) return { ...top, overrode: overriddenBy(top, base) };
  const members = new Map<string, Value>();
  for (const [key, member] of top.data) members.set(key, merge(member, memberUnder(base, key), budget));
  return overlay(top, members, base, budget);
}

/** Returns the map `top` over `base`, given its own members, each of which has been merged already. */
export function overlay(top: Value, own: Members, base: Value, budget: Budget): Value {
  const members = new Map(membersOf(base));
  for (const [key, member] of own) members.set(key, member);
  budget.spend(members.size * (PART_SIZE / 4), top.origin);
  return makeValue(members, top.origin, {
    ...top,
    overrode: overriddenBy(top, base),
    ownKeys: top.ownKeys ?? [...own.keys()],
    floor: isMap(base) ? base.floor : base,
  });
}

function overriddenBy(top: Value, base: Value): Value["overrode"] {
  const all = new Set([top.origin, ...top.overrode, base.origin, ...base.overrode]);
  return [...all].slice(1, 1 + MOST_OVERRIDDEN);
}
