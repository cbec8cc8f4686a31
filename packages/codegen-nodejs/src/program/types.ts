// Prints PCL's types as TypeScript types.
import { bare, elementOf, partsOf, primitiveOf, type Type } from "@purlin/pcl";
import { key } from "../file.js";
import type { ProgramFile } from "./file.js";

const MAX_TYPE_DEPTH = 8;

export function typeOf(type: Type, file: ProgramFile, depth = 0): string {
  const inner = (part: Type): string => typeOf(part, file, depth + 1);
  const array = (element: string): string => (element.includes(" | ") ? `(${element})[]` : `${element}[]`);
  const primitive = primitiveOf(type);
  if (primitive) return { bool: "boolean", int: "number", number: "number", string: "string" }[primitive];
  if (depth > MAX_TYPE_DEPTH) return "any";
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

/** Whether a variable needs a type annotation, because TypeScript would infer an unusable type such as `never[]`. */
export function needsAnnotation(type: Type, depth = 0): boolean {
  if (depth > MAX_TYPE_DEPTH || type.kind === "null") return true;
  if (type.kind !== "tuple" && (type.kind !== "object" || type.schema)) return false;
  const parts = type.kind === "tuple" ? type.items : [...type.properties.values()];
  const hasKinds = type.kind === "tuple" && parts.some((part) => shapeOf(part) !== shapeOf(parts[0] ?? part));
  return parts.length === 0 || hasKinds || parts.some((part) => needsAnnotation(part, depth + 1));
}

/** Whether a tuple or an object is empty, or has elements of different types. */
export function hasMixedElements(type: Type): boolean {
  const describe = (part: Type, depth: number): string => {
    const names = part.kind === "object" && !part.schema ? [...part.properties.keys()] : [];
    const inner = depth > MAX_TYPE_DEPTH ? [] : partsOf(part).map((each) => describe(each, depth + 1));
    return `${shapeOf(part)}(${names.join()};${inner.join()})`;
  };
  return new Set(partsOf(type).map((part) => describe(part, 0))).size !== 1;
}

/** Whether a value may contain `undefined`. The optional properties of SDK objects do not count. */
export function mayHoldUndefined(type: Type, depth = 0): boolean {
  if (depth > MAX_TYPE_DEPTH || type.kind === "optional" || type.kind === "dynamic") return true;
  return partsOf(type).some((part) => mayHoldUndefined(part, depth + 1));
}

function shapeOf(type: Type): string {
  return primitiveOf(type)?.replace("int", "number") ?? type.kind;
}

/** Whether TypeScript needs a cast to accept a value that PCL accepts. */
export function needsCast(given: Type, wanted: Type, depth = 0): boolean {
  const own = bare(given);
  const target = bare(wanted);
  const inner = (part: Type, expected: Type): boolean =>
    (part.kind === "optional" && expected.kind !== "optional" && expected.kind !== "dynamic") ||
    needsCast(part, expected, depth + 1);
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
