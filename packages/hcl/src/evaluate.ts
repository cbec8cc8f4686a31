import type { Expression, ExpressionOf, Iteration } from "./ast.js";
import { BigFloat } from "./big-float.js";
import { type Diagnostic, didYouMean } from "./diagnostics.js";

export type Value = null | boolean | string | BigFloat | Value[] | Map<string, Value> | Opaque;

/** A value that only a language built on HCL understands, such as one that is not known yet. */
export abstract class Opaque {
  declare private readonly opaque: true;
}

export interface Scope {
  readonly variables?: ReadonlyMap<string, Value>;
  readonly functions?: ReadonlyMap<string, (...args: Value[]) => Value>;
  /** A hook for a language built on HCL. It is called first for each node, and returns undefined to leave it to HCL. */
  readonly special?: (node: Expression, scope: Scope) => Value | undefined;
  /** Overrides the keys and values that a loop iterates over. */
  readonly entriesOf?: (collection: Value[] | Map<string, Value>) => [Value, Value][];
}

export class EvaluationError extends Error {
  readonly diagnostic: Diagnostic;

  constructor({ range }: Expression, message: string, hint?: string) {
    super(message);
    this.diagnostic = { severity: "error", message, range, hint };
  }
}

/** The variable for a splat's current element. It is not an identifier, so it cannot clash with one. */
const ELEMENT = "*";

/** Evaluates an expression. Values have no declared types here, so a conditional does not convert its result. */
export function evaluate(node: Expression, scope: Scope = {}): Value {
  const special = scope.special?.(node, scope);
  if (special !== undefined) return special;
  switch (node.kind) {
    case "null":
      return null;
    case "bool":
      return node.value;
    case "number":
      return toNumber(node.text, node);
    case "string":
      return node.value.normalize();
    case "template":
      return node.parts.length === 1 && node.parts[0] ? evaluate(node.parts[0], scope) : join(node.parts, scope);
    case "ifDirective":
      return join(test(node.condition, scope) ? node.whenTrue : node.whenFalse, scope);
    case "forDirective":
      return iterate(node, scope)
        .map((inner) => join(node.parts, inner))
        .join("");
    case "tuple":
      return node.items.map(({ value }) => evaluate(value, scope));
    case "object":
      return new Map(node.items.map(({ key, value }) => [text(key, scope), evaluate(value, scope)]));
    case "variable":
      return lookUp(scope.variables, node.name, "variable", node);
    case "element":
      return lookUp(scope.variables, ELEMENT, "variable", node);
    case "member":
      return select(evaluate(node.source, scope), node.name, node);
    case "index":
      return select(evaluate(node.source, scope), text(node.key, scope), node);
    case "splat": {
      const source = evaluate(node.source, scope);
      const elements = Array.isArray(source) ? source : source === null ? [] : [source];
      return elements.map((element) => evaluate(node.each, extend(scope, [[ELEMENT, element]])));
    }
    case "call":
      return call(node, scope);
    case "unary":
      return node.operator === "!" ? !test(node.operand, scope) : number(node.operand, scope).negated();
    case "binary":
      return operate(node, scope);
    case "conditional":
      return evaluate(test(node.condition, scope) ? node.whenTrue : node.whenFalse, scope);
    case "for":
      return collect(node, scope);
    case "invalid":
      throw new EvaluationError(node, "this could not be parsed");
  }
}

function join(parts: readonly Expression[], scope: Scope): string {
  return parts
    .map((part) => text(part, scope))
    .join("")
    .normalize();
}

function text(node: Expression, scope: Scope): string {
  const value = evaluate(node, scope);
  if (typeof value === "string" || typeof value === "boolean" || value instanceof BigFloat) return value.toString();
  throw new EvaluationError(node, "this has to be a string");
}

function test(node: Expression, scope: Scope): boolean {
  const value = evaluate(node, scope);
  if (value === true || value === "true") return true;
  if (value === false || value === "false") return false;
  throw new EvaluationError(node, "this has to be true or false");
}

function number(node: Expression, scope: Scope): BigFloat {
  return toNumber(evaluate(node, scope), node);
}

function toNumber(value: Value, node: Expression): BigFloat {
  const converted = typeof value === "string" ? BigFloat.parse(value) : value;
  if (converted instanceof BigFloat) return converted;
  throw new EvaluationError(node, "this has to be a number");
}

