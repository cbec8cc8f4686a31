// Converts a value to another shape: Terraform's type conversions, and the change between the two layouts.
import { build, type Expression, type ExpressionOf, NOWHERE } from "@purlin/hcl";
import { convert, type Definition, FUNCTIONS, parseType } from "@purlin/terraform-functions";
import {
  ANY,
  elementOf,
  hasProviderLayout,
  holdsAny,
  isMapping,
  isPrimitive,
  isSequence,
  join,
  NULL,
  nullable,
  NUMBER,
  partsOf,
  terraformShapeOf,
  type Shape,
  type ShapeOf,
  STRING,
  type Typed,
} from "../shapes.js";
import { asList, itemOf, listUnlessNull, memberOf } from "./access.js";
import { constant, isNull, loop, named, NULL_LITERAL, sequence, text } from "./code.js";
import { libraryCall } from "./library.js";

type Collection = ShapeOf<"list" | "set" | "map">;

/** Converts a value from the provider's layout to Terraform's. */
export function inTerraformLayout(value: Typed): Typed {
  return hasProviderLayout(value.shape) ? conform(value, terraformShapeOf(value.shape)) : value;
}

/** Converts a value to a shape. Null stays null, and the same `code` object is returned if nothing has to change. */
export function conform(value: Typed, target: Shape): Typed {
  const { code, shape } = value;
  if (shape === target || shape.kind === "none") return value;
  if (target.kind === "any" || target.kind === "none") return inTerraformLayout(value);
  const made = reshape({ code, shape: nullable(shape, false) }, target);
  if (!shape.isNullable) return made;
  const guarded = made.code === code ? code : build.conditional(isNull(code), NULL_LITERAL, made.code);
  return { code: guarded, shape: nullable(made.shape) };
}

/** Converts a value that is not null. One that cannot be converted is left as it is, for the program to reject. */
function reshape(value: Typed, target: Shape): Typed {
  const { shape } = value;
  const fits = (test: (shape: Shape) => boolean): boolean => shape.kind === "any" || test(shape);
  if (isPrimitive(target)) return fits(isPrimitive) ? toPrimitive(value, target) : inTerraformLayout(value);
  if (!fits(isMapping(target) ? isMapping : isSequence)) return inTerraformLayout(value);
  if (target.kind === "object") return toObject(value, target);
  if (target.kind === "tuple") return toTuple(value, target);
  const collection = target as Collection;
  if (collection.isSingle) return toSingle(value, collection);
  const made = toCollection(value, collection);
  if (target.kind === "set") return shape.kind === "set" && made.code === value.code ? made : toSet(made);
  return collection.isSparse && partsOf(shape).some(isOptional) ? withoutNulls(made) : made;
}

function toPrimitive(value: Typed, { kind }: Shape): Typed {
  const { code } = value;
  if (value.shape.kind === kind) return value;
  if (kind === "string") return { code: text([code]), shape: STRING };
  if (kind === "number") return { code: build.binary(code, "*", build.literal(1)), shape: NUMBER };
  const not = (operand: Expression): Expression => ({ kind: "unary", operator: "!", operand, range: NOWHERE });
  return { code: not(not(code)), shape: { kind: "bool" } };
}

function toTuple(value: Typed, target: ShapeOf<"tuple">): Typed {
  const list = asList(value);
  const given = target.items.map(
    (_, at) => itemOf(list, at) ?? { code: build.index(list.code, build.literal(at)), shape: elementOf(list.shape) },
  );
  const items = given.map((item, at) => conform(item, target.items[at] ?? item.shape));
  const made = sequence(items);
  return items.every((item, at) => item.code === given[at]?.code) ? { code: list.code, shape: made.shape } : made;
}

function toObject(value: Typed, target: ShapeOf<"object">): Typed {
  const { code, shape } = value;
  const written = code.kind === "object" ? code.items : [];
  let isSame = shape.kind === "object" && shape.names === target.names && !shape.isSparse;
  isSame &&= partsOf(shape).length === target.attributes.size;
  const attributes = new Map<string, Shape>();
  const items: ExpressionOf<"object">["items"][number][] = [];
  for (const [name, wanted] of target.attributes) {
    const given = attributeFor(value, name, target);
    const made = withDefault(given, wanted, target.defaults?.get(name) ?? null);
    isSame &&= made.code === given?.code;
    if (target.isSparse && made.shape.kind === "none" && made.shape.isNullable) continue;
    const comments = written.find(({ key }) => key.kind === "string" && key.value === name);
    attributes.set(name, made.shape);
    items.push({ ...comments, key: build.literal(target.names?.get(name) ?? name), value: made.code });
  }
  return {
    code: isSame ? code : { kind: "object", items, range: NOWHERE },
    shape: { kind: "object", attributes, names: target.names },
  };
}

function attributeFor(value: Typed, name: string, target: ShapeOf<"object">): Typed | undefined {
  if (value.shape.kind === "object" || !(target.isSparse || target.defaults?.has(name))) return memberOf(value, name);
  return { code: build.call("lookup", value.code, build.literal(name)), shape: nullable(elementOf(value.shape)) };
}

function withDefault(given: Typed | undefined, wanted: Shape, fallback: Parameters<typeof constant>[0]): Typed {
  if (fallback === null) return given ? conform(given, wanted) : { code: NULL_LITERAL, shape: NULL };
  const byDefault = conform(constant(fallback), wanted);
  if (!given || given.shape === NULL) return byDefault;
  const present = conform({ code: given.code, shape: nullable(given.shape, false) }, wanted);
  if (!given.shape.isNullable) return present;
  const shape = join([byDefault.shape, present.shape]);
  return { code: build.conditional(isNull(given.code), byDefault.code, present.code), shape };
}

