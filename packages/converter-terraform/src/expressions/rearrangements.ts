// Functions that only move elements about, written as loops where a `count` or a `for_each` needs their result. The
// provider's result would be unknown in a preview as soon as one element is. A loop keeps the keys known.
import { build, type Expression } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import { type Definition, FUNCTIONS } from "@purlin/terraform-functions";
import { elementOf, holdsAny, isPrimitive, isSequence, STRING, type Typed, unify } from "../shapes.js";
import { isCallOf, isNull, loop, NULL_LITERAL } from "./code.js";
import { collectionOf, conform, inTerraformLayout } from "./conform.js";
import { generalCall } from "./library.js";
import { resultOf } from "./results.js";
import { both, failure, firstOf, length, rewrittenCall, unusedName } from "./rewrites.js";
import { readsOutputs, type Scope } from "./scope.js";

/** Gets at least as many arguments as the function needs. Returns undefined to leave the call to the provider. */
type Rearrangement = (...args: [Typed, Typed, ...Typed[]]) => Expression | undefined;

const [ZERO, ONE] = [0, 1].map((number) => build.literal(number)) as [Expression, Expression];

export function rearrangingCall(called: Definition, given: readonly Typed[], scope: Scope): Typed | undefined {
  const args = given.map(inTerraformLayout);
  if (args.length === 0 || args.some(({ code }) => isCallOf(code, "notImplemented"))) return undefined;
  const mayBeUnknown = args.some(({ code }) => readsOutputs(code, scope));
  const rearrange = getOwn(EXACT, called.name) ?? (mayBeUnknown ? getOwn(FOR_UNKNOWNS, called.name) : undefined);
  const code = rearrange?.(...(args as [Typed, Typed]));
  const shapes = args.map(({ shape }) => shape);
  return code && { code, shape: resultOf(called, shapes, false) };
}

const definitionOf = (name: string): Definition => FUNCTIONS.get(name) as Definition;
const isOrdered = ({ shape }: Typed): boolean => shape.kind === "list" || shape.kind === "tuple";

/** Takes a value of unknown type for a list. */
function assumedList(value: Typed): Typed {
  const { code, shape } = value;
  if (shape.kind !== "any") return value;
  return { code, shape: { kind: "list", element: elementOf(shape), isOpen: true, isNullable: true } };
}

/** Converts the elements of a list to one type. Undefined if that type is known only when the program runs. */
function withOneType(list: Typed): Typed | undefined {
  const element = elementOf(list.shape, unify);
  const isConverted = list.shape.kind === "list" && !list.shape.isOpen;
  return isConverted || !holdsAny(element) ? conform(collectionOf(list), { kind: "list", element }) : undefined;
}

/** Builds a list with an item for each index of `list`. `inside` has the values that the item's code may read. */
function byIndex(
  list: Typed,
  inside: readonly Typed[],
  item: (at: Expression) => Expression,
  condition?: (at: Expression) => Expression,
): Expression {
  const valueName = unusedName("at", ...inside);
  const at = build.variable(valueName);
  const collection = build.call("range", length(list.code));
  return loop({ valueName, collection, value: item(at), condition: condition?.(at) });
}

function product([first, ...rest]: readonly Typed[], all: readonly Typed[], row: readonly Expression[]): Expression {
  const valueName = unusedName(`item${row.length + 1}`, ...all);
  const items = [...row, build.variable(valueName)];
  const collection = first?.code ?? NULL_LITERAL;
  if (rest.length === 0) return loop({ valueName, collection, value: build.tuple(items) });
  const lists = build.call("concat", loop({ valueName, collection, value: product(rest, all, items) }));
  return { ...lists, expandsFinal: true } as Expression;
}

/** Has the provider convert the elements, and takes the keys from the argument. */
function withOwnKeys(name: "tolist" | "tomap"): Rearrangement {
  return (value) => {
    if (value.shape.kind === "set" || value.shape.kind === "none") return undefined;
    const [all = "", keyName = ""] = ["converted", "key"].map((wanted) => unusedName(wanted, value));
    const key = build.variable(keyName);
    const elements = loop({
      keyName,
      valueName: "item",
      collection: collectionOf(value).code,
      key: name === "tomap" ? key : undefined,
      value: build.index(build.variable(all), key),
    });
    // The loop over one item calls the provider once, and not for each element.
    const converted = build.tuple([generalCall(definitionOf(name), [value]).code]);
    const made = build.index(loop({ valueName: all, collection: converted, value: elements }), ZERO);
    return value.shape.isNullable ? build.conditional(isNull(value.code), NULL_LITERAL, made) : made;
  };
}

