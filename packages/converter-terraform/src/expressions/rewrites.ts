// Functions that can be written with PCL's loops and operators. Their result stays plain, so that a `count` or a
// `for_each` can use it. They may accept what Terraform refuses: attempts.ts lists those that `try` can rely on.
import { build, type Expression } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import { type Definition, FUNCTIONS } from "@purlin/terraform-functions";
import {
  ANY,
  BOOL,
  elementOf,
  holdsAny,
  isPrimitive,
  isSequence,
  join,
  nullable,
  partsOf,
  type Shape,
  STRING,
  type Typed,
  unify,
} from "../shapes.js";
import { itemOf } from "./access.js";
import { isCallOf, isNull, loop, mentions, named, NULL_LITERAL, sequence, text } from "./code.js";
import { collectionOf, conform, inTerraformLayout } from "./conform.js";
import { collectionLike, concatenated, resultOf } from "./results.js";
import { usesInvoke } from "./scope.js";

/** Gets at least as many arguments as the function needs. Returns undefined to leave the call to the provider. */
type Rewrite = (...args: [Typed, Typed, ...Typed[]]) => Typed | undefined;

const TEXTS: Shape = { kind: "list", element: STRING };
const ZERO = build.literal(0);
const EMPTY = build.literal("");

/** These only move elements about, so the keys of their result do not wait for those. */
const REARRANGING = ["coalesce", "coalescelist", "flatten", "slice", "zipmap"];

export function rewrittenCall(name: string, args: readonly Typed[], needsKeys = false): Typed | undefined {
  // Some rewrites repeat an argument, and one that calls the provider is no plain value anyway.
  const mayInvoke = needsKeys && REARRANGING.includes(name);
  const fits =
    args.length > 0 && args.every(({ code }) => (mayInvoke || !usesInvoke(code)) && !isCallOf(code, "notImplemented"));
  return fits ? getOwn(REWRITES, name)?.(...(args.map(inTerraformLayout) as [Typed, Typed])) : undefined;
}

/** Returns a loop variable that hides nothing in `inside`. */
export function unusedName(wanted: string, ...inside: readonly Typed[]): string {
  let name = wanted;
  for (let n = 2; inside.some(({ code }) => mentions(code, name)); n++) name = `${wanted}${n}`;
  return name;
}

function filtered(list: Typed, test: (item: Expression) => Expression, ...inside: readonly Typed[]): Expression {
  const valueName = unusedName("item", ...inside);
  const item = build.variable(valueName);
  return loop({ valueName, collection: collectionOf(list).code, value: item, condition: test(item) });
}

export const failure = (message: string): Expression => build.call("notImplemented", build.literal(message));
export const length = (code: Expression): Expression => build.call("length", code);
const isAny = (list: Expression): Expression => build.binary(length(list), ">", ZERO);
export const both = (tests: readonly Expression[]): Expression => tests.reduce((a, b) => build.binary(a, "&&", b));
const isListLike = ({ shape }: Typed): boolean => isSequence(shape) || shape.kind === "any";
const isScalar = (shape: Shape): boolean => isPrimitive(shape) || shape.kind === "any" || shape.kind === "none";
const hasOnly = (kind: string, { shape }: Typed): boolean =>
  isSequence(shape) && partsOf(shape).every((part) => part.kind === kind || part.kind === "none");
const isWord = ({ code }: Typed): boolean => code.kind === "string" && code.value !== "";
const pieces = (value: Typed, separator: Typed): Expression => build.call("split", separator.code, value.code);

/** Tests that a value is neither null nor an empty string. */
function isGiven(item: Expression, { kind, isNullable }: Shape): Expression {
  const tests = [...(isNullable || kind !== "string" ? [NULL_LITERAL] : []), ...(kind === "string" ? [EMPTY] : [])];
  return both(tests.map((other) => build.binary(item, "!=", other)));
}

/** Returns the first of the values that passes a test. It fails if there is none. */
export function firstOf(values: readonly Typed[], test: (item: Expression, shape: Shape) => Expression): Typed {
  const shape = join(values.map((value) => value.shape));
  const code = build.call(
    "element",
    filtered(sequence(values), (item) => test(item, shape)),
    ZERO,
  );
  return { code, shape: nullable(shape, shape.kind === "any") };
}

