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
  if (element.kind === "output") return { ...element, element: optionalOf(element.element) };
  return ["optional", "dynamic", "null"].includes(element.kind) ? element : { kind: "optional", element };
}

export function outputOf(type: Type): Type {
  return type.kind === "output" ? type : { kind: "output", element: resolved(type) };
}

/** Whether a type is a plain collection with outputs inside. */
export const isPartial = (type: Type): boolean => type.kind !== "output" && containsOutput(type);

export const hasParts = (type: Type): boolean => type.kind === "output" && type.hasParts === true;

/** Whether the keys of a value may be known while some of its elements are not. */
export const isPartlyKnown = (type: Type): boolean => isPartial(type) || hasParts(type);

/** Returns the type of an output that keeps the parts of its value, if such a value can have any. */
export function outputWithParts(type: Type): Type {
  const own = bare(type);
  const isCollection = ["list", "map", "tuple", "dynamic"].includes(own.kind) || (own.kind === "object" && !own.schema);
  return isCollection ? { kind: "output", element: resolved(type), hasParts: true } : outputOf(type);
}

/** Returns an output of `type` that stands for values of the `given` types, and keeps their parts if they have any. */
export function outputLike(type: Type, given: readonly Type[]): Type {
  return given.some(isPartlyKnown) ? outputWithParts(type) : outputOf(type);
}

/** Returns the types directly inside a type. Schema objects are skipped: they have no outputs, and may be recursive. */
export function partsOf(type: Type): readonly Type[] {
  if ("element" in type) return [type.element];
  if (type.kind === "tuple") return type.items;
  return type.kind === "object" && !type.schema ? [...type.properties.values()] : [];
}

/**
 * Caches a function of a type. Types share their parts, so walking them without a cache could take exponential time.
 */
function memoize<T>(compute: (type: Type) => T): (type: Type) => T {
  const known = new WeakMap<Type, T>();
  return (type) => {
    if (!known.has(type)) known.set(type, compute(type));
    return known.get(type) as T;
  };
}

/** Whether a type is an output, or has one anywhere inside it. */
export const containsOutput: (type: Type) => boolean = memoize(
  (type) => type.kind === "output" || partsOf(type).some(containsOutput),
);

export const depthOf: (type: Type) => number = memoize((type) =>
  partsOf(type).reduce((deepest, part) => Math.max(deepest, depthOf(part) + 1), 1),
);

/** Returns a type with every output in it replaced by its element type. */
export const resolved: (type: Type) => Type = memoize((type) => {
  if (!containsOutput(type)) return type;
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

/** Removes the `output` and the `optional` around a type. */
export function bare(type: Type): Type {
  return type.kind === "output" || type.kind === "optional" ? bare(type.element) : type;
}

export function isOptional(type: Type): boolean {
  return type.kind === "output" ? isOptional(type.element) : type.kind === "optional";
}

/** Returns the common type of a collection's elements. */
export const elementOf: (type: Type) => Type = memoize((type) => {
  if (type.kind === "list" || type.kind === "map") return type.element;
  return type.kind === "object" ? commonType([...type.properties.values()]) : commonType(partsOf(type));
});

/** Returns the narrowest type that includes all of `types` without conversion. It has an output wherever one of them has. */
export function commonType(types: readonly Type[]): Type {
  const given = [...new Set(types)];
  if (given.some(({ kind }) => kind === "output")) return outputLike(commonType(given.map(resolved)), given);
  const all = given.filter(({ kind }) => kind !== "null").map(bare);
  const [first] = all;
  if (!first) return DYNAMIC;
  const common = all.every((type) => type === first) ? first : commonOfSeveral(first, all);
  if (common.kind === "dynamic" && all.some(containsOutput)) return outputLike(common, all);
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

/** Returns the primitive kind of a type that is not optional or an output. For an enum it is that of its values. */
export function primitiveOf(type: Type): Primitive | undefined {
  const { kind } = type.kind === "enum" ? PRIMITIVES[type.schema.primitive] : type;
  return kind === "bool" || kind === "int" || kind === "number" || kind === "string" ? kind : undefined;
}

/** Describes a type for an error message. */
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
