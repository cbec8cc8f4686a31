// The functions that PCL has built in with exactly Terraform's result. They need no provider, and their result is
// plain.
import { build, type Expression } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import { parseType } from "@purlin/terraform-functions";
import {
  ANY,
  elementOf,
  holdsAny,
  isMapping,
  isPrimitive,
  isSequence,
  join,
  nullable,
  NUMBER,
  partsOf,
  type Shape,
  shapeOfType,
  STRING,
  type Typed,
} from "../shapes.js";
import { memberOf } from "./access.js";
import { isCallOf, loop, NULL_LITERAL } from "./code.js";
import { collectionOf, conform, inTerraformLayout } from "./conform.js";
import { concatenated, collectionLike, merged } from "./results.js";
import { usesInvoke } from "./scope.js";

/** Gets at least as many arguments as the function needs. Returns undefined to leave the call to the provider. */
type Native = (first: Typed, second: Typed, ...rest: Typed[]) => Typed | undefined;

const TEXTS: Shape = { kind: "list", element: STRING };

export function nativeCall(name: string, args: readonly Typed[]): Typed | undefined {
  return args.length > 0 ? getOwn(NATIVES, name)?.(...(args as [Typed, Typed])) : undefined;
}

/** Converts `merge(maps...)` and `concat(lists...)`. */
export function expandedCall(name: string, [only, other]: readonly Typed[]): Typed | undefined {
  if (!only || other || !isSequence(only.shape)) return undefined;
  const all = collectionOf(inTerraformLayout(only));
  const each = elementOf(all.shape);
  const code = { ...build.call(name, all.code), expandsFinal: true };
  if (name === "merge" && isMapLike({ code, shape: each }))
    return { code, shape: collectionLike([ANY], "map", elementOf(each)) };
  return name === "concat" && isSequence(each)
    ? { code, shape: collectionLike([each], "list", elementOf(each)) }
    : undefined;
}

function call(name: string, shape: Shape, ...args: readonly Typed[]): Typed {
  return { code: build.call(name, ...args.map(({ code }) => code)), shape };
}

const isListLike = ({ shape }: Typed): boolean => isSequence(shape) || shape.kind === "any";
const isMapLike = ({ shape }: Typed): boolean => isMapping(shape) || shape.kind === "any";

function conversion(type: string): Native {
  return (value) => {
    const target = shapeOfType(parseType(type), value.shape);
    const fits = isPrimitive(target)
      ? isPrimitive(value.shape)
      : (isMapping(target) ? isMapping : isSequence)(value.shape);
    return fits && !holdsAny(target) ? conform(value, target) : undefined;
  };
}

/** A file function is native only if the path cannot start with `~`, which Terraform expands to the home folder. */
function ofFile(name: string): Native {
  return (path) => {
    const start = path.code.kind === "template" ? path.code.parts[0] : path.code;
    return start?.kind === "string" && /^[^~]/.test(start.value) ? call(name, STRING, path) : undefined;
  };
}

function extreme(name: string): Native {
  return (...args) => {
    const shape = nullable(join(args.map((value) => value.shape)), false);
    return shape.kind === "number" ? call(name, shape, ...args) : undefined;
  };
}

function ofEntries(part: "key" | "item"): Native {
  return (map) => {
    if (!isMapLike(map)) return undefined;
    const { code, shape } = collectionOf(map);
    return {
      code: loop({ keyName: "key", valueName: "item", collection: code, value: build.variable(part) }),
      shape: collectionLike([shape], "list", part === "key" ? STRING : elementOf(shape)),
    };
  };
}

