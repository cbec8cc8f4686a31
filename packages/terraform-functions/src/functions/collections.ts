import { BigFloat, type Value } from "@purlin/hcl";
import { commonType, convert } from "../convert.js";
import { areSameType, STRING, type Type, unify } from "../types.js";
import { areEqual, elementTypeOf, fail, fingerprint, listOf, mapOf, sortedEntries, typeOf } from "../values.js";
import { define, type Definition, mappingOf, sequenceOf, withoutNulls } from "./define.js";
import { graphemesOf } from "./strings.js";

/** Returns the items as a list if `model` is a list, a set or a map, and otherwise as a tuple. */
function sameKindAs(model: Value, items: Value[], element = elementTypeOf(model)): Value[] {
  return element && elementTypeOf(model) ? listOf(items, element) : items;
}

function indexed(value: Value): Value[] {
  return typeOf(value).kind === "set" ? fail("a set has no order: use tolist") : sequenceOf(value);
}

function coalesce(...values: Value[]): Value {
  const type = commonType(values);
  const given = values.map((value) => convert(value, type)).find((value) => value !== null && value !== "");
  return given ?? fail("all of the arguments are null or empty");
}

function concat(...sequences: Value[]): Value {
  if (sequences.length === 0) fail("a list is needed");
  const items = sequences.flatMap(indexed);
  const types = sequences.map(typeOf);
  const common = types.every(({ kind }) => kind === "list") ? unify(types) : undefined;
  return common ? convert(items, common) : items;
}

function flatten(list: Value[]): Value[] {
  return list.flatMap((item) => (Array.isArray(item) ? flatten(item) : [item]));
}

function lookup(map: Value, key: string, ...fallbacks: Value[]): Value {
  const found = mappingOf(map).get(key);
  const [fallback, extra] = fallbacks;
  if (extra !== undefined) fail("there is one default at most");
  if (found !== undefined) return found;
  if (fallback === undefined) return fail("the map has no such key");
  const element = elementTypeOf(map);
  return element ? convert(fallback, element) : fallback;
}

function merge(...given: Value[]): Value {
  const maps = given.filter((map) => map !== null).map(mappingOf);
  const entries = maps.flatMap((map) => [...map]);
  const [first, ...others] = maps.map(typeOf);
  const isMap = first?.kind === "map" && others.every((type) => areSameType(type, first));
  return isMap ? mapOf(entries, first.element) : new Map(entries);
}

function matchKeys(values: Value[], keys: Value[], wanted: Value[]): Value {
  if (values.length !== keys.length) fail("there have to be as many values as keys");
  const type = commonType([...keys, ...wanted]);
  const fingerprints = new Set(wanted.map((key) => fingerprint(convert(key, type))));
  return sameKindAs(
    values,
    values.filter((_, at) => fingerprints.has(fingerprint(convert(keys[at] ?? null, type)))),
  );
}

function transpose(map: Map<string, Value>): Value {
  const groups = new Map<string, string[]>();
  for (const [key, list] of sortedEntries(map))
    for (const item of withoutNulls(sequenceOf(list)) as string[])
      if (!groups.get(item)?.push(key)) groups.set(item, [key]);
  const element: Type = { kind: "list", element: STRING };
  return mapOf(
    [...groups].map(([key, list]) => [key, listOf(list, STRING)]),
    element,
  );
}

function zipMap(keys: (string | null)[], values: Value): Value {
  const items = indexed(values);
  if (items.length !== keys.length) fail("there have to be as many values as keys");
  const entries = withoutNulls(keys).map((key, at) => [key, items[at] ?? null] as const);
  const element = elementTypeOf(values);
  return element ? mapOf(entries, element) : new Map(entries);
}

export const COLLECTIONS: readonly Definition[] = [
  define("alltrue(list: list(bool)): bool", (list: Value[]) => list.every(Boolean)),
  define("anytrue(list: list(bool)): bool", (list: Value[]) => list.some(Boolean)),
  define("chunklist(list: list(any), size: int): list(list(any))", (list: Value[], size: number) => {
    if (size < 0) fail("the size is negative");
    const step = size || list.length;
    const chunk = (_: unknown, at: number): Value => sameKindAs(list, list.slice(at * step, (at + 1) * step));
    return listOf(Array.from({ length: list.length && Math.ceil(list.length / step) }, chunk), typeOf(list));
  }),
  define("coalesce(...values: any?): any", coalesce),
  define(
    "coalescelist(...lists: any?): any",
    (...lists: Value[]) => lists.find((list) => list !== null && indexed(list).length > 0) ?? fail("all are empty"),
  ),
  define("concat(...lists: any): any", concat),
  define("contains(list: any, value: any?): bool", (list: Value, value: Value) =>
    sequenceOf(list).some((item) => areEqual(item, value)),
  ),
  define("distinct(list: list(any)): list(any)", (list: Value[]) =>
    sameKindAs(list, [...new Map(list.map((item) => [fingerprint(item), item])).values()]),
  ),
  define("element(list: any, index: int): any", (list: Value, index: number) => {
    const items = indexed(list);
    return items.length > 0 ? (items.at(index % items.length) ?? null) : fail("the list is empty");
  }),
  define("flatten(list: any): any", (list: Value) => flatten(sequenceOf(list))),
  define("index(list: any, value: any): number", (list: Value, value: Value) => {
    const at = indexed(list).findIndex((item) => areEqual(item, value));
    return at < 0 ? fail("the list has no such item") : BigFloat.of(at);
  }),
  define("keys(map: any): list(string)", (map: Value) =>
    sameKindAs(
      map,
      sortedEntries(mappingOf(map)).map(([key]) => key),
      STRING,
    ),
  ),
  define("length(value: any): number", (value: Value) => {
    if (value instanceof Map) return BigFloat.of(value.size);
    return BigFloat.of((typeof value === "string" ? graphemesOf(value) : sequenceOf(value)).length);
  }),
  define("lookup(map: any, key: string, ...fallbacks: any?): any", lookup),
  define("matchkeys(values: list(any), keys: list(any), wanted: list(any)): list(any)", matchKeys),
  define("merge(...maps: any?): any", merge),
  define("one(list: any): any", (list: Value) =>
    sequenceOf(list).length > 1 ? fail("the list has more than one item") : (sequenceOf(list)[0] ?? null),
  ),
  define("reverse(list: any): any", (list: Value) => sameKindAs(list, sequenceOf(list).toReversed())),
  define("slice(list: any, start: int, end: int): any", (list: Value, start: number, end: number) =>
    start < 0 || end < start || end > indexed(list).length
      ? fail("the indexes do not lie in the list")
      : sameKindAs(list, indexed(list).slice(start, end)),
  ),
  define("transpose(map: map(list(string))): map(list(string))", transpose),
  define("values(map: any): any", (map: Value) =>
    sameKindAs(
      map,
      sortedEntries(mappingOf(map)).map(([, item]) => item),
    ),
  ),
  define("zipmap(keys: list(string), values: any): any", zipMap),
];
