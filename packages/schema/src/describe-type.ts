import type { Type } from "./model.js";

/** In no particular language. `named` says how a type or a resource that has a token is shown. */
export function describeType(
  type: Type,
  named: (type: Extract<Type, { definition: unknown }>) => string = ({ definition }) => definition.name,
): string {
  if ("definition" in type) return named(type);
  if ("element" in type) return `${type.kind === "array" ? "list" : "map"} of ${describeType(type.element, named)}`;
  return type.kind === "union" ? `(${type.members.map((each) => describeType(each, named)).join(" or ")})` : type.kind;
}
