// Converts a provider's schemas to shapes.
import { getOwn, mapValues } from "@purlin/model";
import type { AttributeSchema, ByName, Field, Mapping } from "@purlin/terraform-config";
import { DATA_TOKEN } from "@purlin/terraform-functions";
import { ANY, BOOL, NUMBER, type Shape, type ShapeOf, STRING } from "./shapes.js";

const LIST = 5;
const MAP = 6;
const SET = 7;
const DYNAMIC = 8;
const PRIMITIVES: Readonly<Record<number, Shape>> = { 1: BOOL, 2: NUMBER, 3: NUMBER, 4: STRING };

/** The schema of a resource, a data source, a provider or a function. */
export interface Schema {
  readonly token: string;
  readonly attributes: ByName<AttributeSchema>;
  /** What can be set. Primitives are `any` here, since the provider converts them. */
  readonly input: ShapeOf<"object">;
  readonly output: ShapeOf<"object">;
}

export function schemaOf(token: string, attributes: ByName<AttributeSchema> = {}, fields: ByName<Field> = {}): Schema {
  return { token, attributes, input: objectOf(attributes, fields, true), output: objectOf(attributes, fields, false) };
}

const known = new WeakMap<object, Schema>();

/** Returns a type's schema, or undefined if there is no such type. No mapping means Terraform's built-in provider. */
export function schemaOfType(mapping: Mapping | undefined, mode: string, type: string): Schema | undefined {
  if (!mapping) return mode === "resource" && type === "terraform_data" ? TERRAFORM_DATA : undefined;
  const section = mode === "data" ? "dataSources" : "resources";
  const member = getOwn(mapping[section], type);
  if (!member) return undefined;
  const schema = known.get(member) ?? schemaOf(member.tok, getOwn(mapping.provider[section], type), member.fields);
  known.set(member, schema);
  return schema;
}

const DATA_NAMES = { id: "id", input: "input", output: "output", triggers_replace: "triggersReplace" };

export const TERRAFORM_DATA: Schema = schemaOf(
  DATA_TOKEN,
  {
    id: { type: 4, computed: true },
    input: { type: DYNAMIC, optional: true },
    output: { type: DYNAMIC, computed: true },
    triggers_replace: { type: DYNAMIC, optional: true },
  },
  mapValues(DATA_NAMES, (name) => ({ name })),
);

function objectOf(
  schemas: ByName<AttributeSchema>,
  fields: ByName<Field> | undefined,
  isInput: boolean,
): ShapeOf<"object"> {
  const kept = Object.entries(schemas).filter(([, it]) => !isInput || it.optional || it.required || !it.computed);
  const attributes = kept.map(([name, schema]): [string, Shape] => {
    const shape = shapeOf(schema, getOwn(fields, name), isInput);
    const isAlwaysThere =
      schema.required || ("element" in shape ? schema.block : shape.kind !== "object" && schema.computed);
    return [name, isInput || shape.kind === "any" ? shape : { ...shape, isNullable: !isAlwaysThere }];
  });
  const names = new Map(kept.map(([name]) => [name, getOwn(fields, name)?.name ?? name]));
  const computed = isInput ? new Set(Object.keys(schemas).filter((name) => !names.has(name))) : undefined;
  return { kind: "object", attributes: new Map(attributes), names, isSparse: isInput, computed };
}

function shapeOf({ type, element = {} }: AttributeSchema, field: Field | undefined, isInput: boolean): Shape {
  if (type !== LIST && type !== MAP && type !== SET) return (!isInput && PRIMITIVES[type]) || ANY;
  const inner = element.resource
    ? objectOf(element.resource, field?.element?.fields, isInput)
    : shapeOf(element.schema ?? { type: 4 }, field?.element, isInput);
  if (type === MAP) return element.resource ? inner : { kind: "map", element: inner, isSparse: isInput };
  return { kind: type === SET && !isInput ? "set" : "list", element: inner, isSingle: field?.maxItemsOne };
}
