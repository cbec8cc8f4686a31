// Evaluates expressions as Terraform does, on values that may be partly unknown or marked.
import {
  evaluate as evaluatePlain,
  EvaluationError,
  type Expression,
  type ExpressionOf,
  type Iteration,
  type Value,
} from "@purlin/hcl";
import {
  ANY,
  BOOL,
  entriesOf,
  fail,
  isKnown,
  listOf,
  type Marks,
  marksOf,
  mergeMarks,
  NUMBER,
  STRING,
  type Type,
  typeOf,
  unify,
  Unknown,
  unmarked,
  ValueError,
  withMarks,
} from "@purlin/terraform-functions";
import { ConfigurationError, refuse } from "../errors.js";
import { select } from "./access.js";
import { callFunction } from "./functions.js";
import { type Scope, withVariables } from "./scope.js";
import { derivedFrom, equals, isCollection, isUnknown, oneOf, sensitivityOf, tryConvert } from "./values.js";

/** The variable for a splat's current element. It is not an identifier, so it cannot clash with one. */
const ELEMENT = "*";

/** Throws a `ConfigurationError`. */
export function evaluate(node: Expression, scope: Scope): Value {
  try {
    return evaluateNode(node, scope);
  } catch (error) {
    if (error instanceof ValueError || error instanceof EvaluationError) refuse(node.range, error.message);
    throw error;
  }
}

/** Evaluates an expression that has to give a value of one type, and not null. */
export function evaluateAs(type: Type, node: Expression, scope: Scope): Value {
  const value = evaluate(node, scope);
  const wanted = type.kind === "bool" ? "true or false" : `a ${type.kind}`;
  return (
    tryConvert(value, type) ?? refuse(node.range, `this ${value === null ? "is null, and " : ""}has to be ${wanted}`)
  );
}

function evaluateNode(node: Expression, scope: Scope): Value {
  switch (node.kind) {
    case "template":
      return node.parts.length === 1 && node.parts[0] ? evaluate(node.parts[0], scope) : textOf(node.parts, scope);
    case "ifDirective": {
      const condition = evaluateAs(BOOL, node.condition, scope);
      const branch = unmarked(condition) ? node.whenTrue : node.whenFalse;
      return derivedFrom(isUnknown(condition) ? new Unknown(STRING, true) : textOf(branch, scope), [condition]);
    }
    case "forDirective":
      return iterate(node, scope, STRING, (scopes) => joined(scopes.map((inner) => textOf(node.parts, inner))));
    case "tuple":
      return node.items.map(({ value }) => evaluate(value, scope));
    case "object": {
      const entries = node.items.map(({ key, value }): Entry => [
        evaluateAs(STRING, key, scope),
        evaluate(value, scope),
      ]);
      return objectOf(entries, (_, later) => later);
    }
    case "variable":
    case "element": {
      const name = node.kind === "element" ? ELEMENT : node.name;
      const found = scope.variable(name);
      return found === undefined ? fail(`there is no variable "${name}"`) : found;
    }
    case "member":
      return select(evaluate(node.source, scope), node.name, node);
    case "index":
      return select(evaluate(node.source, scope), evaluate(node.key, scope), node);
    case "splat":
      return splat(node, scope);
    case "call":
      return call(node, scope);
    case "unary":
      return compute(node, [node.operand], node.operator === "!" ? BOOL : NUMBER, scope);
    case "binary":
      if (node.operator === "&&" || node.operator === "||") return logical(node, scope);
      if (node.operator === "==" || node.operator === "!=") return compare(node, scope);
      return compute(node, [node.left, node.right], NUMBER, scope);
    case "conditional":
      return choose(node, scope);
    case "for":
      return iterate(node, scope, ANY, (scopes) => collect(node, scopes));
    default:
      return evaluatePlain(node);
  }
}

function attempt(work: () => Value): Value | ConfigurationError {
  try {
    return work();
  } catch (error) {
    if (error instanceof ConfigurationError) return error;
    throw error;
  }
}

function textOf(parts: readonly Expression[], scope: Scope): Value {
  return joined(parts.map((part) => evaluateAs(STRING, part, scope)));
}

