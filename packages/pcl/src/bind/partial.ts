// Partial values: plain collections with outputs inside. Their size and keys are known even when those outputs are not.
import type { Range } from "@purlin/hcl";
import { asOutput, assertNonNull, builtin, keyOf, lift, literal, object, tuple } from "../build.js";
import type { Entry, Expression, ExpressionOf } from "../model/expression.js";
import type { Type } from "../model/type.js";
import {
  bare,
  BOOL,
  commonType,
  containsOutput,
  DYNAMIC,
  elementOf,
  hasParts,
  isOptional,
  isPartial,
  listOf,
  mapOf,
  objectOf,
  optionalOf,
  outputLike,
  partsOf,
} from "../types.js";
import { expandElements } from "./elements.js";
import { applyToParts } from "./parts.js";

/** Below this depth, a value that is declared as `any` is one output. */
const MAX_INFERRED_DEPTH = 8;

const isList = ({ kind }: Type): boolean => kind === "list" || kind === "tuple";
const isMap = ({ kind }: Type): boolean => kind === "map" || kind === "object";

/** Returns the type of the item or the attribute `key`, or undefined if there is none. */
function partOf(type: Type, key: string | number): Type | undefined {
  if (type.kind === "object") return type.properties.get(String(key));
  return type.kind === "tuple" ? type.items[Number(key)] : "element" in type ? type.element : undefined;
}

/**
 * Returns `declared` with an output wherever one of the `given` types has one. With `infers`, a part that is declared
 * as `any` becomes a list or a map if all of them have one there.
 */
export function placeOutputs(declared: Type, given: readonly Type[], infers: boolean, depth = 0): Type {
  if (!given.some(containsOutput)) return declared;
  if (given.some(({ kind }) => kind === "output")) return outputLike(declared, given);
  const present = [...new Set(given)].filter(({ kind }) => kind !== "null").map(bare);
  const inner = (part: Type, parts: readonly Type[]): Type => placeOutputs(part, parts, infers, depth + 1);
  const column = (key: string | number): Type[] => present.flatMap((type) => partOf(type, key) ?? []);
  switch (declared.kind) {
    case "optional":
      return optionalOf(placeOutputs(declared.element, present, infers, depth));
    case "list":
    case "map":
      return { kind: declared.kind, element: inner(declared.element, present.flatMap(partsOf)) };
    case "tuple":
      return { kind: "tuple", items: declared.items.map((item, at) => inner(item, column(at))) };
    case "object":
      return objectOf([...declared.properties].map(([name, part]) => [name, inner(part, column(name))]));
    default: {
      const collection = present.every(isList) ? listOf : present.every(isMap) ? mapOf : undefined;
      if (!collection || !infers || depth >= MAX_INFERRED_DEPTH) return outputLike(declared, given);
      return optionalOf(collection(inner(DYNAMIC, present.flatMap(partsOf))));
    }
  }
}

/** Describes where a type has outputs, so that two types can be compared. */
export function describeOutputs(type: Type): string {
  if (!containsOutput(type)) return "";
  if (hasParts(type)) return "parts";
  return type.kind === "output" ? "output" : `${type.kind}(${partsOf(type).map(describeOutputs).join()})`;
}

function hasOutputsOf(own: Type, wanted: Type): boolean {
  if (!containsOutput(wanted)) return true;
  if (wanted.kind === "output" || own.kind === "output") return own.kind === "output";
  if (own.kind === "null") return true;
  const [from, to] = [bare(own), bare(wanted)];
  if (!isList(from) && !isMap(from)) return false;
  if ("element" in to)
    return !("schema" in from && from.schema) && partsOf(from).every((part) => hasOutputsOf(part, to.element));
  const keys = to.kind === "object" ? [...to.properties.keys()] : [...partsOf(to).keys()];
  return keys.every((key) => hasOutputsOf(partOf(from, key) ?? DYNAMIC, partOf(to, key) ?? DYNAMIC));
}

/** Wraps parts of a value in outputs, so that it has one wherever `wanted` has. */
export function withOutputsOf(node: Expression, wanted: Type): Expression {
  if (hasOutputsOf(node.type, wanted)) return node;
  if (wanted.kind === "output") return { kind: "output", value: node, type: wanted, range: node.range };
  const target = bare(wanted);
  const { range } = node;
  const part = (value: Expression, key: string | number): Expression =>
    withOutputsOf(value, partOf(target, key) ?? DYNAMIC);
  if (node.kind === "conditional") return withBranches(node, node.whenTrue, node.whenFalse, wanted);
  if (node.kind === "tuple") {
    const items = node.items.map((item, at) => ({ ...item, value: part(item.value, at) }));
    return { ...node, ...tuple(items, range) };
  }
  if (node.kind === "object") {
    const written = new Set(node.entries.map(keyOf));
    const missing = [...(target.kind === "object" ? target.properties : [])]
      .filter(([name, { kind }]) => kind === "output" && !written.has(name))
      .map(([name]) => ({ key: literal(name, range), value: literal(null, range) }));
    const entries = [...node.entries, ...missing].map((it) => ({ ...it, value: part(it.value, keyOf(it) ?? "") }));
    return node.type.kind === "map" ? { ...node, entries, type: target } : { ...node, ...object(entries, range) };
  }
  if (node.kind === "for" && !node.groups && "element" in target)
    return { ...node, value: withOutputsOf(node.value, target.element), type: target };
  const own = bare(node.type);
  if (isOptional(node.type) || (own.kind === "dynamic" && wanted.kind === "optional")) {
    const nothing = literal(null, range);
    const condition: Expression = { kind: "binary", operator: "==", left: node, right: nothing, type: BOOL, range };
    const whenFalse = withOutputsOf(assertNonNull(node), target);
    return { kind: "conditional", condition, whenTrue: nothing, whenFalse, type: optionalOf(whenFalse.type), range };
  }
  if (target.kind === "object" && own.kind !== "object") {
    const source = own.kind === "map" ? node : asCollection(node, "map");
    const entries = [...target.properties.keys()].map((name) => {
      const key = literal(name, range);
      return { key, value: lookUp(source, key, literal(null, range)) };
    });
    return withOutputsOf(object(entries, range), target);
  }
  if (target.kind === "tuple" && own.kind !== "tuple") {
    const source = own.kind === "list" ? node : asCollection(node, "list");
    const items = target.items.map(() => elementOf(source.type));
    return withOutputsOf(expandElements({ ...source, type: { kind: "tuple", items } }), target);
  }
  const collection = isList(own) || isMap(own) ? node : asCollection(node, isList(target) ? "list" : "map");
  return withOutputsOf(expandElements(collection), target);
}

