import { build, type Expression, type ExpressionOf } from "@purlin/hcl";
import { BOOL, isPrimitive, join, NUMBER, type Shape, type Typed, unify } from "../shapes.js";
import { record } from "./code.js";
import { conform, plain } from "./conform.js";
import { evaluated } from "./evaluated.js";
import { evaluation } from "./library.js";
import { isEventual, type Scope } from "./scope.js";

const FRACTION: Shape = { kind: "number", isFractional: true };

/** Has the provider work out the whole of it, if one of its parts has digits that a program would lose. */
export function exactly(node: Expression, parts: readonly Typed[], made: Typed, scope: Scope): Typed {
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
    // An operator waits for the outputs on both of its sides, and a conditional only for those that it needs.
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
    return exactly(node, [left, right], equality(operator, left, right), scope);
  if (!"+-*/%".includes(operator)) return exactly(node, [left, right], { code, shape: BOOL }, scope);
  const isFraction = ({ shape }: Typed): boolean => shape.kind === "number" && shape.isFractional === true;
  const hasFraction = isFraction(left) || isFraction(right);
  const made = {
    code,
    shape: hasFraction || operator === "/" ? FRACTION : NUMBER,
    isInexact: hasFraction || operator === "/",
  };
  // One division of whole numbers is rounded once, and so gives the nearest number that a program has.
  return exactly(node, hasFraction ? [made] : [left, right], made, scope);
}

/** Collections are equal only if their types are, which a program does not know. */
function equality(operator: "==" | "!=", left: Typed, right: Typed): Typed {
  const isSimple = ({ shape }: Typed): boolean => isPrimitive(shape) || shape.kind === "none";
  const isNullTest = [left, right].some(({ shape }) => shape.kind === "none");
  const side = (value: Typed): Typed => (isNullTest && !("isSingle" in value.shape) ? value : plain(value));
  if (isSimple(left) || isSimple(right))
    return { code: build.binary(side(left).code, operator, side(right).code), shape: BOOL };
  const sides = record(Object.entries({ left: plain(left), right: plain(right) }));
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
