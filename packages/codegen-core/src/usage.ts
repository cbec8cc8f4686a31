// Analyses of how a package uses its types.
import type { ObjectType, Package, PackageFunction, Property, Resource, Type } from "@purlin/schema";

/** Where an object type appears, which decides the variants that an SDK needs. An unused type counts as an output. */
export interface Usage {
  /** It is an input of a resource, a method, or the output form of a function, so it may contain outputs. */
  args: boolean;
  /** It is an input of the plain form of a function. */
  plain: boolean;
  output: boolean;
  /** It is part of a function's result. */
  result: boolean;
}

/** Memoizes a function of a package. Packages that a schema refers to get their own results. */
export function perPackage<T>(work: (bound: Package) => T): (bound: Package) => T {
  const known = new WeakMap<Package, T>();
  return (bound) => {
    if (!known.has(bound)) known.set(bound, work(bound));
    return known.get(bound) as T;
  };
}

/** Returns the types that remain when arrays, maps and unions are unwrapped. */
export function leavesOf(type: Type): Type[] {
  if ("element" in type) return leavesOf(type.element);
  return type.kind === "union" ? type.members.flatMap(leavesOf) : [type];
}

const usages = perPackage((bound) => {
  const found = new Map<ObjectType, Usage>();
  function mark(roots: readonly { readonly type: Type }[] = [], ...flags: readonly (keyof Usage)[]): void {
    for (const flag of flags) {
      const pending = roots.flatMap(({ type }) => leavesOf(type));
      for (let type = pending.pop(); type; type = pending.pop()) {
        if (type.kind !== "object" || type.definition.package !== bound || found.get(type.definition)?.[flag]) continue;
        found.set(type.definition, {
          args: false,
          plain: false,
          output: false,
          result: false,
          ...found.get(type.definition),
          [flag]: true,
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

/** Returns the inputs of a resource's constructor, followed by those of its lookup by ID. */
export function inputsOf({ inputs, state = [] }: Resource): Property[] {
  return [...inputs, ...state];
}

/** Whether the user has to set an input. A constant or a default fills it in otherwise. */
export function isRequiredInput({ required, constant, default: fallback }: Property): boolean {
  return required && constant === undefined && fallback === undefined;
}

/** Whether every value of a property is a string. A provider's other inputs are sent as JSON text. */
export function isStringProperty({ type }: Property): boolean {
  const members = type.kind === "union" ? type.members : [type];
  return members.every((member) => (member.kind === "enum" ? member.definition.primitive : member.kind) === "string");
}

const withDefaults = perPackage((bound) => {
  const containers = new Map<ObjectType, ObjectType[]>();
  const found = new Set<ObjectType>();
  for (const type of bound.types()) {
    if (type.kind !== "object") continue;
    for (const property of type.properties) {
      if (property.default) found.add(type);
      if (property.type.kind !== "object") continue;
      const known = containers.get(property.type.definition) ?? [];
      known.push(type);
      containers.set(property.type.definition, known);
    }
  }
  // Iterating a Set also visits the elements added during the loop, so this reaches every containing type.
  for (const type of found) for (const container of containers.get(type) ?? []) found.add(container);
  return found;
});

/** Whether the type has a property with a default, directly or in a nested object. */
export function hasDefaults(definition: ObjectType): boolean {
  return withDefaults(definition.package).has(definition);
}

const usesReplaceOnChanges = perPackage((bound) =>
  bound.types().some((type) => type.kind === "object" && type.properties.some((property) => property.replaceOnChanges)),
);

/** Returns the property paths for a resource's `replaceOnChanges` option. A recursive type is followed only once. */
export function replaceOnChangesPaths({ outputs, package: bound }: Resource): string[] {
  const step = (name: string): string => (/^[\w$-]+$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`);
  const seen = new Set<ObjectType>();
  const inProperties = (properties: readonly Property[], path: string): string[] =>
    properties.flatMap(({ name, type, replaceOnChanges }) =>
      replaceOnChanges ? path + step(name) : inType(type, path + step(name)),
    );
  function inType(type: Type, path: string): string[] {
    if ("element" in type) return inType(type.element, path + (type.kind === "array" ? "[*]" : ".*"));
    if (type.kind !== "object" || seen.has(type.definition) || !usesReplaceOnChanges(bound)) return [];
    seen.add(type.definition);
    const paths = inProperties(type.definition.properties, path);
    // A type with no such paths stays in `seen`. Searching it again along every route could take exponential time.
    if (paths.length > 0) seen.delete(type.definition);
    return paths;
  }
  return inProperties(outputs, "").map((path) => path.replace(/^\./, ""));
}