function joined(parts: readonly Value[]): Value {
  let text = "";
  for (const part of parts.map(unmarked)) {
    if (part instanceof Unknown) return derivedFrom(new Unknown(STRING, true, text + part.prefix), parts);
    text += part as string;
  }
  return derivedFrom(text.normalize(), parts);
}

type Entry = readonly [key: Value, value: Value];

/** Makes an object, which is unknown if one of its keys is. `combine` settles a key that comes twice. */
function objectOf(entries: readonly Entry[], combine: (earlier: Value, later: Value) => Value): Value {
  if (entries.some(([key]) => isUnknown(key))) return derivedFrom(new Unknown(ANY, true), entries.flat());
  const object = new Map<string, Value>();
  for (const [key, value] of entries) {
    const name = unmarked(key) as string;
    const earlier = object.get(name);
    object.set(name, earlier === undefined ? value : combine(earlier, value));
  }
  return withMarks(object, mergeMarks(entries.map(([key]) => sensitivityOf(key))));
}

/** Evaluates arithmetic, an order comparison or a negation. */
function compute(
  node: ExpressionOf<"unary" | "binary">,
  operands: readonly Expression[],
  type: Type,
  scope: Scope,
): Value {
  const values = operands.map((operand) => evaluateAs(type, operand, scope));
  if (values.some(isUnknown))
    return derivedFrom(new Unknown(/[<>!]/.test(node.operator) ? BOOL : NUMBER, true), values);
  const special = (part: Expression): Value | undefined =>
    part === node ? undefined : unmarked(values[operands.indexOf(part)] ?? null);
  return derivedFrom(evaluatePlain(node, { special }), values);
}

function compare({ left, operator, right }: ExpressionOf<"binary">, scope: Scope): Value {
  const answer = equals(evaluate(left, scope), evaluate(right, scope));
  return operator === "==" || isUnknown(answer) ? answer : derivedFrom(!unmarked(answer), [answer]);
}

/** One side that decides the result is enough, even if the other is unknown or fails. */
function logical({ left, operator, right }: ExpressionOf<"binary">, scope: Scope): Value {
  const deciding = operator === "||";
  const sides = [left, right].map((side) => attempt(() => evaluateAs(BOOL, side, scope)));
  const values = sides.filter((side): side is Value => !(side instanceof ConfigurationError));
  if (values.some((value) => unmarked(value) === deciding)) return derivedFrom(deciding, values);
  if (values.some(isUnknown)) return derivedFrom(new Unknown(BOOL, true), values);
  const failure = sides.find((side) => side instanceof ConfigurationError);
  if (failure) throw failure;
  return derivedFrom(!deciding, values);
}

/** The branch that is not taken still affects the result's type and sensitivity, unless it fails. */
function choose({ condition, whenTrue, whenFalse }: ExpressionOf<"conditional">, scope: Scope): Value {
  const test = evaluateAs(BOOL, condition, scope);
  const orNull = (branch: Expression): Value => {
    const value = attempt(() => evaluate(branch, scope));
    return value instanceof ConfigurationError ? null : value;
  };
  if (isUnknown(test)) {
    const branches = [whenTrue, whenFalse].map(orNull);
    return derivedFrom(oneOf(withCommonType(branches)), [test, ...branches]);
  }
  const [taken, other] = unmarked(test) ? [whenTrue, whenFalse] : [whenFalse, whenTrue];
  const branches = [evaluate(taken, scope), orNull(other)];
  if (branches.every(isKnown) && !unify(branches.map(typeOf))) fail("the two results have no type in common");
  return withMarks(withCommonType(branches, 1)[0] ?? null, mergeMarks([marksOf(test), ...branches.map(sensitivityOf)]));
}

/** Converts the first `count` values to the type that all have in common. Without one, they stay as they are. */
function withCommonType(values: readonly Value[], count = values.length): Value[] {
  const types = values.map(typeOf);
  const common = unify(types) ?? ANY;
  return values.slice(0, count).map((value, at) => {
    const isSettled = types[at] === common || types[at]?.kind === "any";
    return isSettled ? value : (tryConvert(value, common) ?? value);
  });
}

