// Decides whether the program's own `try` can stand for Terraform's.
import { childrenOf, type Expression } from "@purlin/hcl";
import { isPrimitive, isSequence, type Shape, unify } from "../shapes.js";
import { type Scope, usesInvoke } from "./scope.js";

const ALWAYS = ["variable", "member", "index", "string", "number", "bool", "null", "tuple"];

const isPresent = (shape: Shape | undefined): boolean => shape !== undefined && !shape.isNullable;

/** The functions that fail in a program just when they fail in Terraform, if their arguments pass these tests. */
const CALLS: Readonly<Record<string, (shapes: readonly Shape[]) => boolean>> = {
  can: () => true,
  coalesce: () => true,
  coalescelist: () => true,
  element: ([list, index]) => list !== undefined && isSequence(list) && index?.kind === "number" && isPresent(index),
  flatten: ([list]) => list?.kind === "tuple" && list.items.every((item) => !isSequence(item) || isPresent(item)),
  jsondecode: () => true,
  length: ([value]) => isPresent(value),
  nonsensitive: () => true,
  replace: (shapes) => shapes.every((shape) => shape.kind === "string" && isPresent(shape)),
  try: () => true,
};

/** Whether an expression fails in every language exactly when it fails in Terraform. */
export function failsAlike(node: Expression, scope: Scope): boolean {
  const shapeOf = (part: Expression): Shape => scope.translate(part, scope).shape;
  const isChecked = (): boolean => {
    switch (node.kind) {
      case "object":
        return node.items.every(({ key }) => key.kind === "string");
      case "splat":
        return isPresent(shapeOf(node.source)) && node.each.kind === "member" && node.each.source.kind === "element";
      case "conditional": {
        const [test, ...branches] = [node.condition, node.whenTrue, node.whenFalse].map(shapeOf) as [Shape, ...Shape[]];
        const isBool = test.kind === "any" || (test.kind === "bool" && isPresent(test));
        return isBool && branches.every(isPrimitive) && isPrimitive(unify(branches));
      }
      case "call": {
        const test = Object.hasOwn(CALLS, node.name) && !node.expandsFinal ? CALLS[node.name] : undefined;
        // The failure of a provider's function cannot be caught.
        return test !== undefined && test(node.args.map(shapeOf)) && !usesInvoke(scope.translate(node, scope).code);
      }
      default:
        return ALWAYS.includes(node.kind);
    }
  };
  const parts = node.kind === "splat" ? [node.source] : childrenOf(node);
  return parts.every((child) => failsAlike(child, scope)) && isChecked();
}
