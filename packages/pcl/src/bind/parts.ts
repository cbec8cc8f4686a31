// Outputs that keep their parts. An ordinary output of a collection is unknown as soon as one element is. One that keeps
// its parts also holds the collection with the outputs still inside, so a `range` can have its keys in a preview.
import { apply, lift, parameter, reference, withParts } from "../build.js";
import type { Expression } from "../model/expression.js";
import type { Type } from "../model/type.js";
import {
  bare,
  DYNAMIC,
  elementOf,
  hasParts,
  isOptional,
  optionalOf,
  outputLike,
  outputWithParts,
  resolved,
} from "../types.js";

/** Makes the outputs that an expression results in keep their parts. */
export function keepingParts(node: Expression): Expression {
  if (node.type.kind !== "output" || hasParts(node.type)) return node;
  const retyped = (made: Expression, results: readonly Expression[]): Expression => {
    const types = results.map(({ type }) => type);
    return types.some(hasParts) ? { ...made, type: outputLike(node.type, types) } : node;
  };
  switch (node.kind) {
    case "output":
      return { ...node, type: withParts(node.value).type };
    case "apply": {
      const body = keepingParts(node.body);
      return retyped({ ...node, body }, [body]);
    }
    case "conditional": {
      const [whenTrue, whenFalse] = [keepingParts(node.whenTrue), keepingParts(node.whenFalse)];
      return retyped({ ...node, whenTrue, whenFalse }, [whenTrue, whenFalse]);
    }
    default:
      return node;
  }
}

/** Calls `make` with an output's value once its keys are known. At run time each of its elements is an output. */
export function applyToParts(node: Expression, type: Type, make: (value: Expression) => Expression): Expression {
  const name = node.kind === "reference" ? node.variable.name : node.kind === "member" ? node.name : "parts";
  const variable = parameter(name, type);
  return apply([{ variable, value: withParts(node), isShallow: true }], make(reference(variable, node.range)));
}

/** Returns the type that `applyToParts` gives a collection. For a value of unknown type, `assumed` says what it is. */
export function typeOfParts(type: Type, assumed?: "list" | "map"): Type {
  const own = bare(resolved(type));
  const kind = own.kind === "dynamic" ? assumed : own.kind === "list" || own.kind === "tuple" ? "list" : "map";
  if (!kind) return DYNAMIC;
  const collection: Type = { kind, element: outputWithParts(elementOf(own)) };
  return isOptional(type) ? optionalOf(collection) : collection;
}

/** Calls `make` with the values of the outputs among `nodes`. Those that keep their parts still have outputs inside. */
export function liftParts(
  nodes: readonly Expression[],
  make: (values: readonly Expression[]) => Expression,
): Expression {
  const at = nodes.findIndex(({ type }) => type.kind === "output");
  const node = nodes[at];
  if (!node) return make(nodes);
  const next = (value: Expression): Expression => liftParts(nodes.with(at, value), make);
  if (!hasParts(node.type)) return keepingParts(lift([node], next));
  return applyToParts(node, typeOfParts(node.type), next);
}

/** Reads one element of an output, without waiting for the others. `read` gets the collection as `holder`. */
export function partOfOutput(
  node: Expression,
  holder: Type,
  element: Type,
  read: (value: Expression) => Expression,
): Expression {
  return applyToParts(node, holder, (value) => ({
    kind: "part",
    value: read(value),
    type: outputWithParts(element),
    range: node.range,
  }));
}