function toSingle(value: Typed, target: Collection): Typed {
  const { code, shape } = value;
  if ("isSingle" in shape && shape.isSingle)
    return { code: conform({ code, shape: nullable(shape.element) }, target.element).code, shape: target };
  const list = toCollection(value, { ...target, isSingle: false }).code;
  const isShort = list.kind === "tuple" && list.items.length <= 1;
  return { code: isShort ? (list.items[0]?.value ?? NULL_LITERAL) : build.call("singleOrNone", list), shape: target };
}

function toCollection(value: Typed, target: Collection): Typed {
  const { code, shape } = value;
  const result = (made: Expression, elements: readonly Typed[]): Typed => {
    const element = join(elements.map((each) => each.shape));
    return {
      code: made,
      shape: {
        kind: target.kind,
        isOpen: target.isOpen,
        element: element.kind === "any" || element.kind === "none" ? narrowed(target.element, element) : element,
      },
    };
  };
  if ("isSingle" in shape && shape.isSingle) {
    const only = conform({ code, shape: shape.element }, target.element);
    return result(listUnlessNull(code, only.code), [only]);
  }
  const names = shape.kind === "object" ? [...shape.attributes.keys()] : undefined;
  const given = names?.map((name) => memberOf(value, name)) ?? partsOf(shape).map((_, at) => itemOf(value, at));
  if ((names || shape.kind === "tuple") && given.every((part) => part !== undefined)) {
    const parts = given.map((part) => conform(part, target.element));
    const isRenamed = shape.kind === "object" && shape.names !== undefined;
    if (!isRenamed && parts.every((part, at) => part.code === given[at]?.code)) return result(code, parts);
    // A loop would forget the types of elements that differ, and which of them are outputs.
    const isMixed = code.kind === "variable" && holdsAny(elementOf(shape));
    if (code.kind === "tuple" || code.kind === "object" || hasProviderLayout(shape) || isMixed) {
      const made = names ? build.object(parts.map((part, at) => [names[at] ?? "", part.code])) : sequence(parts).code;
      return result(made, parts);
    }
  }
  const item = named("item", elementOf(shape));
  const made = conform(item, target.element);
  if (made.code === item.code) return result(code, [made]);
  const key = target.kind === "map" ? build.variable("key") : undefined;
  return result(loop({ keyName: "key", valueName: "item", collection: code, key, value: made.code }), [made]);
}

/**
 * Converts a value of unknown type to `list(any)` or `map(any)`, whose elements all have one type: if one of them is
 * a string, the numbers and bools become strings too.
 */
export function withOneElementType(value: Typed, kind: "list" | "map"): Typed {
  const item = named("item", ANY);
  const asText = conform(item, STRING).code;
  const isText = build.call("try", build.binary(text([item.code]), "==", item.code), build.literal(false));
  const over = { keyName: "key", valueName: "item", collection: value.code };
  const texts = build.call("length", loop({ ...over, value: item.code, condition: isText }));
  const converted = loop({ ...over, key: kind === "map" ? build.variable("key") : undefined, value: asText });
  const hasText = build.conditional(
    isNull(value.code),
    build.literal(false),
    build.binary(texts, ">", build.literal(0)),
  );
  return { code: build.conditional(hasText, converted, value.code), shape: value.shape };
}

/** Picks the element shape. An empty collection gets the wanted one, since it has no elements to go by. */
function narrowed(wanted: Shape, found: Shape): Shape {
  return found.kind === "none" && wanted.kind !== "any" ? nullable(wanted, Boolean(found.isNullable)) : found;
}

/** Builds a map whose keys are the strings of a list. */
export function keyedByItems(list: Expression): Expression {
  const item = build.variable("item");
  return loop({ valueName: "item", collection: list, key: item, value: item, groups: true });
}

/** Sorts a list and removes its duplicates. The elements must already be converted. */
function toSet({ code, shape }: Typed): Typed {
  const element = elementOf(shape);
  const list: Shape = { kind: "list", element };
  const items = code.kind === "tuple" ? code.items.map(({ value }) => value) : undefined;
  if (items?.every((item) => item.kind === "string")) {
    const texts = items.map(({ value }) => value);
    return { code: constant(convert(texts, parseType("set(string)"))).code, shape };
  }
  if (items?.length === 1) return { code, shape };
  if (element.kind !== "string" || element.isNullable)
    return { code: libraryCall(FUNCTIONS.get("toset") as Definition, [{ code, shape: list }], shape), shape };
  const sorted = loop({
    keyName: "key",
    valueName: "items",
    collection: keyedByItems(code),
    value: build.variable("key"),
  });
  return { code: sorted, shape };
}

/** Whether PCL sees an optional type. It refuses those in a provider's map, but accepts a null of type `any`. */
function isOptional({ isNullable, kind }: Shape): boolean {
  return Boolean(isNullable) && kind !== "any";
}

function withoutNulls({ code, shape }: Typed): Typed {
  const element = elementOf(shape);
  const item = build.variable("item");
  const condition = build.binary(item, "!=", NULL_LITERAL);
  return {
    code: loop({
      keyName: "key",
      valueName: "item",
      collection: code,
      key: build.variable("key"),
      value: item,
      condition,
    }),
    shape: { kind: "map", element: nullable(element, false) },
  };
}

/** Converts a tuple to a list and an object to a map, so that all elements have one shape. */
export function collectionOf(value: Typed): Typed {
  const present = { code: value.code, shape: nullable(value.shape, false) };
  const { shape } = present;
  if (shape.kind !== "tuple" && shape.kind !== "object") return asList(present);
  return toCollection(present, {
    kind: shape.kind === "tuple" ? "list" : "map",
    element: elementOf(shape),
    isOpen: true,
  });
}