function lookUp(map: Typed, key: Typed, ...rest: Typed[]): Typed | undefined {
  const [given] = rest;
  if (!isMapLike(map) || rest.length !== 1 || !given) return undefined;
  if (map.shape.kind === "object" && key.code.kind === "string") return memberOf(map, key.code.value) ?? given;
  const collection = collectionOf(inTerraformLayout(map));
  const element = elementOf(collection.shape);
  const isConverted = collection.shape.kind === "map" && !collection.shape.isOpen;
  const fallback = isConverted ? conform(given, element) : inTerraformLayout(given);
  const shape = join([element, fallback.shape]);
  // PCL's `lookup` also returns the default for a null element, and Terraform's does not.
  if (!element.isNullable || fallback.code === NULL_LITERAL) return call("lookup", shape, collection, key, fallback);
  const isAlike = !isPrimitive(element) || shape.kind !== "any";
  if (!isAlike || usesInvoke(collection.code) || usesInvoke(key.code)) return undefined;
  return { code: build.call("try", build.index(collection.code, key.code), fallback.code), shape };
}

function isCount(code: Expression): boolean {
  return isCallOf(code, "length") || (code.kind === "number" && /^\d{1,3}$/.test(code.text));
}

const NATIVES: Readonly<Record<string, Native>> = {
  base64encode: (value) => call("toBase64", STRING, value),
  concat(...args) {
    if (!args.every(isListLike)) return undefined;
    const lists = args.map((list) => collectionOf(inTerraformLayout(list)));
    const shape = concatenated(lists.map((list) => list.shape));
    return call("concat", shape, ...lists.map((list) => conform(list, shape)));
  },
  element(list, index) {
    const collection = collectionOf(list);
    return isListLike(list) ? call("element", elementOf(collection.shape), collection, index) : undefined;
  },
  ephemeralasnull: (value) => value,
  file: ofFile("readFile"),
  filebase64: ofFile("filebase64"),
  filebase64sha256: ofFile("filebase64sha256"),
  join(separator, ...lists) {
    const [list, other] = lists as (Typed | undefined)[];
    const isSimple = list && !other && isSequence(list.shape) && partsOf(list.shape).every(isPrimitive);
    return isSimple ? call("join", STRING, separator, collectionOf(conform(collectionOf(list), TEXTS))) : undefined;
  },
  keys: ofEntries("key"),
  length(value) {
    const { shape } = value;
    if (shape.kind === "object" && shape.names) return { code: build.literal(shape.attributes.size), shape: NUMBER };
    if (shape.kind === "number" || shape.kind === "bool") return undefined;
    return call("length", NUMBER, "element" in shape ? collectionOf(value) : value);
  },
  lookup: lookUp,
  max: extreme("max"),
  merge(...args) {
    const maps = args.map(inTerraformLayout);
    const fits = maps.every((map) => isMapLike(map) || map.shape.kind === "none");
    const written = maps.flatMap(({ code, shape }) => (code.kind === "object" && shape.kind === "object" ? code : []));
    if (written[0] && written.length === maps.length) {
      const items = written.flatMap((map) => map.items);
      const last = new Map(items.map((item) => [item.key.kind === "string" ? item.key.value : item, item]));
      return { code: { ...written[0], items: [...last.values()] }, shape: merged(maps.map(({ shape }) => shape)) };
    }
    return fits ? call("merge", merged(maps.map(({ shape }) => shape)), ...maps) : undefined;
  },
  min: extreme("min"),
  nonsensitive: (value) => call("unsecret", inTerraformLayout(value).shape, inTerraformLayout(value)),
  one(list) {
    const collection = collectionOf(list);
    return isListLike(list) ? call("singleOrNone", nullable(elementOf(collection.shape)), collection) : undefined;
  },
  range: (...args) =>
    args.length < 2 && isCount(args[0].code) ? call("range", { kind: "list", element: NUMBER }, args[0]) : undefined,
  sensitive: (value) => call("secret", inTerraformLayout(value).shape, inTerraformLayout(value)),
  sha1: (value) => call("sha1", STRING, value),
  split: (separator, value) =>
    separator.code.kind === "string" && separator.code.value !== ""
      ? call("split", TEXTS, separator, value)
      : undefined,
  tolist: conversion("list(any)"),
  tomap: conversion("map(any)"),
  toset: conversion("set(any)"),
  tostring: conversion("string"),
  values: ofEntries("item"),
};
