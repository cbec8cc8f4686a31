// The mapping from Terraform's names to ours, for converters. It has the format of Pulumi's bridged providers.
import { type JsonObject, present } from "@purlin/model";
import { OUR_TERRAFORM_PLUGIN } from "@purlin/plugin-host";
import { singleItemOf } from "@purlin/terraform-config/nested-blocks";
import type { PackageIdentity } from "../parameters.js";
import { argumentsOf, type Catalog, type Member, type ProviderFunction, resultOf } from "./catalog.js";
import { type Field, type ObjectType, type Type } from "./types.js";

/** An object counts as a map, and a tuple as dynamic. */
const TYPE_NUMBERS = { bool: 1, number: 3, string: 4, list: 5, map: 6, object: 6, set: 7, dynamic: 8, tuple: 8 };

export function terraformMapping(catalog: Catalog, identity: PackageIdentity): JsonObject {
  const { config, resources, dataSources, functions } = catalog;
  const shapes = (member: Member): JsonObject => shapesOf(member.type);
  const names = ({ token, type }: Member): JsonObject => ({ tok: token, fields: namesOf(type) });
  return {
    name: identity.name,
    version: identity.version,
    package: { ...identity, baseProvider: OUR_TERRAFORM_PLUGIN },
    provider: {
      schema: shapesOf(config),
      resources: byName(resources.values(), shapes),
      dataSources: byName(dataSources.values(), shapes),
    },
    config: namesOf(config),
    resources: byName(resources.values(), names),
    dataSources: byName(dataSources.values(), names),
    functions: byName(functions.values(), signatureOf),
  };
}

function signatureOf(described: ProviderFunction): JsonObject {
  const { token, parameters, variadic } = described;
  const result = resultOf(described);
  const all = { ...result, fields: [...argumentsOf(described).fields, ...result.fields] };
  return {
    tok: token,
    parameters: parameters.map(({ property }) => property),
    ...present({ variadic: variadic?.property }),
    schema: shapesOf(all),
    fields: namesOf(all),
  };
}

function byName<T extends { readonly name: string }>(items: Iterable<T>, convert: (item: T) => JsonObject): JsonObject {
  return Object.fromEntries([...items].map((item) => [item.name, convert(item)]));
}

function shapesOf({ fields }: ObjectType): JsonObject {
  return byName(fields, ({ type, optional, required, computed, sensitive, block }) => ({
    ...shapeOf(type),
    ...present({ optional, required, computed, sensitive }),
    ...(block && { block: true, ...present({ minItems: block.minItems, maxItems: block.maxItems }) }),
  }));
}

function shapeOf(type: Type): JsonObject {
  const object = objectIn(type);
  const shape = { type: TYPE_NUMBERS[type.kind] };
  if (object) return { ...shape, element: { resource: shapesOf(object) } };
  return "element" in type ? { ...shape, element: { schema: shapeOf(type.element) } } : shape;
}

function namesOf({ fields }: ObjectType): JsonObject {
  return byName(fields, (field: Field) => ({
    name: field.property,
    ...((field.type.kind === "list" || field.type.kind === "set") && { maxItemsOne: !!singleItemOf(field) }),
    ...namesIn(field.type),
  }));
}

function namesIn(type: Type): JsonObject {
  const object = objectIn(type);
  if (object) return { element: { fields: namesOf(object) } };
  return "element" in type ? present({ element: namesIn(type.element) }) : {};
}

/**
 * Returns the object type of a block or of a list's items. A map of objects is left out, so that it differs from an
 * object.
 */
function objectIn(type: Type): ObjectType | undefined {
  const inner = type.kind === "list" || type.kind === "set" ? type.element : type;
  return inner.kind === "object" ? inner : undefined;
}
