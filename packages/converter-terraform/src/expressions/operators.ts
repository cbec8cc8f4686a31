import { build, type Expression, type ExpressionOf } from "@purlin/hcl";
import { BOOL, isPrimitive, join, NUMBER, type Shape, type Typed, unify } from "../shapes.js";
import { record } from "./code.js";
import { conform, inTerraformLayout } from "./conform.js";
import { evaluated } from "./evaluated.js";
import { evaluation } from "./library.js";
import { isEventual, type Scope } from "./scope.js";

const FRACTION: Shape = { kind: "number", isFractional: true };

/**
 * Has the provider evaluate the whole expression if a part has digits that a double would lose. Otherwise returns
 * `made`.
 */
export function withFullPrecision(node: Expression, parts: readonly Typed[], made: Typed, scope: Scope): Typed {
  const exact = parts.some(({ isInexact }) => isInexact) ? evaluated(node, made.shape, scope) : undefined;
  return exact ? { ...exact, isInexact: made.shape.kind === "number" } : made;
}

export function translateBinary(node: ExpressionOf<"binary">, scope: Scope): Typed {
  const { operator } = node;
  const isLogical = operator === "&&" || operator === "||";
  const left = scope.translate(node.left, scope);
  const right = scope.translate(node.right, isLogical ? { ...scope, guard: scope.guard ?? "condition" } : scope);
  const code = build.binary(left.code, operator, right.code);
  if (isLogical) {
    // Use a conditional, which waits only for the outputs that it needs. An operator would wait for both sides.
    if (!isEventual(right.code, scope)) return { code, shape: BOOL };
    const settled = build.literal(operator === "||");
    const other = conform({ ...right, shape: { ...right.shape, isNullable: false } }, BOOL).code;
    return {
      code:
        operator === "&&" ? build.conditional(left.code, other, settled) : build.conditional(left.code, settled, other),
      shape: BOOL,
    };
  }
  if (operator === "==" || operator === "!=")
    return withFullPrecision(node, [left, right], equality(operator, left, right), scope);
  if (!"+-*/%".includes(operator)) return withFullPrecision(node, [left, right], { code, shape: BOOL }, scope);
  const isFraction = ({ shape }: Typed): boolean => shape.kind === "number" && shape.isFractional === true;
  const hasFraction = isFraction(left) || isFraction(right);
  const made = {
    code,
    shape: hasFraction || operator === "/" ? FRACTION : NUMBER,
    isInexact: hasFraction || operator === "/",
  };
  // One division of integers is rounded only once, so the program's result is already the nearest double.
  return withFullPrecision(node, hasFraction ? [made] : [left, right], made, scope);
}

/**
 * Converts `==` and `!=`. Collections are compared by the provider, since their types count and a program lacks them.
 */
function equality(operator: "==" | "!=", left: Typed, right: Typed): Typed {
  const isSimple = ({ shape }: Typed): boolean => isPrimitive(shape) || shape.kind === "none";
  const isNullTest = [left, right].some(({ shape }) => shape.kind === "none");
  const side = (value: Typed): Typed => (isNullTest && !("isSingle" in value.shape) ? value : inTerraformLayout(value));
  if (isSimple(left) || isSimple(right))
    return { code: build.binary(side(left).code, operator, side(right).code), shape: BOOL };
  const sides = record(Object.entries({ left: inTerraformLayout(left), right: inTerraformLayout(right) }));
  return {
    code: evaluation(build.binary(build.variable("left"), operator, build.variable("right")), sides),
    shape: BOOL,
  };
}

export function translateConditional(node: ExpressionOf<"conditional">, scope: Scope): Typed {
  const condition = scope.translate(node.condition, scope);
  const guarded: Scope = { ...scope, guard: scope.guard ?? "condition" };
  const given = [node.whenTrue, node.whenFalse].map((branch) => scope.translate(branch, guarded));
  const target = unify(given.map(({ shape }) => shape));
  const [whenTrue, whenFalse] = given.map((branch) => conform(branch, target)) as [Typed, Typed];
  return {
    code: build.conditional(condition.code, whenTrue.code, whenFalse.code),
    shape: join([whenTrue.shape, whenFalse.shape]),
  };
}
