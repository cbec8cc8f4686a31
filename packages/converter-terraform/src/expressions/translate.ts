// Translates a Terraform expression to a PCL expression with the same value.
import { BigFloat, build, didYouMean, type Expression, type ExpressionOf, type Range } from "@purlin/hcl";
import { referenceOf } from "@purlin/terraform-config";
import { failureAt } from "../reporter.js";
import { BOOL, elementOf, isSequence, join, NONE, NULL, NUMBER, type Shape, STRING, type Typed } from "../shapes.js";
import { asList, itemOf, memberOf } from "./access.js";
import { translateCall } from "./calls.js";
import { constant, NULL_LITERAL, text } from "./code.js";
import { collectionOf, conform } from "./conform.js";
import { ELEMENT, translateFor, translateSplat } from "./loops.js";
import { withFullPrecision, translateBinary, translateConditional } from "./operators.js";
import type { Scope, EnclosingModule } from "./scope.js";

export function scopeIn(module: EnclosingModule): Scope {
  return { module, translate, bound: new Map(), taken: new Map() };
}

/**
 * Translates an expression. If any part is unconvertible the whole becomes failing code, so that no `try` can hide it.
 */
export function translateWhole(node: Expression, scope: Scope, finish = (value: Typed): Typed => value): Typed {
  return scope.module.reporter.attempt(
    () => finish(translate(node, scope)),
    (code) => ({ code, shape: NONE }),
  );
}

/** Throws `Unconvertible`. */
function translate(node: Expression, scope: Scope): Typed {
  switch (node.kind) {
    case "null":
    case "invalid":
      return { code: NULL_LITERAL, shape: NULL };
    case "bool":
      return { code: node, shape: BOOL };
    case "number": {
      const value = BigFloat.parse(node.text) ?? BigFloat.of(0);
      const isInexact = value.toString() !== String(Number(node.text));
      return { code: node, shape: constant(value).shape, isInexact };
    }
    case "string":
      return { code: { ...node, value: node.value.normalize() }, shape: STRING };
    case "template":
      return translateTemplate(node, scope);
    case "ifDirective":
    case "forDirective":
      return translate(withoutDirective(node), scope);
    case "tuple": {
      const items = node.items.map((item) => ({ item, made: translate(item.value, scope) }));
      return {
        code: { ...node, items: items.map(({ item, made }) => ({ ...item, value: made.code })) },
        shape: { kind: "tuple", items: items.map(({ made }) => made.shape) },
      };
    }
    case "object":
      return translateObject(node, scope);
    case "variable":
    case "element": {
      const name = node.kind === "variable" ? node.name : ELEMENT;
      return scope.bound.get(name) ?? scope.module.resolve(name, node.range);
    }
    case "member": {
      const key = referenceOf(node);
      if (key !== undefined && !scope.bound.has(key.split(".")[0] ?? "")) return scope.module.resolve(key, node.range);
      return attribute(translate(node.source, scope), node.name, node.nameRange, scope);
    }
    case "index":
      return translateIndex(node, scope);
    case "splat":
      return translateSplat(node, scope);
    case "call":
      return translateCall(node, scope);
    case "unary": {
      const operand = translate(node.operand, scope);
      const shape = node.operator === "!" ? BOOL : operand.shape.kind === "number" ? operand.shape : NUMBER;
      return { ...operand, code: { ...node, operand: operand.code }, shape };
    }
    case "binary":
      return translateBinary(node, scope);
    case "conditional":
      return translateConditional(node, scope);
    case "for":
      return translateFor(node, scope);
  }
}

