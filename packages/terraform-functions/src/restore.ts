// JSON does not distinguish sets, lists and tuples, or maps and objects, so a layout that does is sent beside it.
import type { Expression, Value } from "@purlin/hcl";
import { ANY, unify } from "./types.js";
import { listOf, mapOf, setOf, typeOf } from "./values.js";

/**
 * `layout` is written like a type constraint, and nothing is converted. A tuple or an object is written bare, as in
 * `[any, set(string)]` and `{ a = list(string) }`, and `each(…)` stands for one whose parts are all alike.
 */
export function restoreTypes(value: Value, layout: Expression | undefined): Value {
  if (!layout || !(Array.isArray(value) || value instanceof Map)) return value;
  const kind = layout.kind === "call" ? layout.name : "";
  const named = layout.kind === "object" ? layout.items : [];
  const attributes = new Map(named.map((item) => [item.key.kind === "string" ? item.key.value : "", item.value]));
  function layoutOf(key: string | number): Expression | undefined {
    if (layout?.kind === "call") return layout.args[0];
    return layout?.kind === "tuple" ? layout.items[Number(key)]?.value : attributes.get(String(key));
  }
  const entries = [...value.entries()].map(([key, item]) => [String(key), restoreTypes(item, layoutOf(key))] as const);
  const items = entries.map(([, item]) => item);
  const element = unify(items.map(typeOf)) ?? ANY;
  if (value instanceof Map) return kind === "map" ? mapOf(entries, element) : new Map(entries);
  return kind === "set" ? setOf(items, element) : kind === "list" ? listOf(items, element) : items;
}
