import type { Type } from "../model/type.js";
import { bare, partsOf, primitiveOf } from "../types.js";

/** Whether a value of one type can stand for another as it is, after a conversion, or not at all. */
export type Fit = "same" | "converted" | "none";

/** Schemas have types without an end. What lies deeper is left to the provider. */
const DEEPEST_CHECK = 6;

function worst(fits: readonly Fit[]): Fit {
  return fits.includes("none") ? "none" : fits.includes("converted") ? "converted" : "same";
}

export function fitOf(given: Type, wanted: Type, depth = DEEPEST_CHECK): Fit {
  const own = bare(given);
  const target = bare(wanted);
  if (own === target || ["dynamic", "null", "union"].includes(own.kind) || target.kind === "dynamic") return "same";
  const inner = (part: Type, place: Type): Fit => (depth > 0 ? fitOf(part, place, depth - 1) : "same");
  const each = (parts: readonly Type[], place: Type): Fit => worst([...new Set(parts)].map((it) => inner(it, place)));
  switch (target.kind) {
    case "union": {
      const fits = target.members.map((member) => fitOf(own, member, depth));
      // Which member is meant is known only from the value, so nothing is converted.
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
        const place = target.properties.get(name);
        return place ? inner(property, place) : own.schema ? "same" : "converted";
      });
      // Taking it apart shows which property is wrong, and gives an SDK's object the names that PCL has for it.
      return worst(fits) !== "same" || (own.schema && !target.schema) ? "converted" : "same";
    }
    case "resource":
      if (own.kind === "component") return target.schema ? "none" : "same";
      if (own.kind !== "resource") return "none";
      return !target.schema || !own.schema || own.schema.token === target.schema.token ? "same" : "none";
    case "asset":
      return own.kind === "asset" || own.kind === "archive" ? "same" : "none";
    default:
      return primitiveOf(target) ? primitiveFit(own, target) : own.kind === target.kind ? "same" : "none";
  }
}

function primitiveFit(own: Type, target: Type): Fit {
  const [from, to] = [own, target].map((type) => primitiveOf(type)?.replace("int", "number"));
  if (from === to) return "same";
  return from && (from === "string" || to === "string") ? "converted" : "none";
}
