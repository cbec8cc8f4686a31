import { literal, object, parameter, reference, tuple } from "../build.js";
import type { Expression } from "../model/expression.js";
import type { Type } from "../model/type.js";
import { elementOf, INT, STRING } from "../types.js";

/** Rewrites a collection as a literal or a loop over its elements, so that each element can be changed. */
export function expandElements(node: Expression): Expression {
  const { type, range } = node;
  if (type.kind === "tuple") {
    const item = (element: Type, at: number): { value: Expression } => ({
      value: { kind: "index", source: node, key: literal(at, range), isChecked: false, type: element, range },
    });
    return tuple(type.items.map(item), range);
  }
  if (type.kind === "object") {
    const entries = [...type.properties].map(([name, property]) => ({
      key: literal(name, range),
      value: { kind: "member", source: node, name, type: property, range } as const,
    }));
    return object(entries, range);
  }
  const isMap = type.kind === "map";
  const key = parameter("key", isMap ? STRING : INT);
  const item = parameter("item", elementOf(type));
  return {
    kind: "for",
    over: isMap ? "map" : "list",
    collection: node,
    condition: undefined,
    groups: false,
    keyVariable: isMap ? key : undefined,
    key: isMap ? reference(key, range) : undefined,
    valueVariable: item,
    value: reference(item, range),
    type,
    range,
  };
}
