// PCL's types in TypeScript.
import { bare, elementOf, partsOf, primitiveOf, type Type } from "@purlin/pcl";
import { key } from "../file.js";
import type { ProgramFile } from "./file.js";

const DEEPEST = 8;

export function typeOf(type: Type, file: ProgramFile, depth = 0): string {
  const inner = (part: Type): string => typeOf(part, file, depth + 1);
  const array = (element: string): string => (element.includes(" | ") ? `(${element})[]` : `${element}[]`);
  const primitive = primitiveOf(type);
  if (primitive) return { bool: "boolean", int: "number", number: "number", string: "string" }[primitive];
  if (depth > DEEPEST) return "any";
  switch (type.kind) {
    case "output":
      return `${file.pulumi}.Output<${inner(type.element)}>`;
    case "optional":
      return `${inner(type.element)} | undefined`;
    case "list":
      return array(inner(type.element));
    case "map":
      return `Record<string, ${inner(type.element)}>`;
    case "tuple": {
      const [only = "any", other] = new Set(type.items.map(inner));
      return array(other ? "any" : only);
    }
    case "object": {
      if (type.schema) return "any";
      const fields = [...type.properties].map(
        ([name, it]) =>
          `${key(name)}${it.kind === "optional" ? "?" : ""}: ${inner(it.kind === "optional" ? it.element : it)}`,
      );
      return fields.length > 0 ? `{ ${fields.join("; ")} }` : "Record<string, any>";
    }
    default:
      return "any";
  }
}

/** TypeScript would infer a type for such a literal that is of no use. */
export function isLoose(type: Type, depth = 0): boolean {
  if (depth > DEEPEST || type.kind === "null") return true;
  if (type.kind !== "tuple" && (type.kind !== "object" || type.schema)) return false;
  const parts = type.kind === "tuple" ? type.items : [...type.properties.values()];
  const hasKinds = type.kind === "tuple" && parts.some((part) => shapeOf(part) !== shapeOf(parts[0] ?? part));
  return parts.length === 0 || hasKinds || parts.some((part) => isLoose(part, depth + 1));
}

/** The parts of a tuple or an object differ in their types, or there is none to go by. */
export function isMixed(type: Type): boolean {
  const describe = (part: Type, depth: number): string => {
    const names = part.kind === "object" && !part.schema ? [...part.properties.keys()] : [];
    const inner = depth > DEEPEST ? [] : partsOf(part).map((each) => describe(each, depth + 1));
    return `${shapeOf(part)}(${names.join()};${inner.join()})`;
  };
  return new Set(partsOf(type).map((part) => describe(part, 0))).size !== 1;
}

/** Apart from the properties that an SDK's object lacks. */
export function mayHoldUndefined(type: Type, depth = 0): boolean {
  if (depth > DEEPEST || type.kind === "optional" || type.kind === "dynamic") return true;
  return partsOf(type).some((part) => mayHoldUndefined(part, depth + 1));
}

function shapeOf(type: Type): string {
  return primitiveOf(type)?.replace("int", "number") ?? type.kind;
}

/** PCL takes some values where TypeScript has to be told that they fit. */
export function needsCast(given: Type, wanted: Type, depth = 0): boolean {
  const own = bare(given);
  const target = bare(wanted);
  const inner = (part: Type, place: Type): boolean =>
    (part.kind === "optional" && place.kind !== "optional" && place.kind !== "dynamic") ||
    needsCast(part, place, depth + 1);
  if (own === target || own.kind === "dynamic" || target.kind === "dynamic" || depth > 4) return false;
  if (own.kind === "union") return target.kind !== "union";
  if (target.kind === "enum") return own.kind !== "enum" || own.schema.token !== target.schema.token;
  if (target.kind === "list" || target.kind === "map") return inner(elementOf(own), target.element);
  if (target.kind !== "object") return false;
  if (own.kind !== "object") return true;
  if (own.schema && own.schema === target.schema) return false;
  const hasConstants =
    target.schema?.kind === "object" && target.schema.properties.some((it) => it.constant !== undefined);
  return hasConstants || [...own.properties].some(([name, part]) => inner(part, target.properties.get(name) ?? part));
}