function withoutDirective(node: ExpressionOf<"ifDirective" | "forDirective">): Expression {
  const { range } = node;
  const asText = (parts: readonly Expression[]): Expression => ({ ...build.template([...parts, "", ""]), range });
  if (node.kind === "ifDirective")
    return build.conditional(node.condition, asText(node.whenTrue), asText(node.whenFalse));
  const { keyName, valueName, collection } = node;
  const value = asText(node.parts);
  const pieces: Expression = {
    kind: "for",
    keyName,
    valueName,
    collection,
    key: undefined,
    value,
    condition: undefined,
    groups: false,
    range,
  };
  return build.call("join", build.literal(""), pieces);
}

function translateTemplate(node: ExpressionOf<"template">, scope: Scope): Typed {
  const parts = node.parts.map((part) => translate(part, scope));
  if (parts.length === 1 && parts[0]) return parts[0];
  const [only, second] = parts.filter(({ code }) => code.kind !== "string" || code.value !== "");
  const code = only?.shape.kind === "string" && !second ? only.code : text(parts.map((part) => part.code));
  const laidOut =
    node.isHeredoc && (code.kind === "template" || code.kind === "string") ? { ...code, isHeredoc: true } : code;
  return withFullPrecision(node, parts, { code: laidOut, shape: STRING }, scope);
}

function translateObject(node: ExpressionOf<"object">, scope: Scope): Typed {
  const all = node.items.map((item) => {
    const key = translate(item.key, scope).code;
    return {
      item,
      key: key.kind === "number" || key.kind === "bool" ? text([key]) : key,
      made: translate(item.value, scope),
    };
  });
  // If two items have the same key, the last one wins.
  const entries = [...new Map(all.map((entry) => [entry.key.kind === "string" ? entry.key.value : entry, entry]))];
  const attributes = new Map(
    entries.flatMap(([name, { made }]) => (typeof name === "string" ? [[name, made.shape]] : [])),
  );
  const element = attributes.size < entries.length ? join(all.map(({ made }) => made.shape)) : undefined;
  const items = entries.map(([, { item, key, made }]) => ({
    ...item,
    key,
    value: conform(made, element ?? made.shape).code,
  }));
  const shape: Shape = element ? { kind: "map", element, isOpen: true } : { kind: "object", attributes };
  return { code: { ...node, items }, shape };
}

/**
 * Returns failing code for a missing attribute or item. Under a guard that is valid Terraform, so there is no warning.
 */
function missing(range: Range, message: string, hint: string | undefined, scope: Scope): Typed {
  const code = scope.guard ? failureAt(range, message) : scope.module.reporter.unconvertible(range, message, hint);
  return { code, shape: NONE };
}

function attribute(source: Typed, name: string, range: Range, scope: Scope): Typed {
  const { code, shape } = source;
  if (shape.kind === "none" && code.kind !== "null") return { code: build.member(code, name), shape: NONE };
  const hint = shape.kind === "object" ? didYouMean(name, shape.attributes.keys()) : undefined;
  const found = code.kind === "null" ? undefined : memberOf(source, name);
  return found ?? missing(range, `there is no attribute "${name}"`, hint, scope);
}

function translateIndex(node: ExpressionOf<"index">, scope: Scope): Typed {
  const source = translate(node.source, scope);
  const { shape } = source;
  const key = translate(node.key, scope).code;
  const constantKey = key.kind === "number" || key.kind === "string" ? text([key]) : undefined;
  const name = constantKey?.kind === "string" ? constantKey.value : undefined;
  if (shape.kind === "object" && name !== undefined) return attribute(source, name, node.range, scope);
  if (shape.kind === "tuple" && name !== undefined)
    return itemOf(source, Number(name)) ?? missing(node.range, `there is no item ${name}`, undefined, scope);
  if ("isSingle" in shape && shape.isSingle && name === "0" && scope.guard !== "try")
    return { code: source.code, shape: shape.element };
  if (shape.kind === "none") return { code: build.index(source.code, key), shape: NONE };
  const collection = isSequence(shape) && shape.kind !== "tuple" ? asList(source) : collectionOf(source);
  return { code: build.index(collection.code, key), shape: elementOf(collection.shape) };
}