/** Flattens lists whose depth is known, with `concat`, which does not wait for the outputs in them. */
function flattened(value: Typed): Typed | undefined {
  const { code, shape } = value;
  const parts = partsOf(shape);
  if (!isSequence(shape) || parts.some(({ kind }) => kind === "any")) return undefined;
  if (!parts.some(isSequence)) return collectionOf(value);
  if (shape.kind === "tuple" && code.kind === "tuple") {
    const items = parts.map((_, at) => itemOf(value, at) as Typed);
    const lists = items.map((item) => (isSequence(item.shape) ? flattened(item) : sequence([item])));
    if (!lists.every((list) => list !== undefined)) return undefined;
    const element = join(lists.map((list) => elementOf(list.shape)));
    return { code: build.call("concat", ...lists.map((list) => list.code)), shape: { kind: "list", element } };
  }
  const lists = collectionOf(value);
  const list = elementOf(lists.shape);
  if (!isSequence(list)) return undefined;
  const joined = { ...build.call("concat", lists.code), expandsFinal: true };
  return flattened({ code: joined, shape: { kind: "list", element: elementOf(list) } });
}

function format(pattern: Typed, ...values: Typed[]): Typed | undefined {
  const { code } = pattern;
  if (code.kind !== "string") return undefined;
  const left = [...values];
  const parts = code.value.split(/(%.?)/s).map((part, at): Expression | undefined => {
    if (at % 2 === 0 || part === "%%") return at % 2 === 0 ? build.literal(part) : build.literal("%");
    const { shape, code: value, isInexact } = left.shift() ?? named("", { kind: "none" });
    const isWhole = shape.kind === "number" && !shape.isFractional && !isInexact;
    const fits = {
      "%s": shape.kind === "string" || isWhole,
      "%d": isWhole,
      "%v": shape.kind === "string" && !shape.isNullable,
    };
    return getOwn(fits, part) ? value : undefined;
  });
  if (left.length > 0 || !parts.every((part) => part !== undefined)) return undefined;
  return { code: text(parts.filter((part) => part.kind !== "string" || part.value !== "")), shape: STRING };
}

/** `alltrue` and `anytrue`, where null counts as false. */
function countTrue(operator: "==" | "!=", test: (matches: Expression) => Expression): Rewrite {
  return (list) => {
    const matches = filtered(list, (item) => build.binary(item, operator, build.literal(true)));
    return hasOnly("bool", list) ? { code: test(matches), shape: BOOL } : undefined;
  };
}

/** A test of a string, by splitting it at a constant. */
function bySplitting(test: (parts: Expression) => Expression): Rewrite {
  return (value, word) => (isWord(word) ? { code: test(pieces(value, word)), shape: BOOL } : undefined);
}

const isSplit = (parts: Expression): Expression => build.binary(length(parts), ">", build.literal(1));

function setOperation(operator: ">" | "=="): Rewrite {
  return (...sets) => {
    const [first, second] = sets;
    if (sets.length !== 2 || !sets.every((set) => hasOnly("string", set))) return undefined;
    const otherName = unusedName("member", second);
    const matches = (item: Expression): Expression => {
      const other = build.variable(otherName);
      const condition = build.binary(other, "==", item);
      return loop({ valueName: otherName, collection: collectionOf(second).code, value: other, condition });
    };
    const code = filtered(first, (item) => build.binary(length(matches(item)), operator, ZERO), second);
    const element = join([STRING, elementOf(first.shape)]);
    return conform(
      { code, shape: { kind: first.shape.kind === "set" ? "set" : "list", element } },
      { kind: "set", element },
    );
  };
}

