import type { Type } from "../model/type.js";
import { bare, partsOf, primitiveOf } from "../types.js";

/** Whether a value of one type can be used as another: unchanged, after a conversion, or not at all. */
export type Assignability = "same" | "converted" | "none";

/** A schema's types can be recursive, so the comparison stops at this depth. The provider checks the rest. */
const MAX_COMPARED_DEPTH = 6;

function worst(fits: readonly Assignability[]): Assignability {
  return fits.includes("none") ? "none" : fits.includes("converted") ? "converted" : "same";
}

export function assignability(given: Type, wanted: Type, depth = MAX_COMPARED_DEPTH): Assignability {
  const own = bare(given);
  const target = bare(wanted);
  if (own === target || ["dynamic", "null", "union"].includes(own.kind) || target.kind === "dynamic") return "same";
  const inner = (part: Type, expected: Type): Assignability =>
    depth > 0 ? assignability(part, expected, depth - 1) : "same";
  const each = (parts: readonly Type[], expected: Type): Assignability =>
    worst([...new Set(parts)].map((it) => inner(it, expected)));
  switch (target.kind) {
    case "union": {
      const fits = target.members.map((member) => assignability(own, member, depth));
      // The member is known only at run time, so no conversion can be chosen here.
      return fits.every((fit) => fit === "none") ? "none" : "same";
    }
    case "list":
      return own.kind === "list" || own.kind === "tuple" ? each(partsOf(own), target.element) : "none";
    case "tuple":
      if (own.kind !== "tuple") return own.kind === "list" ? "same" : "none";
      if (own.items.length !== target.items.length) return "none";
      return worst(own.items.map((item, at) => inner(item, target.items[at] ?? item)));
    case "map":
      if (own.kind === "map") return inner(own.element, target.element);
      if (own.kind !== "object") return "none";
      return worst([each([...own.properties.values()], target.element), own.schema ? "converted" : "same"]);
    case "object": {
      if (own.kind !== "object") return own.kind === "map" ? "same" : "none";
      if (depth === 0 || (own.schema && own.schema === target.schema)) return "same";
      const fits = [...own.properties].map(([name, property]) => {
        const expected = target.properties.get(name);
        return expected ? inner(property, expected) : own.schema ? "same" : "converted";
      });
      // A conversion coerces each property. That locates a wrong one, and turns an SDK object into a plain one.
      return worst(fits) !== "same" || (own.schema && !target.schema) ? "converted" : "same";
    }
    case "resource":
      if (own.kind === "component") return target.schema ? "none" : "same";
      if (own.kind !== "resource") return "none";
      return !target.schema || !own.schema || own.schema.token === target.schema.token ? "same" : "none";
    case "asset":
      return own.kind === "asset" || own.kind === "archive" ? "same" : "none";
    default:
      return primitiveOf(target) ? primitiveAssignability(own, target) : own.kind === target.kind ? "same" : "none";
  }
}

function primitiveAssignability(own: Type, target: Type): Assignability {
  const [from, to] = [own, target].map((type) => primitiveOf(type)?.replace("int", "number"));
  if (from === to) return "same";
  return from && (from === "string" || to === "string") ? "converted" : "none";
}
