// Builders of PCL expressions, beyond those of `@purlin/hcl`.
import { BigFloat, build, childrenOf, type Expression, type ExpressionOf, NOWHERE, type Value } from "@purlin/hcl";
import { sortedEntries, toJson } from "@purlin/terraform-functions";
import { type Shape, shapeOfValue, type Typed } from "../shapes.js";

export const NULL_LITERAL: Expression = build.literal(null);

export function isNull(code: Expression): Expression {
  return build.binary(code, "==", NULL_LITERAL);
}

type Loop = Pick<ExpressionOf<"for">, "valueName" | "collection" | "value"> & Partial<ExpressionOf<"for">>;

/** Builds a `for` expression. The key variable is left out if nothing reads it. */
export function loop({ keyName, ...parts }: Loop): Expression {
  const isRead = [parts.key, parts.value, parts.condition].some((part) => part && keyName && mentions(part, keyName));
  const defaults = { key: undefined, condition: undefined, groups: false, range: NOWHERE };
  return { ...defaults, ...parts, kind: "for", keyName: isRead ? keyName : undefined };
}

export function contains(node: Expression, test: (part: Expression) => boolean): boolean {
  return test(node) || childrenOf(node).some((child) => contains(child, test));
}

export function mentions(node: Expression, name: string): boolean {
  return contains(node, (part) => part.kind === "variable" && part.name === name);
}

export function isCallOf(node: Expression, ...names: readonly string[]): node is ExpressionOf<"call"> {
  return node.kind === "call" && names.includes(node.name);
}

/** Concatenates the parts as a string. The result is a literal if all of them are constant. */
export function text(parts: readonly Expression[]): Expression {
  const flat = parts.flatMap((part) => (part.kind === "template" ? part.parts : [part]));
  const constants = flat.flatMap((part) => {
    if (part.kind === "number") return BigFloat.parse(part.text)?.toString() ?? [];
    return part.kind === "string" || part.kind === "bool" ? String(part.value) : [];
  });
  if (constants.length === flat.length) return build.literal(constants.join(""));
  return build.template(flat.length === 1 ? [...flat, ""] : flat);
}

export function joined(parts: readonly Expression[], separator: string): Expression {
  return text(parts.flatMap((part, at) => (at > 0 ? [build.literal(separator), part] : [part])));
}

function codeOf(value: Value): Expression {
  if (Array.isArray(value)) return build.tuple(value.map(codeOf));
  if (value instanceof Map) return build.object(sortedEntries(value).map(([key, item]) => [key, codeOf(item)]));
  return build.literal(value instanceof BigFloat ? value.toNumber() : toJson(value));
}

export function constant(value: Value): Typed {
  return { code: codeOf(value), shape: shapeOfValue(value) };
}

export function named(name: string, shape: Shape): Typed {
  return { code: build.variable(name), shape };
}

/** Builds an object literal. */
export function record(fields: Iterable<readonly [string, Typed]>): Typed {
  const all = [...fields];
  return {
    code: build.object(all.map(([name, { code }]) => [name, code])),
    shape: { kind: "object", attributes: new Map(all.map(([name, { shape }]) => [name, shape])) },
  };
}

export function sequence(items: readonly Typed[]): Typed {
  return {
    code: build.tuple(items.map(({ code }) => code)),
    shape: { kind: "tuple", items: items.map(({ shape }) => shape) },
  };
}