function splat(node: ExpressionOf<"splat">, scope: Scope): Value {
  const marked = evaluate(node.source, scope);
  const source = unmarked(marked);
  const each = (element: Value): Value => evaluate(node.each, withVariables(scope, [[ELEMENT, element]]));
  const type = typeOf(source);
  const element = type.kind === "list" || type.kind === "set" ? type.element : undefined;
  const listType = (): Type => (element ? typeOf(each(new Unknown(element))) : ANY);
  if (source instanceof Unknown)
    return derivedFrom(new Unknown(element ? { kind: "list", element: listType() } : ANY, true), [marked]);
  const items = (Array.isArray(source) ? source : source === null ? [] : [source]).map(each);
  const result = element ? listOf(items, items.length > 0 ? (unify(items.map(typeOf)) ?? ANY) : ANY) : items;
  return withMarks(result, marksOf(marked));
}

/** Gives `finish` a scope for each element of the collection. If that is unknown, so is the result, which has `type`. */
function iterate(
  { keyName, valueName, collection }: Iteration,
  scope: Scope,
  type: Type,
  finish: (scopes: Scope[]) => Value,
): Value {
  const marked = evaluate(collection, scope);
  const source = unmarked(marked);
  if (source instanceof Unknown) return derivedFrom(new Unknown(type, true), [marked]);
  if (!isCollection(source))
    refuse(collection.range, `this ${source === null ? "is null, and " : ""}has to be a collection`);
  const scopes = entriesOf(source).map(([key, value]) =>
    withVariables(scope, [...(keyName ? [[keyName, key] as const] : []), [valueName, value]]),
  );
  return withMarks(finish(scopes), marksOf(marked));
}

function collect({ key, value, condition, groups }: ExpressionOf<"for">, all: readonly Scope[]): Value {
  const tests = all.map((scope) => (condition ? evaluateAs(BOOL, condition, scope) : true));
  if (tests.some(isUnknown)) return derivedFrom(new Unknown(ANY, true), tests);
  const scopes = all.filter((_, at) => unmarked(tests[at] ?? null));
  const marks: Marks = mergeMarks(tests.map(sensitivityOf));
  if (!key)
    return withMarks(
      scopes.map((scope) => evaluate(value, scope)),
      marks,
    );
  const entries = scopes.map((scope): Entry => [
    evaluateAs(STRING, key, scope),
    groups ? [evaluate(value, scope)] : evaluate(value, scope),
  ]);
  const combine = (earlier: Value, later: Value): Value =>
    groups
      ? ((earlier as Value[]).push(...(later as Value[])), earlier)
      : refuse(key.range, "two elements have the same key", 'Group them with "..." after the value.');
  return withMarks(objectOf(entries, combine), marks);
}

function call(node: ExpressionOf<"call">, scope: Scope): Value {
  const name = node.name.replace(/^core::/, "");
  if (name === "try" || name === "can") return firstSuccess(name, node.args, scope);
  const args = node.args.map((argument) => evaluate(argument, scope));
  const marked = node.expandsFinal ? (args.pop() ?? null) : [];
  const rest = unmarked(marked);
  if (rest instanceof Unknown) return derivedFrom(new Unknown(), [...args, marked]);
  if (!Array.isArray(rest)) return fail('a list is needed before "..."');
  const all = [...args, ...rest.map((item) => withMarks(item, marksOf(marked)))];
  return name.startsWith("provider::") ? scope.callProvider(node, all) : callFunction(name, all, scope);
}

/** An expression with an unknown part may still fail once that is known, so nothing is certain then. */
function firstSuccess(name: "try" | "can", args: readonly Expression[], scope: Scope): Value {
  const candidates: Value[] = [];
  let failure: ConfigurationError | undefined;
  for (const argument of args) {
    const value = attempt(() => evaluate(argument, scope));
    if (value instanceof ConfigurationError) failure = value;
    else if (isKnown(value) && candidates.length === 0) return name === "can" || value;
    else if (candidates.push(value) && isKnown(value)) break;
  }
  if (candidates.length > 0)
    return name === "can" ? new Unknown(BOOL, true) : derivedFrom(oneOf(candidates), candidates);
  return (
    name === "try" && fail(`none of the expressions has a value${failure ? `. In the last, ${failure.message}` : ""}`)
  );
}
