// What is known of a value before the program runs: its type in Terraform, and how the program holds it.
import { BigFloat, type Expression, type Value } from "@purlin/hcl";
import { type Type, typeOf } from "@purlin/terraform-functions";

export type Shape = { readonly isNullable?: boolean | undefined } & (
  | /** Null, or no value at all. */ { readonly kind: "none" }
    /** A program holds a set as a sorted list, so the two cannot be told apart once the shape is lost. */
  | { readonly kind: "any"; readonly hidesSets?: boolean }
  | { readonly kind: "string" | "bool" }
  | { readonly kind: "number"; readonly isFractional?: boolean }
  | {
      readonly kind: "list" | "set" | "map";
      readonly element: Shape;
      /** To Terraform it is a tuple or an object, whose extent is not known. */
      readonly isOpen?: boolean | undefined;
      /** The program holds its only element, or null. */
      readonly isSingle?: boolean | undefined;
      /** Nulls are left out of it. */
      readonly isSparse?: boolean | undefined;
    }
  | { readonly kind: "tuple"; readonly items: readonly Shape[] }
  | {
      readonly kind: "object";
      readonly attributes: ReadonlyMap<string, Shape>;
      /** What the program calls the attributes of a provider's object, a resource or a component. */
      readonly names?: ReadonlyMap<string, string> | undefined;
      /** Attributes that have no value are left out of it. */
      readonly isSparse?: boolean | undefined;
      /** For attributes that a value lacks when it is given this shape. */
      readonly defaults?: ReadonlyMap<string, Value> | undefined;
    }
);

export type ShapeOf<Kind extends Shape["kind"]> = Shape & { readonly kind: Kind };

/** Code in PCL. */
export interface Typed {
  readonly code: Expression;
  readonly shape: Shape;
  /** Terraform has more digits for this number than a program, which shows in what is computed from it. */
  readonly isInexact?: boolean;
}

export const NONE: Shape = { kind: "none" };
export const NULL: Shape = { kind: "none", isNullable: true };
export const ANY: Shape = { kind: "any", isNullable: true };
export const STRING: Shape = { kind: "string" };
export const NUMBER: Shape = { kind: "number" };
export const BOOL: Shape = { kind: "bool" };

export function nullable(shape: Shape, isNullable = true): Shape {
  return Boolean(shape.isNullable) === isNullable ? shape : { ...shape, isNullable };
}

export function isPrimitive({ kind }: Shape): boolean {
  return kind === "string" || kind === "number" || kind === "bool";
}

export function isSequence({ kind }: Shape): boolean {
  return kind === "list" || kind === "set" || kind === "tuple";
}

export function isMapping({ kind }: Shape): boolean {
  return kind === "map" || kind === "object";
}

export function partsOf(shape: Shape): readonly Shape[] {
  if ("element" in shape) return [shape.element];
  return shape.kind === "tuple" ? shape.items : shape.kind === "object" ? [...shape.attributes.values()] : [];
}

/** Shapes share their parts, so a walk that remembered nothing could take exponential time. */
export function anywhere(test: (shape: Shape) => unknown): (shape: Shape) => boolean {
  const known = new WeakMap<Shape, boolean>();
  return function holds(shape): boolean {
    const answer = known.get(shape) ?? (Boolean(test(shape)) || partsOf(shape).some(holds));
    known.set(shape, answer);
    return answer;
  };
}

export const holdsSet = anywhere((shape) => shape.kind === "set" || (shape.kind === "any" && shape.hidesSets));
export const holdsAny = anywhere(({ kind }) => kind === "any");
export const holdsNull = anywhere(({ isNullable }) => isNullable);

/** Somewhere in it the program holds a value in another form than Terraform. */
export const isForeign = anywhere(
  (shape) => ("names" in shape && shape.names) || ("isSingle" in shape && shape.isSingle),
);

/** For what may come out of values with these shapes. */
export function anyFrom(shapes: readonly Shape[]): Shape {
  return shapes.some(holdsSet) ? { kind: "any", isNullable: true, hidesSets: true } : ANY;
}

export function mapParts(shape: Shape, change: (part: Shape) => Shape): Shape {
  if ("element" in shape) return { ...shape, element: change(shape.element) };
  if (shape.kind === "tuple") return { ...shape, items: shape.items.map((item) => change(item)) };
  if (shape.kind !== "object") return shape;
  return { ...shape, attributes: new Map([...shape.attributes].map(([name, part]) => [name, change(part)])) };
}

/** The same type, held as Terraform has it. */
export function plainOf(shape: Shape): Shape {
  if (!isForeign(shape)) return shape;
  const plain = mapParts(shape, plainOf);
  if (plain.kind === "object") return { ...plain, names: undefined };
  return "element" in plain ? { ...plain, isSingle: false } : plain;
}

