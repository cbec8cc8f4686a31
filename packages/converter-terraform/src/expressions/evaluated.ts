// Has the functions provider evaluate an expression as Terraform's, where PCL would give a different result.
import { build, childrenOf, type Expression } from "@purlin/hcl";
import { referenceOf } from "@purlin/terraform-config";
import { hasProviderLayout, mapParts, terraformShapeOf, type Shape, type Typed } from "../shapes.js";
import { contains, isCallOf, record } from "./code.js";
import { conform } from "./conform.js";
import { evaluation } from "./library.js";
import type { Scope } from "./scope.js";

/** The attributes that are read, in order. Undefined stands for a computed index. */
type AccessPath = readonly (string | undefined)[];

/** Returns the call that evaluates `node`, or undefined if it uses something that only the program can do. */
export function evaluated(node: Expression, shape: Shape, scope: Scope): Typed | undefined {
  const needsProgram = (part: Expression): boolean =>
    part.kind === "call" && /^provider::|^(core::)?(issensitive|ephemeralasnull)$/.test(part.name);
  if (contains(node, needsProgram) || !standsAlone(node)) return undefined;
  const accessPaths = new Map<string, AccessPath[]>();
  collectAccessPaths(node, [], new Set(), scope, accessPaths);
  const values = [...accessPaths].map(([key, all]): [string[], Typed] => {
    const value = scope.bound.get(key) ?? scope.module.resolve(key, node.range);
    // Pass only the attributes that are read. Any other might be unknown or secret, and would make the result so.
    const isPruned = hasProviderLayout(value.shape) || value.code.kind === "object";
    return [key.split("."), isPruned ? conform(value, prunedShape(value.shape, all)) : value];
  });
  const code = evaluation(node, nested(values));
  const marks = (name: string): boolean => contains(node, (part) => isCallOf(part, name, `core::${name}`));
  return { code: marks("sensitive") ? build.call("secret", code) : code, shape: terraformShapeOf(shape) };
}

/** Whether a node can be printed by itself. The steps after a splat cannot. */
function standsAlone(node: Expression): boolean {
  return node.kind === "splat"
    ? standsAlone(node.source)
    : node.kind !== "element" && childrenOf(node).every(standsAlone);
}

function collectAccessPaths(
  node: Expression,
  accessPath: AccessPath,
  inner: ReadonlySet<string>,
  scope: Scope,
  accessPaths: Map<string, AccessPath[]>,
): void {
  const key = node.kind === "variable" ? node.name : referenceOf(node);
  const root = key?.split(".")[0] ?? "";
  const isOwn = inner.has(root) || scope.bound.has(root);
  if (key !== undefined && (node.kind === "variable" || !isOwn)) {
    if (!inner.has(key)) accessPaths.set(key, [...(accessPaths.get(key) ?? []), accessPath]);
    return;
  }
  const isLoop = node.kind === "for" || node.kind === "forDirective";
  for (const child of childrenOf(node)) {
    const names = isLoop && child !== node.collection ? new Set([...inner, node.valueName, node.keyName ?? ""]) : inner;
    const isSource = "source" in node && child === node.source;
    collectAccessPaths(
      child,
      isSource ? [...stepsOf(node), ...(node.kind === "splat" ? [] : accessPath)] : [],
      names,
      scope,
      accessPaths,
    );
  }
}

function stepsOf(node: Expression): AccessPath {
  if (node.kind === "member") return [node.name];
  if (node.kind === "index") return [node.key.kind === "string" ? node.key.value : undefined];
  const chain = (part: Expression): AccessPath => ("source" in part ? [...chain(part.source), ...stepsOf(part)] : []);
  return node.kind === "splat" ? [undefined, ...chain(node.each)] : [];
}

/** Returns the shape in Terraform's layout, with only the attributes that are read. */
function prunedShape(shape: Shape, accessPaths: readonly AccessPath[]): Shape {
  if (accessPaths.some(({ length }) => length === 0)) return terraformShapeOf(shape);
  const further = (all: readonly AccessPath[]): AccessPath[] => all.map((accessPath) => accessPath.slice(1));
  if (shape.kind !== "object") {
    const cut = mapParts(shape, (part) => prunedShape(part, further(accessPaths)));
    // A set becomes a list, or elements that differ only in the dropped attributes would be merged.
    return "element" in cut ? { ...cut, kind: cut.kind === "set" ? "list" : cut.kind, isSingle: false } : cut;
  }
  if (accessPaths.some(([name]) => name === undefined)) return terraformShapeOf(shape);
  const attributes = [...shape.attributes].flatMap(([name, part]): [string, Shape][] => {
    const own = accessPaths.filter(([first]) => first === name);
    return own.length > 0 ? [[name, prunedShape(part, further(own))]] : [];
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
