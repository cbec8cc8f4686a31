// Prints PCL's types as TypeScript types.
import { bare, elementOf, type Expression, isOptional, partsOf, primitiveOf, type Type } from "@purlin/pcl";
import { key } from "../file.js";
import type { ProgramFile } from "./file.js";

export const MAX_TYPE_DEPTH = 8;
const MAX_TYPE_ARGUMENT_WIDTH = 60;

/** Whether `typeOf` prints something else than `any` for a type that is not primitive. */
export function isNamed(type: Type): boolean {
  return type.kind === "object" ? !type.schema : ["output", "optional", "list", "map", "tuple"].includes(type.kind);
}

/** Prints the type of an argument that accepts outputs at every level. */
export function inputTypeOf(type: Type, file: ProgramFile, depth = 0): string {
  const inner = (part: Type): string => inputTypeOf(part, file, depth + 1);
  const plain = typeOf(type, file, depth, inner);
  return plain === "any" ? plain : `${file.pulumi}.Input<${plain}>`;
}

/** Prints the type of a local variable. Its outputs are of `any`, which accepts whatever TypeScript infers for them. */
export function annotationOf(type: Type, file: ProgramFile, depth = 0): string {
  if (type.kind === "output") return `${file.pulumi}.Output<any>`;
  return typeOf(type, file, depth, (part) => annotationOf(part, file, depth + 1));
}

/** Prints a type for a place inside an expression, where a long one would bury the code. */
export function shortTypeOf(type: Type, file: ProgramFile): string {
  const printed = typeOf(type, file);
  return printed.length > MAX_TYPE_ARGUMENT_WIDTH ? "any" : printed;
}

export function typeOf(
  type: Type,
  file: ProgramFile,
  depth = 0,
  inner = (part: Type): string => typeOf(part, file, depth + 1),
): string {
  const array = (element: string): string => (element.includes(" | ") ? `(${element})[]` : `${element}[]`);
  const primitive = primitiveOf(type);
  if (primitive) return { bool: "boolean", int: "number", number: "number", string: "string" }[primitive];
  if (depth > MAX_TYPE_DEPTH) return "any";
  switch (type.kind) {
    case "output":
      return `${file.pulumi}.Output<${type.hasParts ? "any" : inner(type.element)}>`;
    case "optional": {
      const element = typeOf(type.element, file, depth, inner);
      return element === "any" ? element : `${element} | undefined`;
    }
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
        ([name, it]) => `${key(name)}${it.kind === "optional" ? "?" : ""}: ${inner(it).replace(/ \| undefined$/, "")}`,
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
  const hasKinds = type.kind === "tuple" && !areAlike(parts);
  return parts.length === 0 || hasKinds || parts.some((part) => needsAnnotation(part, depth + 1));
}

/** Whether a tuple or an object is empty, or has elements of different types. */
export function hasMixedElements(type: Type): boolean {
  return !areAlike(partsOf(type));
}

/** Whether there are types, and TypeScript sees them all as the same. */
export function areAlike(types: readonly Type[]): boolean {
  const describe = (part: Type, depth: number): string => {
    const names = part.kind === "object" && !part.schema ? [...part.properties.keys()] : [];
    const inner = depth > MAX_TYPE_DEPTH ? [] : partsOf(part).map((each) => describe(each, depth + 1));
    const token = "schema" in part ? (part.schema?.token ?? "") : "";
    return `${shapeOf(part)}${token}(${names.join()};${inner.join()})`;
  };
  return new Set(types.map((part) => describe(part, 0))).size === 1;
}

/** Whether a value may contain `undefined`. The optional properties of SDK objects do not count. */
export function mayHoldUndefined(type: Type, depth = 0): boolean {
  if (depth > MAX_TYPE_DEPTH || type.kind === "optional" || type.kind === "dynamic") return true;
  return partsOf(type).some((part) => mayHoldUndefined(part, depth + 1));
}

function shapeOf(type: Type): string {
  return primitiveOf(type)?.replace("int", "number") ?? type.kind;
}

/** Whether an expression is cast to `any`, because the type that TypeScript infers would not fit where it is used. */
export function isCast(node: Expression): boolean {
  if (node.kind === "conditional") {
    // The union of unlike branches has none of their members, and `null` is no `undefined`.
    const isTyped = node.target !== undefined || node.type.kind === "output" || primitiveOf(bare(node.type));
    return !isTyped && !areAlike([node.whenTrue.type, node.whenFalse.type]);
  }
  const isWritten = ["literal", "tuple", "object", "for", "output"].includes(node.kind);
  return node.target !== undefined && !isWritten && needsCast(node.type, node.target);
}

/** Whether TypeScript needs a cast to accept a value that PCL accepts. */
export function needsCast(given: Type, wanted: Type, depth = 0): boolean {
  const own = bare(given);
  const target = bare(wanted);
  const inner = (part: Type, expected: Type): boolean =>
    (isOptional(part) && !isOptional(expected) && bare(expected).kind !== "dynamic") ||
    needsCast(part, expected, depth + 1);
  if (own === target || own.kind === "dynamic" || target.kind === "dynamic") return false;
  if (depth > MAX_TYPE_DEPTH) return true;
  if (own.kind === "null") return true;
  if (own.kind === "union") return target.kind !== "union";
  if (target.kind === "enum") return own.kind !== "enum" || own.schema.token !== target.schema.token;
  if (target.kind === "list" || target.kind === "map")
    return [elementOf(own), ...partsOf(own)].some((part) => inner(part, target.element));
  if (target.kind !== "object") return false;
  if (own.kind !== "object") return true;
  if (own.schema && own.schema === target.schema) return false;
  const hasConstants =
    target.schema?.kind === "object" && target.schema.properties.some((it) => it.constant !== undefined);
  return hasConstants || [...own.properties].some(([name, part]) => inner(part, target.properties.get(name) ?? part));
}
