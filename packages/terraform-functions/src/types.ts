// Terraform's types, and the constraints that name them.
import { EvaluationError, evaluate, type Expression, parseExpression, SourceFile, type Value } from "@purlin/hcl";

export type Type =
  | { readonly kind: "any" | "string" | "number" | "bool" }
  | { readonly kind: "list" | "set" | "map"; readonly element: Type }
  | { readonly kind: "tuple"; readonly items: readonly Type[] }
  | {
      readonly kind: "object";
      readonly attributes: ReadonlyMap<string, Type>;
      /** The defaults of the optional attributes. Null for one that has no default. */
      readonly defaults?: ReadonlyMap<string, Value>;
    };

export const ANY: Type = { kind: "any" };
export const STRING: Type = { kind: "string" };
export const NUMBER: Type = { kind: "number" };
export const BOOL: Type = { kind: "bool" };

/** Reads the `type` of a variable. */
export function typeOfConstraint(node: Expression): Type {
  const name = node.kind === "variable" || node.kind === "call" ? node.name : "";
  const isCollection = name === "list" || name === "set" || name === "map";
  if (node.kind === "variable") {
    if (name === "any" || name === "string" || name === "number" || name === "bool") return { kind: name };
    if (isCollection) return { kind: name, element: ANY };
  }
  const only = node.kind === "call" && node.args.length === 1 ? node.args[0] : undefined;
  if (only && isCollection) return { kind: name, element: typeOfConstraint(only) };
  if (name === "tuple" && only?.kind === "tuple")
    return { kind: name, items: only.items.map(({ value }) => typeOfConstraint(value)) };
  if (name !== "object" || only?.kind !== "object")
    throw new EvaluationError(
      node,
      "this is not a type",
      "Write it like string, list(number) or object({ a = bool }).",
    );
  const attributes = new Map<string, Type>();
  const defaults = new Map<string, Value>();
  for (const { key, value } of only.items) {
    if (key.kind !== "string") throw new EvaluationError(key, "the name of an attribute is needed");
    const optional = value.kind === "call" && value.name === "optional" ? value.args : undefined;
    attributes.set(key.value, typeOfConstraint(optional?.[0] ?? value));
    if (optional) defaults.set(key.value, optional[1] ? evaluate(optional[1]) : null);
  }
  return { kind: name, attributes, defaults };
}

export function parseType(text: string): Type {
  return typeOfConstraint(parseExpression(new SourceFile("", text)).expression);
}

export function partsOf(type: Type): readonly Type[] {
  if ("element" in type) return [type.element];
  return type.kind === "tuple" ? type.items : type.kind === "object" ? [...type.attributes.values()] : [];
}

export function holdsAny(type: Type): boolean {
  return type.kind === "any" || partsOf(type).some(holdsAny);
}

/** Compares two types. `any` is the type of a null, and so equals every type. */
export function areSameType(a: Type, b: Type): boolean {
  if (a === b || a.kind === "any" || b.kind === "any") return true;
  if (a.kind !== b.kind || partsOf(a).length !== partsOf(b).length) return false;
  if (a.kind !== "object" || b.kind !== "object")
    return partsOf(a).every((part, at) => areSameType(part, partsOf(b)[at] ?? ANY));
  return [...a.attributes].every(([name, part]) => b.attributes.has(name) && areSameType(part, attributeOf(b, name)));
}

function attributeOf(type: Type, name: string): Type {
  return (type.kind === "object" && type.attributes.get(name)) || ANY;
}

/** The type that all of them can be converted to, if there is one. */
export function unify(types: readonly Type[]): Type | undefined {
  const all = [...new Set(types)].filter(({ kind }) => kind !== "any");
  const [first] = all;
  if (!first || all.length === 1) return first ?? ANY;
  const kinds = new Set<string>(all.map(({ kind }) => kind));
  const are = (...wanted: readonly string[]): boolean => [...kinds].every((kind) => wanted.includes(kind));
  if (are("string", "number", "bool")) return kinds.size === 1 ? first : kinds.has("string") ? STRING : undefined;
  const isAlike = kinds.size === 1 && all.every((type) => partsOf(type).length === partsOf(first).length);
  if (isAlike && first.kind === "tuple") {
    const items = first.items.map((_, at) => unify(all.map((type) => partsOf(type)[at] ?? ANY)));
    return items.every((item) => item !== undefined) ? { kind: "tuple", items } : undefined;
  }
  const names = isAlike && first.kind === "object" ? [...first.attributes.keys()] : undefined;
  if (names && all.every((type) => type.kind === "object" && names.every((name) => type.attributes.has(name)))) {
    const attributes = new Map<string, Type>();
    for (const name of names) {
      const common = unify(all.map((type) => attributeOf(type, name)));
      if (!common) return undefined;
      attributes.set(name, common);
    }
    return { kind: "object", attributes };
  }
  const element = unify(all.flatMap(partsOf));
  if (element && are("map", "object")) return { kind: "map", element };
  if (!element || !are("list", "set", "tuple")) return undefined;
  return { kind: kinds.has("set") && !kinds.has("list") ? "set" : "list", element };
}
