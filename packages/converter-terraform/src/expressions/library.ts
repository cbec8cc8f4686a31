// Builds calls of the provider `terraform-functions`.
import { build, type Expression, printExpression } from "@purlin/hcl";
import { type Definition, EVALUATE_TOKEN, type Parameter, tokenOf } from "@purlin/terraform-functions";
import { elementOf, holdsNull, holdsSet, isPrimitive, partsOf, type Shape, type Typed } from "../shapes.js";
import { record, sequence } from "./code.js";
import { resultOf } from "./results.js";

/** The results of these functions depend on whether an argument is a tuple, a list or a set. */
const TYPE_SENSITIVE = ["concat", "contains", "index", "lookup"];
const SET_SENSITIVE = ["setproduct", "templatefile", "templatestring"];

/** Has the provider evaluate a Terraform expression. The variables must be in Terraform's layout. */
export function evaluation(expression: Expression, variables: Typed, keepsTypes = true): Expression {
  const layout = keepsTypes ? layoutOf(variables.shape) : undefined;
  const args = [
    build.literal(EVALUATE_TOKEN),
    build.literal(printExpression(expression)),
    ...(partsOf(variables.shape).length > 0 ? [build.call("toJSON", variables.code)] : []),
    ...(layout ? [build.literal(layout)] : []),
  ];
  return build.call("fromJSON", build.call("invoke", ...args));
}

/** Describes a value's collection types for `restoreTypes`. Returns undefined if JSON loses none. */
function layoutOf(shape: Shape): string | undefined {
  const parts = partsOf(shape).map(layoutOf);
  if ("element" in shape && !shape.isOpen) return `${shape.kind}(${parts[0] ?? "any"})`;
  if (!parts.some(Boolean)) return undefined;
  if (shape.kind === "tuple") return `[${parts.map((part) => part ?? "any").join(", ")}]`;
  if (shape.kind !== "object") return `each(${parts[0]})`;
  const key = (name: string): string =>
    /^(?!for$)[a-z_]\w*$/i.test(name) ? name : printExpression(build.literal(name));
  return `{ ${[...shape.attributes.keys()].flatMap((name, at) => (parts[at] ? `${key(name)} = ${parts[at]}` : [])).join(", ")} }`;
}

/**
 * Whether an argument can be passed as it is. The SDKs drop nested nulls, so a value that may have one is sent as JSON.
 */
function survivesWire(shape: Shape, { type }: Parameter): boolean {
  if (type.kind === "string" || type.kind === "number") return true;
  return shape.kind !== "any" && !partsOf(shape).some(holdsNull);
}

/** Builds a call of one function. The arguments must be in Terraform's layout. */
export function libraryCall(
  called: Definition,
  args: readonly Typed[],
  result: Shape,
  expandsFinal = false,
): Expression {
  const { name, parameters } = called;
  const fixed = parameters.filter(({ isRest }) => !isRest).length;
  const parameterAt = (at: number): Parameter => parameters[Math.min(at, parameters.length - 1)] as Parameter;
  const shapes = args.map(({ shape }) => shape);
  const keepsTypes = TYPE_SENSITIVE.includes(name)
    ? name === "lookup" || name === "concat" || !shapes.slice(1).every(isPrimitive)
    : SET_SENSITIVE.includes(name) && shapes.some(holdsSet);
  const isDirect =
    !keepsTypes &&
    !holdsNull(result) &&
    (!expandsFinal || args.length === fixed + 1) &&
    shapes.every((shape, at) => survivesWire(shape, parameterAt(at)));
  if (isDirect) {
    const rest = expandsFinal || fixed === parameters.length ? args.slice(fixed) : [sequence(args.slice(fixed))];
    return build.call(
      "invoke",
      build.literal(tokenOf(name)),
      ...[...args.slice(0, fixed), ...rest].map(({ code }) => code),
    );
  }
  const names = args.map(
    (_, at) => parameterAt(at).name + (at < fixed || args.length === fixed + 1 ? "" : at - fixed + 1),
  );
  const expression = { ...build.call(name, ...names.map(build.variable)), expandsFinal };
  return evaluation(expression, record(args.map((value, at) => [names[at] ?? "", value])), keepsTypes);
}

/** Builds a call of one function, with the shape of its result. The arguments must be in Terraform's layout. */
export function generalCall(called: Definition, args: readonly Typed[], expandsFinal = false): Typed {
  const shapes = args.map(({ shape }) => shape);
  const last = expandsFinal ? shapes.pop() : undefined;
  const shape = resultOf(called, last ? [...shapes, elementOf(last)] : shapes, expandsFinal);
  return { code: libraryCall(called, args, shape, expandsFinal), shape };
}
