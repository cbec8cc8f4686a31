import type { EnumType } from "@purlin/schema";
import type { Type } from "./model/type.js";

export const DYNAMIC: Type = { kind: "dynamic" };
export const NULL: Type = { kind: "null" };
export const BOOL: Type = { kind: "bool" };
export const INT: Type = { kind: "int" };
export const NUMBER: Type = { kind: "number" };
export const STRING: Type = { kind: "string" };
export const ASSET: Type = { kind: "asset" };
export const ARCHIVE: Type = { kind: "archive" };
export const HOOK: Type = { kind: "hook" };
export const ANY_RESOURCE: Type = { kind: "resource", schema: undefined };

export const listOf = (element: Type): Type => ({ kind: "list", element });
export const mapOf = (element: Type): Type => ({ kind: "map", element });
export const objectOf = (properties: Iterable<readonly [string, Type]>): Type => ({
  kind: "object",
  properties: new Map(properties),
});

export function optionalOf(element: Type): Type {
  if (element.kind === "output") return outputOf(optionalOf(element.element));
  return ["optional", "dynamic", "null"].includes(element.kind) ? element : { kind: "optional", element };
}

export function outputOf(type: Type): Type {
  return type.kind === "output" ? type : { kind: "output", element: resolved(type) };
}

/** The types directly inside one that was made by a program. A schema's hold no outputs, and may have no end. */
export function partsOf(type: Type): readonly Type[] {
  if ("element" in type) return [type.element];
  if (type.kind === "tuple") return type.items;
  return type.kind === "object" && !type.schema ? [...type.properties.values()] : [];
}

/** Types share their parts, so a walk that remembered nothing could take exponential time. */
function remembered<T>(compute: (type: Type) => T): (type: Type) => T {
  const known = new WeakMap<Type, T>();
  return (type) => {
    if (!known.has(type)) known.set(type, compute(type));
    return known.get(type) as T;
  };
}

/** It is an output, or there is one somewhere inside it. */
export const holdsOutput: (type: Type) => boolean = remembered(
  (type) => type.kind === "output" || partsOf(type).some(holdsOutput),
);

export const depthOf: (type: Type) => number = remembered((type) =>
  partsOf(type).reduce((deepest, part) => Math.max(deepest, depthOf(part) + 1), 1),
);

/** What it is once every output in it has its value. */
export const resolved: (type: Type) => Type = remembered((type) => {
  if (!holdsOutput(type)) return type;
  switch (type.kind) {
    case "output":
      return type.element;
    case "tuple":
      return { ...type, items: type.items.map(resolved) };
    case "object":
      return objectOf([...type.properties].map(([name, property]) => [name, resolved(property)]));
    default:
      return "element" in type ? { ...type, element: resolved(type.element) } : type;
  }
});

/** Without the `output` and the `optional` around it. */
export function bare(type: Type): Type {
  return type.kind === "output" || type.kind === "optional" ? bare(type.element) : type;
}

export function isOptional(type: Type): boolean {
  return type.kind === "output" ? isOptional(type.element) : type.kind === "optional";
}

/** What the elements of a collection have in common. */
export const elementOf: (type: Type) => Type = remembered((type) => {
  if (type.kind === "list" || type.kind === "map") return type.element;
  return type.kind === "object" ? commonType([...type.properties.values()]) : commonType(partsOf(type));
});

/** The narrowest type that has all of them in it, with no conversion. None may hold an output. */
export function commonType(types: readonly Type[]): Type {
  const given = [...new Set(types)];
  const all = given.filter(({ kind }) => kind !== "null").map(bare);
  const [first] = all;
  if (!first) return DYNAMIC;
  const common = all.every((type) => type === first) ? first : commonOfSeveral(first, all);
  return given.some(({ kind }) => kind === "null" || kind === "optional") ? optionalOf(common) : common;
}

function commonOfSeveral(first: Type, all: readonly Type[]): Type {
  const are = (...kinds: readonly string[]): boolean => all.every(({ kind }) => kinds.includes(kind));
  const schemaOf = (type: Type): unknown => ("schema" in type ? type.schema : "program" in type && type.program);
  if (schemaOf(first) && all.every((type) => schemaOf(type) === schemaOf(first))) return first;
  const primitives = new Set(all.map(primitiveOf));
  const [primitive] = primitives;
  if (primitive && primitives.size === 1) return { kind: primitive };
  if (primitives.size === 2 && primitives.has("int") && primitives.has("number")) return NUMBER;
  if (are("asset") || are("archive") || are("hook")) return first;
  if (are("resource", "component")) return ANY_RESOURCE;
  if (are("list", "tuple")) return listOf(commonType(all.flatMap(partsOf)));
  if (!are("map", "object") || all.some(schemaOf)) return DYNAMIC;
  const objects = all.flatMap((type) => (type.kind === "object" ? [type.properties] : []));
  const names = [...(objects[0]?.keys() ?? [])];
  const isAlike = objects.every((each) => each.size === names.length && names.every((name) => each.has(name)));
  if (objects.length < all.length || !isAlike) return mapOf(commonType(all.flatMap(partsOf)));
  return objectOf(names.map((name) => [name, commonType(objects.map((each) => each.get(name) ?? NULL))]));
}

export type Primitive = "bool" | "int" | "number" | "string";
export const PRIMITIVES: Readonly<Record<EnumType["primitive"], Type>> = {
  boolean: BOOL,
  integer: INT,
  number: NUMBER,
  string: STRING,
};

/** What a bare type is underneath, which for an enum is the type of its values. */
export function primitiveOf(type: Type): Primitive | undefined {
  const { kind } = type.kind === "enum" ? PRIMITIVES[type.schema.primitive] : type;
  return kind === "bool" || kind === "int" || kind === "number" || kind === "string" ? kind : undefined;
}

/** For a message. */
export function describeType(type: Type, depth = 3): string {
  if (depth === 0) return "…";
  const inner = (part: Type): string => describeType(part, depth - 1);
  switch (type.kind) {
    case "output":
    case "optional":
      return describeType(type.element, depth);
    case "list":
    case "map":
      return `${type.kind}(${inner(type.element)})`;
    case "tuple":
      return "list";
    case "union":
      return type.members.map(inner).join(" or ");
    case "object":
    case "enum":
    case "resource":
      return type.schema?.token ?? type.kind;
    default:
      return type.kind;
  }
}
