// What is known of a value before the program runs: its type in Terraform, and how the program holds it.
import { BigFloat, type Expression, Opaque, type Value } from "@purlin/hcl";
import { type Type, typeOf } from "@purlin/terraform-functions";

export type Shape = { readonly isNullable?: boolean | undefined } & (
  | /** Null, or no value at all. */ { readonly kind: "none" }
    /** A value of unknown type. A program holds a set as a sorted list, so `mayHoldSets` records that it may be one. */
  | {
      readonly kind: "any";
      readonly mayHoldSets?: boolean;
      /** Where its sets are, if it is no set itself. It may have other parts too. */
      readonly sample?: Shape;
    }
  | { readonly kind: "string" | "bool" }
  | { readonly kind: "number"; readonly isFractional?: boolean }
  | {
      readonly kind: "list" | "set" | "map";
      readonly element: Shape;
      /** To Terraform it is a tuple or an object, whose length or attribute names are not known. */
      readonly isOpen?: boolean | undefined;
      /** The program holds its only element, or null, in place of the list. */
      readonly isSingle?: boolean | undefined;
      /** Null elements are left out of it. */
      readonly isSparse?: boolean | undefined;
    }
  | { readonly kind: "tuple"; readonly items: readonly Shape[] }
  | {
      readonly kind: "object";
      readonly attributes: ReadonlyMap<string, Shape>;
      /** The program's names for the attributes of a provider's object, a resource or a component. */
      readonly names?: ReadonlyMap<string, string> | undefined;
      /** Attributes that have no value are left out of it. */
      readonly isSparse?: boolean | undefined;
      /** The attributes that only the provider sets. A configuration may still give them null. */
      readonly computed?: ReadonlySet<string> | undefined;
      /** The defaults for attributes that a value lacks when it is converted to this shape. */
      readonly defaults?: ReadonlyMap<string, Value> | undefined;
    }
);

export type ShapeOf<Kind extends Shape["kind"]> = Shape & { readonly kind: Kind };

/** A PCL expression, with the shape of its value. */
export interface Typed {
  readonly code: Expression;
  readonly shape: Shape;
  /** Terraform keeps more digits of this number than a double does, which can change what is computed from it. */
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

/**
 * Makes a test for a shape or any of its parts. It is memoized: shapes share parts, so a plain walk can be exponential.
 */
export function anywhere(test: (shape: Shape) => unknown): (shape: Shape) => boolean {
  const known = new WeakMap<Shape, boolean>();
  return function holds(shape): boolean {
    const answer = known.get(shape) ?? (Boolean(test(shape)) || partsOf(shape).some(holds));
    known.set(shape, answer);
    return answer;
  };
}

export const holdsSet = anywhere((shape) => shape.kind === "set" || (shape.kind === "any" && shape.mayHoldSets));
export const holdsAny = anywhere(({ kind }) => kind === "any");
export const holdsNull = anywhere(({ isNullable }) => isNullable);

/** Whether some part is in the provider's layout: renamed attributes, or one object in place of a list. */
export const hasProviderLayout = anywhere(
  (shape) => ("names" in shape && shape.names) || ("isSingle" in shape && shape.isSingle),
);

/** Returns the `any` shape for a value that is derived from values of these shapes. */
export function anyFrom(shapes: readonly Shape[]): Shape {
  return shapes.some(holdsSet) ? { kind: "any", isNullable: true, mayHoldSets: true } : ANY;
}

/** Forgets all about a shape but where its sets are, which a program cannot tell from lists. */
export function withUnknownType(shape: Shape): Shape {
  if (shape.kind === "any" || !holdsSet(shape)) return shape.kind === "any" ? shape : ANY;
  if (shape.kind === "set") return { kind: "set", element: withUnknownType(shape.element), isNullable: true };
  return { kind: "any", isNullable: true, mayHoldSets: true, sample: shape };
}

/** Whether it is not known if a value is a set. */
export function mayBeSet(shape: Shape): boolean {
  return shape.kind === "any" && shape.mayHoldSets === true && !shape.sample;
}

export function mapParts(shape: Shape, change: (part: Shape) => Shape): Shape {
  if ("element" in shape) return { ...shape, element: change(shape.element) };
  if (shape.kind === "tuple") return { ...shape, items: shape.items.map((item) => change(item)) };
  if (shape.kind !== "object") return shape;
  return { ...shape, attributes: new Map([...shape.attributes].map(([name, part]) => [name, change(part)])) };
}

/** Returns the same type in Terraform's layout. */
export function terraformShapeOf(shape: Shape): Shape {
  if (!hasProviderLayout(shape)) return shape;
  const inTerraformLayout = mapParts(shape, terraformShapeOf);
  if (inTerraformLayout.kind === "object") return { ...inTerraformLayout, names: undefined };
  return "element" in inTerraformLayout ? { ...inTerraformLayout, isSingle: false } : inTerraformLayout;
}

/** Returns a shape that describes each of them without any conversion. */
export function join(shapes: readonly Shape[]): Shape {
  return common(shapes, false);
}

/** Returns the shape that Terraform converts them all to, as for the results of a conditional. */
export function unify(shapes: readonly Shape[]): Shape {
  return common(shapes, true);
}

/** Returns the common shape of a collection's elements. */
export function elementOf(shape: Shape, combine = join): Shape {
  if (shape.kind === "any" && shape.sample) return withUnknownType(elementOf(shape.sample));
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
  const samples = all.flatMap((shape) => (shape.kind === "any" && shape.sample) || []);
  if (samples.length > 0 && all.every((shape) => shape.kind === "any" && !mayBeSet(shape)))
    return withUnknownType(join(samples));
  if (converts && kinds.has("string") && all.every((shape) => isPrimitive(shape) || shape.kind === "any"))
    return STRING;
  const typed = all.filter(({ kind }) => kind !== "any");
  const parts = typed.flatMap(partsOf);
  // Beside a collection of strings, a value of unknown type can only become one too.
  if (converts && kinds.has("any") && parts.length > 0 && parts.every(({ kind }) => kind === "string")) {
    const kind = typed.every(isMapping) ? "map" : typed.every(isSequence) && !all.some(holdsSet) ? "list" : undefined;
    if (kind) return { kind, element: nullable(STRING), isOpen: true };
  }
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
  if (value instanceof Opaque) return ANY;
  const { kind } = typeOf(value);
  const parts = [...value.values()].map(shapeOfValue);
  if (kind === "list" || kind === "set" || kind === "map") return { kind, element: join(parts) };
  if (Array.isArray(value)) return { kind: "tuple", items: parts };
  return { kind: "object", attributes: new Map([...value.keys()].map((name, at) => [name, parts[at] ?? NONE])) };
}

/** Returns the shape of a value after conversion to a type. `given` fills in the parts of the type that are `any`. */
export function shapeOfType(type: Type, given: Shape = ANY): Shape {
  switch (type.kind) {
    case "any":
      return terraformShapeOf(given);
    case "list":
    case "set":
    case "map":
      return { kind: type.kind, element: shapeOfType(type.element, elementOf(terraformShapeOf(given), unify)) };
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

/** Serializes a shape, so that two can be compared. */
export function describeShape(shape: Shape): string {
  return JSON.stringify(shape, (key, part: unknown) => {
    if (part instanceof Map) return key === "attributes" ? [...(part as Map<string, Shape>)] : undefined;
    return part || undefined;
  });
}
