// `count`, `for_each` and `enabled`.
import { type Block, build, type Expression } from "@purlin/hcl";
import { attributeOf, labelOf, lifecycleOf } from "@purlin/terraform-config";
import { constant, isCallOf, loop, NULL_LITERAL, record } from "../expressions/code.js";
import { collectionOf, conform, keyedByItems } from "../expressions/conform.js";
import { freshName, isEventual, type Scope, withBound } from "../expressions/scope.js";
import { translateWhole } from "../expressions/translate.js";
import { Unconvertible } from "../reporter.js";
import { BOOL, elementOf, isSequence, mayBeSet, nullable, NUMBER, type Shape, STRING, type Typed } from "../shapes.js";
import type { Context } from "./context.js";

export interface Repetition {
  /** The value of the resource option `range`. */
  readonly range: Expression | undefined;
  /** The scope for the body of a resource or a component, where PCL defines `range`. */
  readonly scope: Scope;
  /** The instance's key, in that scope. */
  readonly key: Expression | undefined;
  /** Returns code with a value for each instance: a list for `count`, a map for `for_each`, and otherwise one value. */
  each(make: (scope: Scope, key: Expression | undefined) => Expression): Expression;
}

type Binder = (key: Expression, value: Expression) => [string, Typed];

const deciding = (scope: Scope): Scope => ({ ...scope, decidesInstances: true });

/** Returns the shape of a reference to the block, given the shape of one instance. */
export function repeatedShape(block: Block, one: Shape): Shape {
  if (attributeOf(block, "count")) return { kind: "list", element: one, isOpen: true };
  if (attributeOf(block, "for_each")) return { kind: "map", element: one, isOpen: true };
  return attributeOf(lifecycleOf(block), "enabled") ? nullable(one) : one;
}

export function repetitionOf(block: Block, context: Context): Repetition {
  const repetition = convertRepetition(block, context);
  const { range } = repetition;
  if (range && block.type !== "data" && isEventual(range, context.scope)) context.hasLateInstances = true;
  return repetition;
}

function convertRepetition(block: Block, context: Context): Repetition {
  const { scope, reporter } = context;
  const count = attributeOf(block, "count");
  const forEach = attributeOf(block, "for_each");
  const enabled = attributeOf(lifecycleOf(block), "enabled");
  if ([count, forEach, enabled].filter(Boolean).length > 1)
    reporter.error(block.typeRange, 'only one of "count", "for_each" and "enabled" can be set');
  if (count) {
    const { code } = translateWhole(count.value, deciding(scope));
    const indexes = build.call("range", code);
    const bind: Binder = (key) => ["count", record([["index", { code: key, shape: NUMBER }]])];
    return { ...repeated(indexes, bind, scope, false), range: isNumeric(code) ? code : indexes };
  }
  if (forEach) {
    const { collection, bind } = reporter.attempt(
      () => instancesOf(forEach.value, labelOf(block), context),
      (failure) => ({ collection: failure, bind: eachOf(() => ({ code: NULL_LITERAL, shape: { kind: "none" } })) }),
    );
    return repeated(collection, bind, scope, true);
  }
  if (!enabled) return { range: undefined, scope, key: undefined, each: (make) => make(scope, undefined) };
  // Force a boolean, because PCL takes a `range` of unknown type for a collection.
  const range = conform({ code: translateWhole(enabled.value, deciding(scope)).code, shape: STRING }, BOOL).code;
  return {
    range,
    scope,
    key: undefined,
    each: (make) => build.conditional(range, make(scope, undefined), NULL_LITERAL),
  };
}

/** Whether PCL can infer that this code is a number. */
function isNumeric(code: Expression): boolean {
  if (code.kind === "conditional") return isNumeric(code.whenTrue) && isNumeric(code.whenFalse);
  return code.kind === "number" || code.kind === "binary" || isCallOf(code, "length", "min", "max");
}

function repeated(collection: Expression, bind: Binder, scope: Scope, isKeyed: boolean): Repetition {
  const mayBeOutput = isEventual(collection, scope);
  const range = build.variable("range");
  const key = build.member(range, "key");
  return {
    range: collection,
    key,
    scope: withBound(scope, [bind(key, build.member(range, "value"))], ["range"], mayBeOutput),
    each(make) {
      const keyName = freshName(isKeyed ? "key" : "index", scope);
      const valueName = isKeyed ? freshName("value", scope) : keyName;
      const own = build.variable(keyName);
      const value = make(
        withBound(scope, [bind(own, build.variable(valueName))], [keyName, valueName], mayBeOutput),
        own,
      );
      return loop(isKeyed ? { keyName, valueName, collection, key: own, value } : { valueName, collection, value });
    },
  };
}

function eachOf(valueOf: (key: Expression, value: Expression) => Typed): Binder {
  return (key, value) => [
    "each",
    record(Object.entries({ key: { code: key, shape: STRING }, value: valueOf(key, value) })),
  ];
}

function instancesOf(node: Expression, name: string, context: Context): { collection: Expression; bind: Binder } {
  const { scope } = context;
  const inner = isCallOf(node, "toset") && !node.expandsFinal ? node.args[0] : undefined;
  const given = scope.translate(inner ?? node, deciding(scope));
  const { code, shape } = given;
  const ownKeys = (keys: Iterable<string>): Expression => constant(new Map([...keys].map((key) => [key, key]))).code;
  if (inner || shape.kind === "set") {
    const texts = code.kind === "tuple" ? code.items.map(({ value }) => value) : undefined;
    const isWritten = texts?.every((item) => item.kind === "string");
    const collection = isWritten ? ownKeys(texts.map(({ value }) => value)) : keyedByItems(collectionOf(given).code);
    return { collection, bind: eachOf((key) => ({ code: key, shape: STRING })) };
  }
  if (isSequence(shape)) throw new Unconvertible(node.range, '"for_each" takes a map or a set, and this is a list');
  const map = collectionOf(given);
  const element = elementOf(map.shape);
  if (shape.kind === "object" && isEventual(code, scope)) {
    // Iterate over the known keys, so that a preview shows the instances even when their values are unknown.
    const values = map.code.kind === "variable" ? map : context.hoist(map, name, "values");
    const bind = eachOf((key) => ({ code: build.index(values.code, key), shape: element }));
    return { collection: ownKeys(shape.attributes.keys()), bind };
  }
  const item = build.variable("item");
  // The value may be a map or a set. `merge` fails unless it is a map.
  const ofEither = build.call(
    "try",
    build.call("merge", code),
    loop({ valueName: "item", collection: code, key: item, value: item }),
  );
  return {
    collection: mayBeSet(shape) ? ofEither : map.code,
    bind: eachOf((_, value) => ({ code: value, shape: element })),
  };
}
