// Binds `try` and `can`. The body of an `apply` runs later, so the attempt is moved inside it to catch its errors.
import type { ExpressionOf as SyntaxOf, Range } from "@purlin/hcl";
import { apply, builtin, literal } from "../build.js";
import type { Expression } from "../model/expression.js";
import { BOOL } from "../types.js";
import { unifyTypes } from "./operators.js";
import type { Scope } from "./scope.js";

export function bindTry({ args, range }: SyntaxOf<"call">, scope: Scope): Expression {
  const checked = scope.with([], true);
  const bound = args.map((argument) => checked.bind(argument));
  return bound.reduceRight((fallback, first) => attempt(first, fallback, range, scope));
}

export function bindCan({ args: [argument], range }: SyntaxOf<"call">, scope: Scope): Expression {
  function can(node: Expression): Expression {
    if (node.kind !== "apply") return builtin("can", [node], BOOL, range);
    const inside = apply(node.inputs, can(node.body));
    return node.inputs.every(({ value }) => cannotFail(value))
      ? inside
      : tryCall(inside, literal(false, range), range, scope);
  }
  return can(argument ? scope.with([], true).bind(argument) : literal(null, range));
}

function attempt(first: Expression, fallback: Expression, range: Range, scope: Scope): Expression {
  if (first.kind !== "apply") return tryCall(first, fallback, range, scope);
  const inside = apply(first.inputs, attempt(first.body, fallback, range, scope));
  return first.inputs.every(({ value }) => cannotFail(value)) ? inside : tryCall(inside, fallback, range, scope);
}

function tryCall(first: Expression, fallback: Expression, range: Range, scope: Scope): Expression {
  const { nodes, type } = unifyTypes([first, fallback], scope);
  const flat = nodes.flatMap((node) => (node.kind === "builtin" && node.name === "try" ? node.args : [node]));
  return builtin("try", flat, type, range);
}

function cannotFail(node: Expression): boolean {
  return node.kind === "reference" || (node.kind === "member" && cannotFail(node.source));
}
