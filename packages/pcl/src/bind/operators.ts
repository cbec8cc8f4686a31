import type { BinaryOperator, Range, UnaryOperator } from "@purlin/hcl";
import { asOutput, lift, literal } from "../build.js";
import type { Expression } from "../model/expression.js";
import {
  bare,
  BOOL,
  commonType,
  containsOutput,
  DYNAMIC,
  hasParts,
  INT,
  isOptional,
  isPartial,
  NUMBER,
  optionalOf,
  outputOf,
  primitiveOf,
  resolved,
  STRING,
} from "../types.js";
import { coerce, coerceOperand } from "./coerce.js";
import { withOutputsOf } from "./partial.js";
import { applyToParts } from "./parts.js";
import type { Scope } from "./scope.js";

export const areIntegers = (...nodes: readonly Expression[]): boolean =>
  nodes.every(({ type }) => primitiveOf(type) === "int");

export function unary(operator: UnaryOperator, given: Expression, range: Range, { reporter }: Scope): Expression {
  return lift([coerceOperand(given, operator === "!" ? BOOL : NUMBER, reporter)], (operand) => {
    if (operand.kind === "literal" && typeof operand.value === "number") return literal(0 - operand.value, range);
    return {
      kind: "unary",
      operator,
      operand,
      range,
      type: operator === "!" ? BOOL : areIntegers(operand) ? INT : NUMBER,
    };
  });
}

export function binary(operator: BinaryOperator, a: Expression, b: Expression, range: Range, scope: Scope): Expression {
  if (operator === "==" || operator === "!=") {
    // Whether a collection is null does not depend on the outputs in it.
    const isNullTest = [a, b].some(({ type }) => type.kind === "null") && [a, b].some(({ type }) => isPartial(type));
    if (isNullTest && scope.keepsPlain) return equality(operator, a, b, range);
    if (b.kind === "literal" && hasParts(a.type))
      return applyToParts(a, DYNAMIC, (value) => equality(operator, value, b, range));
    return lift([a, b], (left, right) => equality(operator, left, right, range));
  }
  const operands = operator === "&&" || operator === "||" ? BOOL : NUMBER;
  return lift(
    [coerceOperand(a, operands, scope.reporter), coerceOperand(b, operands, scope.reporter)],
    (left, right) => {
      if ("/%".includes(operator) && right.kind === "literal" && right.value === 0)
        return scope.reporter.error(range, "this divides by zero");
      const number = operator !== "/" && areIntegers(left, right) ? INT : NUMBER;
      return { kind: "binary", operator, left, right, range, type: "+-*/%".includes(operator) ? number : BOOL };
    },
  );
}

/**
 * Binds `==` or `!=`. Operands are not converted, so values of different types are unequal. A null goes on the right.
 */
function equality(operator: "==" | "!=", left: Expression, right: Expression, range: Range): Expression {
  if (left.kind === "literal" && right.kind === "literal")
    return literal((left.value === right.value) === (operator === "=="), range);
  if (left.type.kind === "null" && right.type.kind !== "null") return equality(operator, right, left, range);
  const [a, b] = [left, right].map(({ type }) => primitiveOf(type)?.replace("int", "number"));
  if (a && b && a !== b) return literal(operator === "!=", range);
  return { kind: "binary", operator, left, right, type: BOOL, range };
}

/** Converts expressions to a common type. If any of them contains an output, all get outputs. */
export function unifyTypes(
  nodes: readonly Expression[],
  { reporter, keepsPlain }: Scope,
): { nodes: Expression[]; type: Expression["type"] } {
  const kinds = nodes.filter(({ type }) => type.kind !== "null").map(({ type }) => primitiveOf(bare(type)));
  const isText = kinds.every(Boolean) && kinds.includes("string") && kinds.some((kind) => kind !== "string");
  const converted = nodes.map((node) =>
    isText ? coerce(node, isOptional(node.type) ? optionalOf(STRING) : STRING, reporter) : node,
  );
  if (keepsPlain) {
    const type = commonType(converted.map((node) => node.type));
    return { nodes: converted.map((node) => withOutputsOf(node, type)), type };
  }
  const type = commonType(converted.map((node) => resolved(node.type)));
  const isOutput = converted.some((node) => containsOutput(node.type));
  return isOutput ? { nodes: converted.map(asOutput), type: outputOf(type) } : { nodes: converted, type };
}

/** Binds a conditional expression. At run time only the chosen branch is evaluated. */
export function conditional(test: Expression, a: Expression, b: Expression, range: Range, scope: Scope): Expression {
  const { nodes, type } = unifyTypes([a, b], scope);
  const [whenTrue = a, whenFalse = b] = nodes;
  return lift([coerceOperand(test, BOOL, scope.reporter)], (condition) => ({
    kind: "conditional",
    condition,
    whenTrue,
    whenFalse,
    type,
    range,
  }));
}
