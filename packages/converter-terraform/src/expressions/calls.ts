// Calls of functions.
import { build, didYouMean, type Expression, type ExpressionOf } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import { referenceOf } from "@purlin/terraform-config";
import { FUNCTIONS } from "@purlin/terraform-functions";
import { Unconvertible } from "../reporter.js";
import { schemaOf } from "../schemas.js";
import { BOOL, isPrimitive, join, type Shape, type Typed } from "../shapes.js";
import { memberOf } from "./access.js";
import { failsAlike } from "./attempts.js";
import { constant, isCallOf, record, sequence } from "./code.js";
import { conform, inTerraformLayout } from "./conform.js";
import { evaluated } from "./evaluated.js";
import { generalCall } from "./library.js";
import { expandedCall, nativeCall } from "./natives.js";
import { withFullPrecision } from "./operators.js";
import { rearrangingCall } from "./rearrangements.js";
import { rewrittenCall } from "./rewrites.js";
import { isEventual, type Scope, usesInvoke } from "./scope.js";

type Call = ExpressionOf<"call">;

const MAX_ALTERNATIVES = 10;
/** Rounding a quotient of safe integers to a double never changes the result of these functions. */
const ROUNDING = ["ceil", "floor"];
/** These functions can return more digits than a double keeps. */
const MAY_LOSE_DIGITS = ["parseint", "pow"];

export function translateCall(node: Call, scope: Scope): Typed {
  const last = node.args.at(-1);
  if (node.expandsFinal && last?.kind === "tuple") {
    const args = [...node.args.slice(0, -1), ...last.items.map(({ value }) => value)];
    return translateCall({ ...node, args, expandsFinal: false }, scope);
  }
  const name = node.name.replace(/^core::/, "");
  if (name.startsWith("provider::")) return providerCall(node, scope);
  if ((name === "try" || name === "can") && node.args.length > 0) return attempt(node, name === "can", scope);
  if (name === "issensitive" && node.args[0]) return constant(isSensitive(node.args[0], scope));
  const called = FUNCTIONS.get(name);
  if (!called)
    throw new Unconvertible(node.nameRange, `there is no function "${name}"`, didYouMean(name, FUNCTIONS.keys()));
  const fixed = called.parameters.filter(({ isRest }) => !isRest).length;
  const isOpenEnded = fixed < called.parameters.length;
  if (!node.expandsFinal && (node.args.length < fixed || (node.args.length > fixed && !isOpenEnded)))
    throw new Unconvertible(
      node.nameRange,
      `"${name}" takes ${isOpenEnded ? "at least " : ""}${fixed} argument${fixed === 1 ? "" : "s"}`,
    );
  const args = node.args.map((argument) => scope.translate(argument, scope));
  if (name === "ephemeralasnull" && args.some(({ code }) => isEventual(code, scope)))
    throw new Unconvertible(node.nameRange, "which parts of this value are ephemeral is not known");
  const withoutProvider = (): Typed | undefined =>
    nativeCall(name, args) ??
    rewrittenCall(name, args, scope.decidesInstances) ??
    (scope.decidesInstances ? rearrangingCall(called, args, scope) : undefined);
  const made =
    (node.expandsFinal ? expandedCall(name, args) : withoutProvider()) ??
    generalCall(called, args.map(inTerraformLayout), node.expandsFinal);
  const isRounded = ROUNDING.includes(name) && args.every(({ code }) => !usesInvoke(code));
  const exact = isRounded ? made : withFullPrecision(node, args, made, scope);
  return MAY_LOSE_DIGITS.includes(name) ? { ...exact, isInexact: true } : exact;
}

function attempt(node: Call, isCan: boolean, scope: Scope): Typed {
  const tried = isCan ? node.args : node.args.slice(0, -1);
  const guarded: Scope = { ...scope, guard: "try" };
  const given = node.args.map((argument) => scope.translate(argument, tried.includes(argument) ? guarded : scope));
  const possible = given.filter((value, at) => at === given.length - 1 || !isCallOf(value.code, "notImplemented"));
  const shape: Shape = isCan ? BOOL : join(possible.map((value) => value.shape));
  const alternatives = isCan ? given : possible.map((value) => conform(value, shape));
  // PCL's `try` would convert alternatives of different primitive types to one type.
  const kinds = new Set(alternatives.filter((value) => isPrimitive(value.shape)).map((value) => value.shape.kind));
  if (tried.every((it) => failsAlike(it, guarded)) && kinds.size <= 1 && alternatives.length <= MAX_ALTERNATIVES) {
    const codes = alternatives.map(({ code }) => code);
    const [only, second] = codes;
    return { code: only && !second && !isCan ? only : build.call(isCan ? "can" : "try", ...codes), shape };
  }
  const made = evaluated(node, shape, scope);
  if (made) return made;
  throw new Unconvertible(node.range, `"${node.name}" cannot catch the failure of a provider's function`);
}

function isSensitive(node: Expression, scope: Scope): boolean {
  function isMarked(part: Expression, inner: Scope): boolean {
    if (part.kind === "template") return part.parts.some((each) => isMarked(each, inner));
    const own = referenceOf(part);
    const key = own ?? (part.kind === "member" ? referenceOf(part.source) : undefined);
    if (key === undefined || inner.bound.has(key.split(".")[0] ?? "")) return isCallOf(part, "sensitive");
    const answer = scope.module.sensitivityOf(key, own === undefined && part.kind === "member" ? part.name : undefined);
    return typeof answer === "boolean" ? answer : isMarked(answer, { ...inner, bound: new Map() });
  }
  // A secret is always an output, so a plain value is not sensitive.
  if (isCallOf(node, "nonsensitive") || !isEventual(scope.translate(node, scope).code, scope)) return false;
  if (isMarked(node, scope)) return true;
  throw new Unconvertible(node.range, "whether this is sensitive is not known before it runs");
}

function providerCall(node: Call, scope: Scope): Typed {
  const [, provider = "", ...rest] = node.name.split("::");
  const called = getOwn(scope.module.mappingOf(provider)?.functions, rest.pop() ?? "");
  if (!called?.schema) throw new Unconvertible(node.nameRange, `there is no function "${node.name}"`);
  const { parameters, variadic } = called;
  const args = node.args.map((argument) => scope.translate(argument, scope));
  const further = args.splice(parameters.length);
  const [list] = further;
  if (args.length < parameters.length || (list && !variadic) || (node.expandsFinal && further.length !== 1))
    throw new Unconvertible(node.range, `these are not the arguments of "${node.name}"`);
  const given = args.map((value, at) => [parameters[at] ?? "", value] as const);
  if (variadic) given.push([variadic, node.expandsFinal && list ? list : sequence(further)]);
  const { token, input, output } = schemaOf(called.tok, called.schema, called.fields);
  const instance = scope.module.providerOf([provider, ...rest]);
  const options = instance ? [build.object([["provider", instance]])] : [];
  const code = build.call("invoke", build.literal(token), conform(record(given), input).code, ...options);
  return memberOf({ code, shape: output }, "result") as Typed;
}
