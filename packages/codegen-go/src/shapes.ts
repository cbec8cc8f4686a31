// A schema's types as Go can have them: no unions, no packages that import each other, no struct inside itself.
import { type Module, type Modules, optionsOf } from "@purlin/codegen-core";
import type { EnumType, ObjectType, Package, PackageFunction, Property, Resource, Type } from "@purlin/schema";
import { closingEdges } from "./cycles.js";

export type Definition = ObjectType | EnumType | Resource;

export interface Slot {
  readonly type: Type;
  readonly required: boolean;
}

/** The properties of a struct of its own, or one value, or neither. */
export interface Result {
  readonly properties?: readonly Property[];
  readonly value?: Slot;
}

export function resultOf({ outputs, returns, package: bound }: PackageFunction, isMethod: boolean): Result {
  const properties = returns?.kind === "object" ? returns.definition.properties : outputs;
  if (!properties) return returns ? { value: { type: returns, required: true } } : {};
  const [only, second] = properties;
  const isLifted = isMethod && !second && optionsOf(bound, "go").flag("liftSingleValueMethodReturns");
  return only && isLifted ? { value: only } : { properties };
}

/** What a module's code has to spell, and whether as an input. */
export function* slotsOf(module: Module): Generator<readonly [slot: Slot, isInput: boolean]> {
  function* ofCall(called: PackageFunction, isMethod: boolean): Generator<readonly [Slot, boolean]> {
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

/** The innermost type, and what is around it as Go's names have it: a map of arrays is `ArrayMap`. */
export function unwrap(type: Type): { leaf: Type; form: string } {
  if (!("element" in type)) return { leaf: type, form: "" };
  const { leaf, form } = unwrap(type.element);
  return { leaf, form: form + (type.kind === "array" ? "Array" : "Map") };
}

function withoutUnions(type: Type): Type {
  if ("element" in type) return { ...type, element: withoutUnions(type.element) };
  if (type.kind !== "union") return type;
  const choices = type.members.find((member) => member.kind === "enum");
  return { kind: choices?.definition.primitive ?? "any", plain: type.plain };
}

/** Gives a slot as the code of `module` has it. */
export type Fit = (slot: Slot, module: Module) => Slot;

export function fitting(bound: Package, modules: Modules): Fit {
  const homeOf = (type: Type): Module | undefined =>
    "definition" in type && type.definition.package === bound ? modules.of(type.definition) : undefined;
  const edge = (from: Module, to: Module): string => `${from.path.join("/")} ${to.path.join("/")}`;
  // From the leaves up, so that a cycle is cut where the root refers to a module, which is the rarer way.
  const forbidden = closingEdges([...modules.all].reverse(), (module) => {
    const slots = [...[...slotsOf(module)].map(([slot]) => slot), ...module.objects.flatMap((it) => it.properties)];
    const homes = new Set(slots.flatMap(({ type }) => homeOf(unwrap(withoutUnions(type)).leaf) ?? []));
    homes.delete(module);
    return [...homes].map((home) => [edge(module, home), home] as const);
  });
  const indirect = closingEdges<ObjectType, Slot>(
    modules.all.flatMap(({ objects }) => objects),
    ({ properties }) =>
      properties.flatMap((property) =>
        property.required && property.type.kind === "object" ? [[property, property.type.definition] as const] : [],
      ),
  );
  function visible(type: Type, module: Module): Type {
    if ("element" in type) return { ...type, element: visible(type.element, module) };
    const home = homeOf(type);
    if (!home || !forbidden.has(edge(module, home))) return type;
    return { kind: type.kind === "enum" ? type.definition.primitive : "any", plain: type.plain };
  }
  return (slot, module) => ({
    type: forbidden.size > 0 ? visible(withoutUnions(slot.type), module) : withoutUnions(slot.type),
    required: slot.required && !indirect.has(slot),
  });
}
