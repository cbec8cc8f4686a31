// Makes nodes for the printer.
import type { Attribute, BinaryOperator, Block, Expression, Label } from "./ast.js";
import { isIdentifier } from "./grammar.js";
import { NOWHERE as range } from "./source.js";

export type Data = null | boolean | number | string | readonly Data[] | { readonly [key: string]: Data };

export function literal(value: Data): Expression {
  if (value === null) return { kind: "null", range };
  if (typeof value === "boolean") return { kind: "bool", value, range };
  if (typeof value === "string") return { kind: "string", value, range };
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw new RangeError(`HCL has no way to write ${value}`);
    const operand: Expression = { kind: "number", text: String(Math.abs(value)), range };
    return value < 0 ? { kind: "unary", operator: "-", operand, range } : operand;
  }
  if (Array.isArray(value)) return tuple(value.map(literal));
  return object(Object.entries(value).map(([key, item]) => [key, literal(item)]));
}

export function tuple(values: readonly Expression[]): Expression {
  return { kind: "tuple", items: values.map((value) => ({ value })), range };
}

export function object(entries: readonly (readonly [string | Expression, Expression])[]): Expression {
  const items = entries.map(([key, value]) => ({ key: typeof key === "string" ? literal(key) : key, value }));
  return { kind: "object", items, range };
}

export function template(parts: readonly (string | Expression)[]): Expression {
  return { kind: "template", parts: parts.map((part) => (typeof part === "string" ? literal(part) : part)), range };
}

export function variable(name: string): Expression {
  return { kind: "variable", name, range };
}

/** Builds `source.name`, or `source["name"]` if the name is not an identifier. */
export function member(source: Expression, name: string): Expression {
  return isIdentifier(name) ? { kind: "member", source, name, range, nameRange: range } : index(source, literal(name));
}

export function index(source: Expression, key: Expression): Expression {
  return { kind: "index", source, key, range };
}

export function call(name: string, ...args: readonly Expression[]): Expression {
  return { kind: "call", name, args, expandsFinal: false, range, nameRange: range };
}

export function binary(left: Expression, operator: BinaryOperator, right: Expression): Expression {
  return { kind: "binary", operator, left, right, range };
}

export function conditional(condition: Expression, whenTrue: Expression, whenFalse: Expression): Expression {
  return { kind: "conditional", condition, whenTrue, whenFalse, range };
}

export function attribute(name: string, value: Expression): Attribute {
  return { kind: "attribute", name, value, range, nameRange: range };
}

export function block(type: string, names: readonly string[], items: readonly (Attribute | Block)[]): Block {
  const labels = names.map((value): Label => ({ value, isQuoted: true, range }));
  return { kind: "block", type, labels, body: { items }, range, typeRange: range };
}
