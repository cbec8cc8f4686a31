// Terraform's conversions between types.
import { BigFloat, Opaque, type Value } from "@purlin/hcl";
import { Marked, Unknown, withMarks } from "./partial.js";
import { ANY, holdsAny, type Type, unify } from "./types.js";
import { fail, listOf, mapOf, setOf, typeOf } from "./values.js";

/** Converts a value to a type. Null stays null, and an optional attribute that is missing or null gets its default. */
export function convert(value: Value, type: Type): Value {
  if (value === null) return null;
  if (value instanceof Marked) return withMarks(convert(value.value, type), value.marks);
  if (value instanceof Opaque)
    return value instanceof Unknown && type.kind !== "any" && type !== value.type ? value.as(type) : value;
  switch (type.kind) {
    case "any":
      return value;
    case "string":
      return Array.isArray(value) || value instanceof Map ? fail("a string is needed") : value.toString();
    case "number": {
      const number = typeof value === "string" ? BigFloat.parse(value) : value;
      return number instanceof BigFloat ? number : fail("a number is needed");
    }
    case "bool":
      if (value === true || value === "true" || value === "1") return true;
      return value === false || value === "false" || value === "0" ? false : fail("true or false is needed");
    case "list":
    case "set": {
      if (!Array.isArray(value)) return fail(`a ${type.kind} is needed`);
      const { items, element } = convertElements(value, type.element, typeOf(value));
      return (type.kind === "list" ? listOf : setOf)(items, element);
    }
    case "map": {
      if (!(value instanceof Map)) return fail("a map is needed");
      const { items, element } = convertElements([...value.values()], type.element, typeOf(value));
      return mapOf(
        [...value.keys()].map((key, at) => [key, items[at] ?? null]),
        element,
      );
    }
    case "tuple":
      if (!Array.isArray(value) || value.length !== type.items.length)
        return fail(`a list of ${type.items.length} is needed`);
      return value.map((item, at) => convert(item, type.items[at] ?? ANY));
    case "object": {
      if (!(value instanceof Map)) return fail("an object is needed");
      const entries = [...type.attributes].map(([name, part]): [string, Value] => {
        if (!value.has(name) && !type.defaults?.has(name)) fail(`the attribute "${name}" is needed`);
        return [name, convert(value.get(name) ?? type.defaults?.get(name) ?? null, part)];
      });
      return new Map(entries);
    }
  }
}

/** Converts a collection's elements. They all get one type, even where the constraint says `any`. */
function convertElements(values: readonly Value[], wanted: Type, whole: Type): { items: Value[]; element: Type } {
  const items = values.map((item) => convert(item, wanted));
  if (!holdsAny(wanted)) return { items, element: wanted };
  if (items.length === 0)
    return { items, element: wanted.kind === "any" && "element" in whole ? whole.element : wanted };
  const element = commonType(items);
  return { items: items.map((item) => convert(item, element)), element };
}

export function commonType(values: readonly Value[]): Type {
  return unify(values.map(typeOf)) ?? fail("the values have no type in common");
}
