// Adapts a schema's types to Go, which has no unions, no import cycles, and no struct that contains itself.
import { type Module, type Modules, optionsOf } from "@purlin/codegen-core";
import type { EnumType, ObjectType, Package, PackageFunction, Property, Resource, Type } from "@purlin/schema";
import { backEdges } from "./cycles.js";

export type Definition = ObjectType | EnumType | Resource;

export interface FieldType {
  readonly type: Type;
  readonly required: boolean;
}

/** What a function returns: a struct with `properties`, a single `value`, or nothing. */
export interface Result {
  readonly properties?: readonly Property[];
  readonly value?: FieldType;
}

export function resultOf({ outputs, returns, package: bound }: PackageFunction, isMethod: boolean): Result {
  const properties = returns?.kind === "object" ? returns.definition.properties : outputs;
  if (!properties) return returns ? { value: { type: returns, required: true } } : {};
  const [only, second] = properties;
  const isLifted = isMethod && !second && optionsOf(bound, "go").flag("liftSingleValueMethodReturns");
  return only && isLifted ? { value: only } : { properties };
}

/** Yields the type of every input and output of a module's resources and functions. */
export function* fieldTypesOf(module: Module): Generator<readonly [fieldType: FieldType, isInput: boolean]> {
  function* ofCall(called: PackageFunction, isMethod: boolean): Generator<readonly [FieldType, boolean]> {
    const { properties = [], value } = resultOf(called, isMethod);
    for (const input of called.inputs) yield [input, true];
    for (const output of value ? [value] : properties) yield [output, false];
  }
  for (const resource of module.resources) {
    for (const input of resource.inputs) yield [input, true];
    for (const known of stateOf(resource)) yield [known, true];
    for (const output of resource.outputs) yield [output, false];
    for (const method of resource.methods) yield* ofCall(method.function, true);
  }
  for (const called of module.functions) yield* ofCall(called, false);
}

export function stateOf({ state = [] }: Resource): Property[] {
  return state.map((property) => ({ ...property, required: false }));
}

/** Returns the innermost type, and the suffix that Go's names use for its containers: a map of arrays is `ArrayMap`. */
export function unwrap(type: Type): { leaf: Type; form: string } {
  if (!("element" in type)) return { leaf: type, form: "" };
  const { leaf, form } = unwrap(type.element);
  return { leaf, form: form + (type.kind === "array" ? "Array" : "Map") };
}

function withoutUnions(type: Type): Type {
  if ("element" in type) return { ...type, element: withoutUnions(type.element) };
  if (type.kind !== "union") return type;
  const enumType = type.members.find((member) => member.kind === "enum");
  return { kind: enumType?.definition.primitive ?? "any", plain: type.plain };
}

/** Returns a type as the code of `module` can refer to it. */
export type AdaptType = (fieldType: FieldType, module: Module) => FieldType;

export function typeAdapter(bound: Package, modules: Modules): AdaptType {
  const moduleOf = (type: Type): Module | undefined =>
    "definition" in type && type.definition.package === bound ? modules.of(type.definition) : undefined;
  const edge = (from: Module, to: Module): string => `${from.path.join("/")} ${to.path.join("/")}`;
  // Start from the submodules, so that a cycle is broken at the root's reference to a submodule, the rarer direction.
  const forbidden = backEdges([...modules.all].reverse(), (module) => {
    const fieldTypes = [
      ...[...fieldTypesOf(module)].map(([fieldType]) => fieldType),
      ...module.objects.flatMap((it) => it.properties),
    ];
    const imported = new Set(fieldTypes.flatMap(({ type }) => moduleOf(unwrap(withoutUnions(type)).leaf) ?? []));
    imported.delete(module);
    return [...imported].map((declaredIn) => [edge(module, declaredIn), declaredIn] as const);
  });
  const indirect = backEdges<ObjectType, FieldType>(
    modules.all.flatMap(({ objects }) => objects),
    ({ properties }) =>
      properties.flatMap((property) =>
        property.required && property.type.kind === "object" ? [[property, property.type.definition] as const] : [],
      ),
  );
  function visible(type: Type, module: Module): Type {
    if ("element" in type) return { ...type, element: visible(type.element, module) };
    const declaredIn = moduleOf(type);
    if (!declaredIn || !forbidden.has(edge(module, declaredIn))) return type;
    return { kind: type.kind === "enum" ? type.definition.primitive : "any", plain: type.plain };
  }
  return (fieldType, module) => ({
    type: forbidden.size > 0 ? visible(withoutUnions(fieldType.type), module) : withoutUnions(fieldType.type),
    required: fieldType.required && !indirect.has(fieldType),
  });
}