/** Returns a conditional with new branches, which get their outputs in the same places. */
export function withBranches(
  node: ExpressionOf<"conditional">,
  first: Expression,
  second: Expression,
  type = commonType([first.type, second.type]),
): Expression {
  return { ...node, whenTrue: withOutputsOf(first, type), whenFalse: withOutputsOf(second, type), type };
}

/** Returns a value of unknown type as a list or a map. It fails at run time if the value is something else. */
function asCollection(node: Expression, kind: "list" | "map"): Expression {
  return builtin(kind === "list" ? "concat" : "merge", [node], { kind, element: DYNAMIC }, node.range);
}

/** Gives all elements of a tuple or an object their outputs in the same places. */
export function withEqualElements(node: Expression): Expression {
  return withOutputsOf(node, (isList(node.type) ? listOf : mapOf)(elementOf(node.type)));
}

/** Builds a map with computed keys, without waiting for the outputs in its values. */
export function partialMap(entries: readonly Entry[], range: Range): Expression {
  const element = commonType(entries.map(({ value }) => value.type));
  const alike = entries.map((entry) => ({ ...entry, value: withOutputsOf(entry.value, element) }));
  return { kind: "object", entries: alike, type: mapOf(element), range };
}

/** Binds `concat` or `merge` without waiting for the outputs in the arguments. Undefined if that cannot be done. */
export function combined(name: "concat" | "merge", args: readonly Expression[]): Expression | undefined {
  const [first] = args;
  const kind = name === "concat" ? "list" : "map";
  const given = args.map((it) => (it.type.kind === "dynamic" ? asCollection(it, kind) : it));
  const types = given.filter(({ type }) => type.kind !== "null").map(({ type }) => type);
  const fits = (type: Type): boolean => type.kind !== "output" && (kind === "list" ? isList : isMap)(bare(type));
  if (!first || !types.some(isPartial) || !types.every(fits)) return undefined;
  if (name === "merge" && types.every((type) => type.kind === "object" && !type.schema)) {
    const properties = types.flatMap((type) => (type.kind === "object" ? [...type.properties] : []));
    return builtin(name, given, objectOf(properties), first.range);
  }
  const type: Type = { kind, element: commonType(types.map(bare).flatMap(partsOf)) };
  const alike = given.map((it) => withOutputsOf(it, type));
  return builtin(name, alike, type, first.range);
}

/** Does the same for `concat(lists...)` and `merge(maps...)`. */
export function combinedList(name: "concat" | "merge", given: Expression): Expression | undefined {
  const all = isPartial(given.type) ? assertNonNull(given) : undefined;
  const each = all && isList(all.type) ? bare(elementOf(all.type)) : DYNAMIC;
  const kind = name === "concat" ? "list" : "map";
  if (!all || !isPartial(elementOf(all.type)) || !(kind === "list" ? isList : isMap)(each)) return undefined;
  const type: Type = { kind, element: elementOf(each) };
  return { ...builtin(name, [withOutputsOf(all, listOf(type))], type, all.range), expandsFinal: true } as Expression;
}

/** Binds `lookup` in a plain map without waiting for the other elements. */
export function lookUp(map: Expression, key: Expression, fallback: Expression): Expression {
  const { range } = map;
  const element = elementOf(map.type);
  const type = commonType([element, fallback.type]);
  if (element.kind !== "output") {
    const alike = withOutputsOf(map, mapOf(type));
    if (type.kind !== "output") return builtin("lookup", [alike, key, withOutputsOf(fallback, type)], type, range);
    return lookUp(alike, key, fallback);
  }
  const nothing = literal(null, range);
  const found = builtin("lookup", [map, key, asOutput(nothing)], optionalOf(element), range);
  if (fallback.type.kind === "null") return found;
  // An element that turns out to be null gives the fallback too.
  const isNull = (left: Expression): Expression => ({
    kind: "binary",
    operator: "==",
    left,
    right: nothing,
    type: BOOL,
    range,
  });
  if (hasParts(type)) {
    const chosen = (condition: Expression): Expression =>
      withBranches(
        { kind: "conditional", condition, whenTrue: fallback, whenFalse: found, type, range },
        fallback,
        found,
        type,
      );
    return lift([applyToParts(found, DYNAMIC, isNull)], chosen);
  }
  return lift([found], (value) => {
    const condition = isNull(value);
    const whenFalse = assertNonNull(value);
    const node = { kind: "conditional", condition, whenTrue: fallback, whenFalse, type, range } as const;
    return withBranches(node, fallback, whenFalse);
  });
}
