// `for` expressions, splats, and the loop that other constructs share.
import { build, type Expression, type ExpressionOf, type Range } from "@purlin/hcl";
import { camelName } from "../names.js";
import { Unconvertible } from "../reporter.js";
import {
  ANY,
  elementOf,
  hasProviderLayout,
  isSequence,
  mayBeSet,
  NUMBER,
  type Shape,
  STRING,
  type Typed,
} from "../shapes.js";
import { listUnlessNull } from "./access.js";
import { loop, mentions, named, sequence } from "./code.js";
import { collectionOf } from "./conform.js";
import { evaluated } from "./evaluated.js";
import { freshName, isEventual, readsOutputs, type Scope, usesInvoke, withBound } from "./scope.js";

export interface Iteration {
  readonly collection: Typed;
  readonly keyName: string;
  readonly valueName: string;
  readonly range: Range;
}

export interface Step {
  readonly key?: Expression | undefined;
  readonly value: Typed;
  readonly condition?: Expression | undefined;
  readonly groups?: boolean;
}

/**
 * Builds a loop. The scope that `body` gets reserves the PCL names of the key and the value, and `body` binds
 * Terraform's.
 */
export function iterate(
  iteration: Iteration,
  scope: Scope,
  body: (key: Typed, value: Typed, inner: Scope) => Step,
): Typed {
  const { code: collection, shape } = collectionOf(iteration.collection);
  const valueName = freshName(camelName(iteration.valueName), scope);
  const keyName = freshName(camelName(iteration.keyName), scope, valueName);
  const item = named(valueName, elementOf(shape));
  const position = named(keyName, shape.kind === "list" ? NUMBER : shape.kind === "map" ? STRING : ANY);
  const inner = withBound(scope, [], [keyName, valueName], isEventual(collection, scope));
  const { key, value, condition, groups = false } = body(shape.kind === "set" ? item : position, item, inner);
  if (mayBeSet(shape) && [key, value.code, condition].some((it) => it && mentions(it, keyName)))
    throw new Unconvertible(
      iteration.range,
      "the keys depend on whether this is a set or a list, which is not known before it runs",
      "Or put toset, tolist or tomap around it, and convert again.",
    );
  const element: Shape = groups ? { kind: "list", element: value.shape, isOpen: true } : value.shape;
  return {
    code: loop({ keyName, valueName, collection, key, value: value.code, condition, groups }),
    shape: { kind: key ? "map" : "list", element, isOpen: true },
  };
}

export function translateFor(node: ExpressionOf<"for">, scope: Scope): Typed {
  const { keyName, valueName, groups } = node;
  const collection = scope.translate(node.collection, scope);
  const iteration = { collection, keyName: keyName ?? "key", valueName, range: node.collection.range };
  const made = iterate(iteration, scope, (key, value, around) => {
    const inner = withBound(around, [...(keyName ? [[keyName, key] as const] : []), [valueName, value]]);
    const guarded: Scope = node.condition ? { ...inner, guard: inner.guard ?? "condition" } : inner;
    return {
      key: node.key && scope.translate(node.key, guarded).code,
      value: scope.translate(node.value, guarded),
      condition: node.condition && scope.translate(node.condition, inner).code,
      groups,
    };
  });
  const { key, condition } = made.code as ExpressionOf<"for">;
  // If a key or the condition needs a provider call, evaluate the whole loop in one call instead of one for each
  // element.
  const waits = [key, condition].some((part) => part && usesInvoke(part));
  const isData = ![collection, made].some(({ shape }) => hasProviderLayout(shape));
  // That call would not be made in a preview if one of the values is unknown.
  const needsKeys = scope.decidesInstances && readsOutputs(made.code, scope);
  return (waits && isData && !needsKeys && evaluated(node, made.shape, scope)) || made;
}

export const ELEMENT = "*";

export function translateSplat(node: ExpressionOf<"splat">, scope: Scope): Typed {
  const source = scope.translate(node.source, scope);
  const { shape } = source;
  const read = (element: Typed, inner: Scope): Typed =>
    scope.translate(node.each, withBound(inner, [[ELEMENT, element]]));
  if (isSequence(shape)) {
    const iteration = { collection: source, keyName: "key", valueName: "item", range: node.range };
    const made = iterate(iteration, scope, (_, item, inner) => ({ value: read(item, inner) }));
    const isOpen = !("element" in shape) || shape.isOpen;
    return { code: made.code, shape: { kind: "list", element: elementOf(made.shape), isOpen } };
  }
  if (shape.kind === "none" && shape.isNullable) return sequence([]);
  const only = read({ code: source.code, shape: { ...shape, isNullable: shape.kind === "any" } }, scope);
  const list: Shape = { kind: "list", element: only.shape, isOpen: true };
  if (shape.kind !== "any")
    return shape.isNullable ? { code: listUnlessNull(source.code, only.code), shape: list } : sequence([only]);
  // The value may or may not be a list. `concat` fails unless it is one.
  const items = build.call("try", build.call("concat", source.code), listUnlessNull(source.code));
  const collection: Typed = { code: items, shape: { kind: "list", element: shape } };
  const iteration = { collection, keyName: "key", valueName: "item", range: node.range };
  return iterate(iteration, scope, (_, item, inner) => ({ value: read(item, inner) }));
}
