// The shapes of the functions' results.
import type { Definition } from "@purlin/terraform-functions";
import {
  ANY,
  anyFrom,
  elementOf,
  isSequence,
  join,
  mayBeSet,
  NONE,
  nullable,
  partsOf,
  type Shape,
  shapeOfType,
  STRING,
  unify,
} from "../shapes.js";

const CONVERSIONS = ["tostring", "tonumber", "tobool", "tolist", "toset", "tomap"];
const WITH_FRACTIONS = ["abs", "log", "max", "min", "pow", "sum", "tonumber"];

/**
 * Returns a list or map shape. It is open (a tuple or an object to Terraform) unless all models are true collections.
 */
export function collectionLike(models: readonly Shape[], kind: "list" | "map", element: Shape): Shape {
  return { kind, element, isOpen: !models.every((model) => "element" in model && !model.isOpen) };
}

export function elementsOf(shapes: readonly Shape[], combine = join): Shape {
  return combine(shapes.map((shape) => elementOf(shape, combine)));
}

export function concatenated(shapes: readonly Shape[]): Shape {
  const isList = shapes.every((shape) => shape.kind === "list" && !shape.isOpen);
  return collectionLike(shapes, "list", elementsOf(shapes, isList ? unify : join));
}

export function merged(given: readonly Shape[]): Shape {
  const shapes = given.filter(({ kind }) => kind !== "none");
  if (shapes.every((shape) => shape.kind === "object" && !shape.isNullable))
    return {
      kind: "object",
      attributes: new Map(shapes.flatMap((it) => (it.kind === "object" ? [...it.attributes] : []))),
    };
  const element = elementsOf(shapes);
  return collectionLike(element.kind === "any" ? [ANY] : shapes, "map", element);
}

function leavesOf(shape: Shape): Shape[] {
  return isSequence(shape) ? partsOf(shape).flatMap(leavesOf) : [shape];
}

/** Returns the shape of a call's result. With `isExpanded`, the last shape stands for any number of arguments. */
export function resultOf({ name, result }: Definition, args: readonly Shape[], isExpanded: boolean): Shape {
  const [first = ANY, second = ANY, third = NONE] = args;
  if (CONVERSIONS.includes(name)) return nullable(shapeOfType(result, first), Boolean(first.isNullable));
  if (WITH_FRACTIONS.includes(name))
    return name === "log" || name === "pow"
      ? { kind: "number", isFractional: true }
      : join([
          { kind: "number" },
          ...args
            .flatMap(leavesOf)
            .filter(({ kind }) => kind === "number")
            .map((it) => nullable(it, false)),
        ]);
  switch (name) {
    case "chunklist":
      return { kind: "list", element: { kind: "list", element: elementOf(first, unify) } };
    case "coalesce":
      return nullable(unify(args), unify(args).kind === "any");
    case "coalescelist":
      return collectionLike(args, "list", elementsOf(args));
    case "concat":
      return concatenated(args);
    case "distinct":
    case "matchkeys":
      return { kind: "list", element: elementOf(first, unify) };
    case "element":
      return elementOf(first);
    case "flatten":
      return { kind: "list", element: join(leavesOf(first)), isOpen: true };
    case "keys":
      return collectionLike([first], "list", STRING);
    case "lookup":
      return join([
        elementOf(first),
        first.kind === "map" && !first.isOpen ? nullable(NONE, Boolean(third.isNullable)) : third,
      ]);
    case "merge":
      return isExpanded ? collectionLike([ANY], "map", elementsOf(args)) : merged(args);
    case "one":
      return nullable(elementOf(first));
    case "reverse":
    case "slice":
    case "values":
      return collectionLike([first], "list", elementOf(first));
    case "setintersection":
    case "setsubtract":
    case "setunion":
      return { kind: "set", element: elementsOf(args, unify) };
    case "setproduct": {
      if (args.some(mayBeSet)) return anyFrom(args);
      const row: Shape = isExpanded
        ? anyFrom(args.flatMap(partsOf))
        : { kind: "tuple", items: args.map((it) => elementOf(it, unify)) };
      return { kind: args.some(({ kind }) => kind === "set") ? "set" : "list", element: row };
    }
    case "zipmap":
      return collectionLike([second], "map", elementOf(second));
    default:
      return shapeOfType(result);
  }
}
