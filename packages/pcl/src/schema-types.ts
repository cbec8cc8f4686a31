// Translates a schema's types to PCL types.
import type { ObjectType, PackageFunction, Property, Resource, Type as SchemaType } from "@purlin/schema";
import type { Type } from "./model/type.js";
import { DYNAMIC, optionalOf, PRIMITIVES } from "./types.js";

export function fromSchema(type: SchemaType): Type {
  return type.plain ? markPlain(translate(type)) : translate(type);
}

/** Sets `isPlain` on a copy. It copies descriptors, since spreading would evaluate an object's lazy `properties`. */
function markPlain(type: Type): Type {
  return Object.defineProperties({ isPlain: true }, Object.getOwnPropertyDescriptors(type)) as Type;
}

function translate(type: SchemaType): Type {
  switch (type.kind) {
    case "any":
      return DYNAMIC;
    case "asset":
    case "archive":
      return { kind: type.kind };
    case "array":
    case "map":
      return { kind: type.kind === "array" ? "list" : "map", element: fromSchema(type.element) };
    case "union":
      return { kind: "union", members: type.members.map(fromSchema) };
    case "object":
      return objectType(type.definition, type.definition.properties);
    case "enum":
      return { kind: "enum", schema: type.definition };
    case "resource":
      return { kind: "resource", schema: type.definition };
    default:
      return PRIMITIVES[type.kind];
  }
}

const knownProperties = new WeakMap<readonly Property[], ReadonlyMap<string, Type>>();

export function propertyTypes(properties: readonly Property[]): ReadonlyMap<string, Type> {
  let types = knownProperties.get(properties);
  types ??= new Map(
    properties.map(({ name, type, required }) => [name, required ? fromSchema(type) : optionalOf(fromSchema(type))]),
  );
  knownProperties.set(properties, types);
  return types;
}

function objectType(schema: ObjectType | PackageFunction, properties: readonly Property[]): Type {
  return {
    kind: "object",
    schema,
    get properties() {
      return propertyTypes(properties);
    },
  };
}

/** Returns the type of a function's result. Undefined if it returns nothing. */
export function resultType(called: PackageFunction): Type | undefined {
  return called.returns ? translate(called.returns) : called.outputs && objectType(called, called.outputs);
}

/** Returns the type of a resource's property, without the `output` around it. */
export function resourceMember(schema: Resource | undefined, name: string): Type | undefined {
  if (name === "urn" || (name === "id" && schema && schema.kind !== "component")) return { kind: "string", role: name };
  return schema && propertyTypes(schema.outputs).get(name);
}