/** A shape that each of them can be given without any conversion. */
export function join(shapes: readonly Shape[]): Shape {
  return common(shapes, false);
}

/** The shape that Terraform converts them to, as for the results of a conditional. */
export function unify(shapes: readonly Shape[]): Shape {
  return common(shapes, true);
}

/** What the elements of a collection have in common. */
export function elementOf(shape: Shape, combine = join): Shape {
  return shape.kind === "any" ? nullable(shape) : combine(partsOf(shape));
}

function common(shapes: readonly Shape[], converts: boolean): Shape {
  const all = [...new Set(shapes)].filter(({ kind }) => kind !== "none");
  const [first = NONE] = all;
  const found = all.length <= 1 ? first : commonOfSeveral(first, all, converts);
  return nullable(found, found.kind === "any" || shapes.some(({ isNullable }) => isNullable));
}

function commonOfSeveral(first: Shape, all: readonly Shape[], converts: boolean): Shape {
  const kinds = new Set(all.map(({ kind }) => kind));
  if (converts && kinds.has("string") && all.every((shape) => isPrimitive(shape) || shape.kind === "any"))
    return STRING;
  if (kinds.size === 1 && isPrimitive(first)) return all.find((it) => it.kind === "number" && it.isFractional) ?? first;
  const isAlike = kinds.size === 1 && all.every((shape) => partsOf(shape).length === partsOf(first).length);
  if (isAlike && first.kind === "tuple")
    return {
      kind: "tuple",
      items: first.items.map((_, at) =>
        common(
          all.map((it) => partsOf(it)[at] ?? NONE),
          converts,
        ),
      ),
    };
  if (isAlike && first.kind === "object") {
    const objects = all as readonly ShapeOf<"object">[];
    if (objects.every(({ attributes }) => attributes === first.attributes)) return first;
    const columns = [...first.attributes.keys()].map(
      (name) => [name, objects.flatMap(({ attributes }) => attributes.get(name) ?? [])] as const,
    );
    if (columns.every(([, parts]) => parts.length === all.length))
      return { kind: "object", attributes: new Map(columns.map(([name, parts]) => [name, common(parts, converts)])) };
  }
  if (!all.every(isSequence) && !all.every(isMapping)) return anyFrom(all);
  if (kinds.has("set") && kinds.size > 1 && !converts) return anyFrom(all);
  const isLoose = (shape: Shape): boolean => !("element" in shape) || Boolean(shape.isOpen);
  const isSet = kinds.has("set") && all.every((shape) => shape.kind === "set" || isLoose(shape));
  const element = common(all.flatMap(partsOf), converts);
  const isOpen = converts ? holdsAny(element) && all.every(isLoose) : all.some(isLoose);
  return { kind: isMapping(first) ? "map" : isSet ? "set" : "list", element, isOpen: isOpen && !isSet };
}

export function shapeOfValue(value: Value): Shape {
  if (value === null) return NULL;
  if (value instanceof BigFloat) return { kind: "number", isFractional: !Number.isSafeInteger(value.toNumber()) };
  if (typeof value !== "object") return typeof value === "string" ? STRING : BOOL;
  const { kind } = typeOf(value);
  const parts = [...value.values()].map(shapeOfValue);
  if (kind === "list" || kind === "set" || kind === "map") return { kind, element: join(parts) };
  if (Array.isArray(value)) return { kind: "tuple", items: parts };
  return { kind: "object", attributes: new Map([...value.keys()].map((name, at) => [name, parts[at] ?? NONE])) };
}

/** The shape that a value gets when it is converted to a type. `given` settles what the type leaves open. */
export function shapeOfType(type: Type, given: Shape = ANY): Shape {
  switch (type.kind) {
    case "any":
      return plainOf(given);
    case "list":
    case "set":
    case "map":
      return { kind: type.kind, element: shapeOfType(type.element, elementOf(plainOf(given), unify)) };
    case "tuple": {
      const part = (at: number): Shape => (given.kind === "tuple" && given.items[at]) || elementOf(given);
      return { kind: "tuple", items: type.items.map((item, at) => shapeOfType(item, part(at))) };
    }
    case "object": {
      const part = (name: string): Shape => {
        const own = given.kind === "object" ? (given.attributes.get(name) ?? NULL) : elementOf(given);
        return own.kind === "none" ? shapeOfValue(type.defaults?.get(name) ?? null) : own;
      };
      const attributes = new Map([...type.attributes].map(([name, it]) => [name, shapeOfType(it, part(name))]));
      return { kind: "object", attributes, defaults: type.defaults };
    }
    default:
      return { kind: type.kind };
  }
}

/** The same text for shapes that say the same. */
export function describeShape(shape: Shape): string {
  return JSON.stringify(shape, (key, part: unknown) => {
    if (part instanceof Map) return key === "attributes" ? [...(part as Map<string, Shape>)] : undefined;
    return part || undefined;
  });
}