function lookUp<T>(entries: ReadonlyMap<string, T> | undefined, name: string, what: string, node: Expression): T {
  const found = entries?.get(name);
  if (found !== undefined) return found;
  throw new EvaluationError(node, `there is no ${what} "${name}"`, didYouMean(name, entries?.keys() ?? []));
}

function select(source: Value, key: string, node: Expression): Value {
  if (source instanceof Map && node.kind === "member") return lookUp(source, key, "attribute", node);
  if (!Array.isArray(source) && !(source instanceof Map))
    throw new EvaluationError(node, "only a collection has elements");
  const found = source instanceof Map ? source.get(key) : /^\d+$/.test(key) ? source[Number(key)] : undefined;
  // The message leaves out the key, because a computed key may be a secret.
  if (found === undefined) throw new EvaluationError(node, "the collection has no such element");
  return found;
}

function call(node: ExpressionOf<"call">, scope: Scope): Value {
  const implementation = lookUp(scope.functions, node.name, "function", node);
  const args = node.args.map((arg) => evaluate(arg, scope));
  const rest = node.expandsFinal ? args.pop() : [];
  if (!Array.isArray(rest)) throw new EvaluationError(node, 'only a list can stand in front of "..."');
  return implementation(...args, ...rest);
}

function operate(node: ExpressionOf<"binary">, scope: Scope): Value {
  const { operator, left, right } = node;
  if (operator === "&&") return test(left, scope) && test(right, scope);
  if (operator === "||") return test(left, scope) || test(right, scope);
  if (operator === "==" || operator === "!=")
    return areEqual(evaluate(left, scope), evaluate(right, scope)) === (operator === "==");
  const a = number(left, scope);
  const b = number(right, scope);
  if ((operator === "/" || operator === "%") && b.numerator === 0n)
    throw new EvaluationError(node, "this divides by zero");
  const results = {
    "<": () => a.compare(b) < 0,
    "<=": () => a.compare(b) <= 0,
    ">": () => a.compare(b) > 0,
    ">=": () => a.compare(b) >= 0,
    "+": () => a.plus(b),
    "-": () => a.minus(b),
    "*": () => a.times(b),
    "/": () => a.dividedBy(b),
    "%": () => a.remainder(b),
  };
  return results[operator]();
}

function areEqual(a: Value | undefined, b: Value | undefined): boolean {
  if (a instanceof BigFloat && b instanceof BigFloat) return a.compare(b) === 0;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => areEqual(item, b[i]));
  if (a instanceof Map && b instanceof Map)
    return a.size === b.size && [...a].every(([key, item]) => areEqual(item, b.get(key)));
  return a === b;
}

function extend(scope: Scope, names: readonly (readonly [string, Value])[]): Scope {
  return { ...scope, variables: new Map([...(scope.variables ?? []), ...names]) };
}

function entriesOf(source: Value[] | Map<string, Value>): [Value, Value][] {
  if (Array.isArray(source)) return source.map((value, index) => [BigFloat.of(index), value]);
  return [...source].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Returns a scope for each element of the collection. */
function iterate({ keyName, valueName, collection }: Iteration, scope: Scope): Scope[] {
  const source = evaluate(collection, scope);
  if (!Array.isArray(source) && !(source instanceof Map))
    throw new EvaluationError(collection, "this has to be a collection");
  return (scope.entriesOf ?? entriesOf)(source).map(([key, value]) =>
    extend(scope, [...(keyName ? [[keyName, key] as const] : []), [valueName, value]]),
  );
}

function collect(node: ExpressionOf<"for">, scope: Scope): Value {
  const scopes = iterate(node, scope).filter((inner) => !node.condition || test(node.condition, inner));
  if (!node.key) return scopes.map((inner) => evaluate(node.value, inner));
  const result = new Map<string, Value>();
  for (const inner of scopes) {
    const key = text(node.key, inner);
    const value = evaluate(node.value, inner);
    const earlier = result.get(key);
    if (earlier === undefined) result.set(key, node.groups ? [value] : value);
    else if (node.groups && Array.isArray(earlier)) earlier.push(value);
    else
      throw new EvaluationError(node.key, "two elements have the same key", 'Group them with "..." after the value.');
  }
  return result;
}
