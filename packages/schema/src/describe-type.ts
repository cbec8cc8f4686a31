import type { Type } from "./model.js";

/** Describes a type in words, for people. `named` formats an object type, an enum or a resource. */
export function describeType(
  type: Type,
  named: (type: Extract<Type, { definition: unknown }>) => string = ({ definition }) => definition.name,
): string {
  if ("definition" in type) return named(type);
  if ("element" in type) return `${type.kind === "array" ? "list" : "map"} of ${describeType(type.element, named)}`;
  return type.kind === "union" ? `(${type.members.map((each) => describeType(each, named)).join(" or ")})` : type.kind;
}