const REWRITES: Readonly<Record<string, Rewrite>> = {
  alltrue: countTrue("!=", (matches) => build.binary(length(matches), "==", ZERO)),
  anytrue: countTrue("==", isAny),
  coalesce(...values) {
    const target = unify(values.map(({ shape }) => shape));
    if (holdsAny(target) || target.kind === "none" || values.some(({ isInexact }) => isInexact)) return undefined;
    return firstOf(
      values.map((value) => conform(value, target)),
      isGiven,
    );
  },
  coalescelist(...lists) {
    if (!lists.every(({ shape }) => shape.kind === "list" || shape.kind === "tuple")) return undefined;
    const element = join(lists.map(({ shape }) => elementOf(shape)));
    const { code } = firstOf(lists, (item, { isNullable }) =>
      both([...(isNullable ? [build.binary(item, "!=", NULL_LITERAL)] : []), isAny(item)]),
    );
    return {
      code,
      shape: collectionLike(
        lists.map(({ shape }) => shape),
        "list",
        element,
      ),
    };
  },
  compact(list) {
    if (!isListLike(list) || !partsOf(list.shape).every(isScalar)) return undefined;
    const texts = conform(collectionOf(list), TEXTS);
    return { code: filtered(texts, (item) => isGiven(item, nullable(STRING))), shape: TEXTS };
  },
  contains(list, value) {
    const kinds = [value.shape, elementOf(list.shape)];
    if (!isListLike(list) || !kinds.some(isPrimitive) || !kinds.every(isScalar) || value.isInexact) return undefined;
    return { code: isAny(filtered(list, (item) => build.binary(item, "==", value.code), value)), shape: BOOL };
  },
  distinct(list) {
    if (!hasOnly("string", list) || elementOf(list.shape).isNullable) return undefined;
    const { code: collection } = collectionOf(list);
    const names = ["at", "item", "earlier", "other"].map((name) => unusedName(name, list));
    const [at, item, earlier, other] = names.map(build.variable) as [Expression, Expression, Expression, Expression];
    const [keyName = "", valueName = "", earlierName, otherName = ""] = names;
    const isRepeated = both([build.binary(earlier, "<", at), build.binary(other, "==", item)]);
    const repeats = loop({
      keyName: earlierName,
      valueName: otherName,
      collection,
      value: other,
      condition: isRepeated,
    });
    const condition = build.binary(length(repeats), "==", ZERO);
    return { code: loop({ keyName, valueName, collection, value: item, condition }), shape: TEXTS };
  },
  flatten(list) {
    if (!isListLike(list)) return undefined;
    const shape = resultOf(FUNCTIONS.get("flatten") as Definition, [list.shape], false);
    return { code: flattened(list)?.code ?? build.call("flatten", list.code), shape };
  },
  format,
  jsondecode({ code, shape }) {
    const parsed = build.call("fromJSON", code);
    if (shape.kind === "string" && !shape.isNullable) return { code: parsed, shape: ANY };
    if (shape.kind !== "any") return undefined;
    // Not every language refuses to make a string of these.
    const isNoText = build.binary(isNull(code), "||", build.call("can", build.call("concat", code)));
    return { code: build.conditional(isNoText, failure("a string is needed"), parsed), shape: ANY };
  },
  replace(value, old, replacement) {
    const isPattern = old.code.kind === "string" && /^\/.*\/$/s.test(old.code.value);
    if (!isWord(old) || isPattern) return undefined;
    return { code: build.call("join", replacement.code, pieces(value, old)), shape: STRING };
  },
  setintersection: setOperation(">"),
  setsubtract: setOperation("=="),
  setunion(...sets) {
    if (!sets.every((set) => hasOnly("string", set))) return undefined;
    const lists = sets.map(collectionOf);
    const element = join([STRING, elementOf(concatenated(lists.map(({ shape }) => shape)))]);
    const code = build.call("concat", ...lists.map((list) => list.code));
    return conform({ code, shape: { kind: "list", element } }, { kind: "set", element });
  },
  slice(list, from, to) {
    if (list.shape.kind !== "list" && list.shape.kind !== "tuple") return undefined;
    const { code, shape } = collectionOf(list);
    const valueName = unusedName("at", list);
    // Unlike an index, this fails in every language when it is out of range.
    const value = build.call("try", build.index(code, build.variable(valueName)), failure("the slice is out of range"));
    return {
      code: loop({ valueName, collection: build.call("range", from.code, to.code), value }),
      shape: collectionLike([list.shape], "list", elementOf(shape)),
    };
  },
  startswith: bySplitting((parts) => both([isSplit(parts), build.binary(build.index(parts, ZERO), "==", EMPTY)])),
  strcontains: bySplitting(isSplit),
  zipmap(keys, values) {
    if (!hasOnly("string", keys) || (values.shape.kind !== "list" && values.shape.kind !== "tuple")) return undefined;
    const { code, shape } = collectionOf(values);
    const [keyName = "", valueName = ""] = ["key", "places"].map((name) => unusedName(name, values));
    const [key, at] = [build.variable(keyName), build.variable(valueName)];
    const places = loop({
      keyName: valueName,
      valueName: keyName,
      collection: collectionOf(keys).code,
      key,
      value: at,
      groups: true,
    });
    // Of two equal keys, the last one wins.
    const last = { ...build.call("max", at), expandsFinal: true };
    const value = build.index(code, last);
    return {
      code: loop({ keyName, valueName, collection: places, key, value }),
      shape: collectionLike([values.shape], "map", elementOf(shape)),
    };
  },
};
