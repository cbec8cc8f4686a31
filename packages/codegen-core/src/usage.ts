// What follows from how a package uses its types.
import type { ObjectType, Package, PackageFunction, Property, Resource, Type } from "@purlin/schema";

/** A type that nothing refers to counts as an output. */
export interface Usage {
  /** Given to a resource or a method, or to the form of a function that takes outputs. */
  args: boolean;
  /** Given to a function. */
  plain: boolean;
  output: boolean;
  /** Returned by a function. */
  result: boolean;
}

/** Works something out once for each package, those that the schema refers to included. */
export function perPackage<T>(work: (bound: Package) => T): (bound: Package) => T {
  const known = new WeakMap<Package, T>();
  return (bound) => {
    if (!known.has(bound)) known.set(bound, work(bound));
    return known.get(bound) as T;
  };
}

/** What is inside its arrays, maps and unions. */
export function leavesOf(type: Type): Type[] {
  if ("element" in type) return leavesOf(type.element);
  return type.kind === "union" ? type.members.flatMap(leavesOf) : [type];
}

const usages = perPackage((bound) => {
  const found = new Map<ObjectType, Usage>();
  function mark(roots: readonly { readonly type: Type }[] = [], ...ways: readonly (keyof Usage)[]): void {
    for (const way of ways) {
      const pending = roots.flatMap(({ type }) => leavesOf(type));
      for (let type = pending.pop(); type; type = pending.pop()) {
        if (type.kind !== "object" || type.definition.package !== bound || found.get(type.definition)?.[way]) continue;
        found.set(type.definition, {
          args: false,
          plain: false,
          output: false,
          result: false,
          ...found.get(type.definition),
          [way]: true,
        });
        for (const property of type.definition.properties) pending.push(...leavesOf(property.type));
      }
    }
  }
  const resultOf = ({ outputs, returns }: PackageFunction): readonly { type: Type }[] | undefined =>
    returns ? [{ type: returns }] : outputs;
  for (const resource of bound.resources()) {
    mark(inputsOf(resource), "args");
    mark(resource.outputs, "output");
    for (const method of resource.methods) {
      mark(method.function.inputs, "args");
      mark(resultOf(method.function), "output");
    }
  }
  for (const called of bound.functions()) {
    mark(called.inputs, "plain", "args");
    mark(resultOf(called), "output", "result");
  }
  mark(bound.config(), "output");
  for (const definition of bound.types())
    if (definition.kind === "object" && !found.has(definition))
      mark([{ type: { kind: "object", definition, plain: false } }], "output");
  return found;
});

export function usageOf(definition: ObjectType): Usage {
  return usages(definition.package).get(definition) ?? { args: false, plain: false, output: true, result: false };
}

/** What its constructor takes, and then what a lookup takes. */
export function inputsOf({ inputs, state = [] }: Resource): Property[] {
  return [...inputs, ...state];
}

export function mustBeGiven({ required, constant, default: fallback }: Property): boolean {
  return required && constant === undefined && fallback === undefined;
}

const withDefaults = perPackage((bound) => {
  const holders = new Map<ObjectType, ObjectType[]>();
  const found = new Set<ObjectType>();
  for (const type of bound.types()) {
    if (type.kind !== "object") continue;
    for (const property of type.properties) {
      if (property.default) found.add(type);
      if (property.type.kind !== "object") continue;
      const known = holders.get(property.type.definition) ?? [];
      known.push(type);
      holders.set(property.type.definition, known);
    }
  }
  // A set's iterator also visits what is added on the way.
  for (const type of found) for (const holder of holders.get(type) ?? []) found.add(holder);
  return found;
});

/** It has a property with a default, or holds an object that has. */
export function hasDefaults(definition: ObjectType): boolean {
  return withDefaults(definition.package).has(definition);
}

const hasReplacingProperty = perPackage((bound) =>
  bound.types().some((type) => type.kind === "object" && type.properties.some((property) => property.replaceOnChanges)),
);

/** For the option `replaceOnChanges`. A type that holds itself is followed once. */
export function replacingPaths({ outputs, package: bound }: Resource): string[] {
  const step = (name: string): string => (/^[\w$-]+$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`);
  const seen = new Set<ObjectType>();
  const inProperties = (properties: readonly Property[], path: string): string[] =>
    properties.flatMap(({ name, type, replaceOnChanges }) =>
      replaceOnChanges ? path + step(name) : inType(type, path + step(name)),
    );
  function inType(type: Type, path: string): string[] {
    if ("element" in type) return inType(type.element, path + (type.kind === "array" ? "[*]" : ".*"));
    if (type.kind !== "object" || seen.has(type.definition) || !hasReplacingProperty(bound)) return [];
    seen.add(type.definition);
    const paths = inProperties(type.definition.properties, path);
    // One with nothing to find stays marked, so that it is not searched again by every way that leads to it.
    if (paths.length > 0) seen.delete(type.definition);
    return paths;
  }
  return inProperties(outputs, "").map((path) => path.replace(/^\./, ""));
}