/** These need no provider, or call it for one element at a time. */
const EXACT: Readonly<Record<string, Rearrangement>> = {
  chunklist(given, size) {
    const list = isSequence(given.shape) ? withOneType(given) : undefined;
    if (!list || size.shape.kind !== "number") return undefined;
    const isWritten = size.code.kind === "number" && /^[1-9]\d*$/.test(size.code.text);
    const ifNoSize = build.conditional(
      build.binary(size.code, "==", ZERO),
      length(list.code),
      failure("the size is negative"),
    );
    const step = isWritten ? size.code : build.conditional(build.binary(size.code, ">", ZERO), size.code, ifNoSize);
    const valueName = unusedName("position", list, size);
    const chunk = (at: Expression): Expression =>
      loop({
        valueName,
        collection: build.call("range", at, build.call("min", build.binary(at, "+", step), length(list.code))),
        value: build.index(list.code, build.variable(valueName)),
      });
    return byIndex(list, [list, size], chunk, (at) => build.binary(build.binary(at, "%", step), "==", ZERO));
  },
  formatlist(pattern, ...values) {
    const lists = values.filter(({ shape }) => isSequence(shape)).map(collectionOf);
    const [first, ...others] = lists;
    if (!first || !values.every(({ shape }) => isSequence(shape) || isPrimitive(shape))) return undefined;
    const rows = byIndex(first, [pattern, ...values], (at) => {
      const row = values.map((value): Typed => {
        const { code, shape } = collectionOf(value);
        return isSequence(shape) ? { code: build.index(code, at), shape: elementOf(shape) } : value;
      });
      return (rewrittenCall("format", [pattern, ...row]) ?? generalCall(definitionOf("format"), [pattern, ...row]))
        .code;
    });
    if (others.length === 0) return rows;
    const areAlike = both(others.map(({ code }) => build.binary(length(code), "==", length(first.code))));
    return build.conditional(areAlike, rows, failure("the lists have different lengths"));
  },
  lookup(map, key, ...rest) {
    const isMap = map.shape.kind === "map" || map.shape.kind === "object" || map.shape.kind === "any";
    if (!isMap || rest.length > 0) return undefined;
    return build.call("try", build.index(collectionOf(map).code, key.code), failure("the map has no such key"));
  },
  reverse(given) {
    const list = collectionOf(assumedList(given));
    if (!isSequence(list.shape)) return undefined;
    const last = build.binary(length(list.code), "-", ONE);
    return byIndex(list, [list], (at) => build.index(list.code, build.binary(last, "-", at)));
  },
  setproduct(...given) {
    const lists = given.flatMap((list) => (isOrdered(list) && withOneType(list)) || []);
    return lists.length === given.length && lists.length > 1 ? product(lists, lists, []) : undefined;
  },
};

/** These are longer than a call of the provider, or check less, so they are used only where an element may be unknown. */
const FOR_UNKNOWNS: Readonly<Record<string, Rearrangement>> = {
  coalesce(...values) {
    const target = unify(values.map(({ shape }) => shape));
    if (isPrimitive(target) || target.kind === "none") return undefined;
    const isGiven = (item: Expression): Expression =>
      both([NULL_LITERAL, build.literal("")].map((other) => build.binary(item, "!=", other)));
    return firstOf(
      values.map((value) => conform(value, target)),
      isGiven,
    ).code;
  },
  coalescelist: (...lists) => rewrittenCall("coalescelist", lists.map(assumedList), true)?.code,
  slice: (list, ...ends) => rewrittenCall("slice", [assumedList(list), ...ends], true)?.code,
  tolist: withOwnKeys("tolist"),
  tomap: withOwnKeys("tomap"),
  zipmap(keys, values) {
    const texts = conform(assumedList(keys), { kind: "list", element: STRING });
    return rewrittenCall("zipmap", [texts, assumedList(values)], true)?.code;
  },
};
