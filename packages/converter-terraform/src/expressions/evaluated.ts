// For what PCL would evaluate in another way: the expression stays Terraform's, and the provider evaluates it.
import { build, childrenOf, type Expression } from "@purlin/hcl";
import { referenceOf } from "../addresses.js";
import { isForeign, mapParts, plainOf, type Shape, type Typed } from "../shapes.js";
import { contains, isCallOf, record } from "./code.js";
import { conform } from "./conform.js";
import { evaluation } from "./library.js";
import type { Scope } from "./scope.js";

/** The attributes that are read one after another. Undefined stands for an index that is computed. */
type Reading = readonly (string | undefined)[];

/** Undefined if it has something that only the program can do. */
export function evaluated(node: Expression, shape: Shape, scope: Scope): Typed | undefined {
  const needsProgram = (part: Expression): boolean =>
    part.kind === "call" && /^provider::|^(core::)?(issensitive|ephemeralasnull)$/.test(part.name);
  if (contains(node, needsProgram) || !standsAlone(node)) return undefined;
  const readings = new Map<string, Reading[]>();
  gather(node, [], new Set(), scope, readings);
  const values = [...readings].map(([key, all]): [string[], Typed] => {
    const value = scope.bound.get(key) ?? scope.module.resolve(key, node.range);
    // What is not read could be unknown or secret, and would make the result so.
    const isCut = isForeign(value.shape) || value.code.kind === "object";
    return [key.split("."), isCut ? conform(value, needed(value.shape, all)) : value];
  });
  const code = evaluation(node, nested(values));
  const marks = (name: string): boolean => contains(node, (part) => isCallOf(part, name, `core::${name}`));
  return { code: marks("sensitive") ? build.call("secret", code) : code, shape: plainOf(shape) };
}

/** A step of a splat cannot be written without it. */
function standsAlone(node: Expression): boolean {
  return node.kind === "splat"
    ? standsAlone(node.source)
    : node.kind !== "element" && childrenOf(node).every(standsAlone);
}

function gather(
  node: Expression,
  reading: Reading,
  inner: ReadonlySet<string>,
  scope: Scope,
  readings: Map<string, Reading[]>,
): void {
  const key = node.kind === "variable" ? node.name : referenceOf(node);
  const root = key?.split(".")[0] ?? "";
  const isOwn = inner.has(root) || scope.bound.has(root);
  if (key !== undefined && (node.kind === "variable" || !isOwn)) {
    if (!inner.has(key)) readings.set(key, [...(readings.get(key) ?? []), reading]);
    return;
  }
  const isLoop = node.kind === "for" || node.kind === "forDirective";
  for (const child of childrenOf(node)) {
    const names = isLoop && child !== node.collection ? new Set([...inner, node.valueName, node.keyName ?? ""]) : inner;
    const isSource = "source" in node && child === node.source;
    gather(
      child,
      isSource ? [...stepsOf(node), ...(node.kind === "splat" ? [] : reading)] : [],
      names,
      scope,
      readings,
    );
  }
}

function stepsOf(node: Expression): Reading {
  if (node.kind === "member") return [node.name];
  if (node.kind === "index") return [node.key.kind === "string" ? node.key.value : undefined];
  const chain = (part: Expression): Reading => ("source" in part ? [...chain(part.source), ...stepsOf(part)] : []);
  return node.kind === "splat" ? [undefined, ...chain(node.each)] : [];
}

/** The plain shape, with only those attributes that are read. */
function needed(shape: Shape, readings: readonly Reading[]): Shape {
  if (readings.some(({ length }) => length === 0)) return plainOf(shape);
  const further = (all: readonly Reading[]): Reading[] => all.map((reading) => reading.slice(1));
  if (shape.kind !== "object") {
    const cut = mapParts(shape, (part) => needed(part, further(readings)));
    // Sets would lose the elements that differ only in what is cut.
    return "element" in cut ? { ...cut, kind: cut.kind === "set" ? "list" : cut.kind, isSingle: false } : cut;
  }
  if (readings.some(([name]) => name === undefined)) return plainOf(shape);
  const attributes = [...shape.attributes].flatMap(([name, part]): [string, Shape][] => {
    const own = readings.filter(([first]) => first === name);
    return own.length > 0 ? [[name, needed(part, further(own))]] : [];
  });
  return { kind: "object", attributes: new Map(attributes) };
}

function nested(values: readonly (readonly [readonly string[], Typed])[]): Typed {
  const names = new Set(values.map(([[name = ""]]) => name));
  return record(
    [...names].map((name) => {
      const own = values.filter(([[first]]) => first === name).map(([path, value]) => [path.slice(1), value] as const);
      return [name, own[0]?.[0].length === 0 ? own[0][1] : nested(own)];
    }),
  );
}
