// The part of JSON Schema that environments have. It describes providers, unknown values, and `fn::validate`.
import { getOwn } from "@purlin/model";

export type Type = "null" | "boolean" | "number" | "integer" | "string" | "array" | "object";
/** A number, in any form that prints as one. */
export interface Numeric {
  toString(): string;
}

export type Schema = boolean | Keywords;

export interface Keywords {
  readonly $defs?: Readonly<Record<string, Schema>>;
  readonly $ref?: string;
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
  readonly type?: Type;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly multipleOf?: Numeric;
  readonly minimum?: Numeric;
  readonly maximum?: Numeric;
  readonly exclusiveMinimum?: Numeric;
  readonly exclusiveMaximum?: Numeric;
  readonly minLength?: Numeric;
  readonly maxLength?: Numeric;
  readonly pattern?: string;
  readonly prefixItems?: readonly Schema[];
  readonly items?: Schema;
  readonly minItems?: Numeric;
  readonly maxItems?: Numeric;
  readonly uniqueItems?: boolean;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema;
  readonly minProperties?: Numeric;
  readonly maxProperties?: Numeric;
  readonly required?: readonly string[];
  readonly dependentRequired?: Readonly<Record<string, readonly string[]>>;
  /** The inputs of a rotator that are needed only in order to rotate. */
  readonly rotateOnly?: readonly string[];
}

export const TYPE_NAMES: Readonly<Record<Type, string>> = {
  null: "null",
  boolean: "true or false",
  number: "a number",
  integer: "a whole number",
  string: "a string",
  array: "a list",
  object: "a map",
};

export function keywordsOf(schema: Schema | undefined): Keywords {
  return typeof schema === "object" ? schema : {};
}

/** Returns the schema of a map's member or a list's item. */
export function schemaInside(schema: Schema, step: string | number): Schema {
  const { properties, additionalProperties, prefixItems, items } = keywordsOf(schema);
  if (typeof step === "number") return prefixItems?.[step] ?? items ?? true;
  return getOwn(properties, step) ?? additionalProperties ?? true;
}

const ANY_SCHEMA: Schema = { $ref: "#/$defs/schema" };
const NAMES: Schema = { type: "array", items: { type: "string" } };
const each = (keywords: string, schema: Schema): Record<string, Schema> =>
  Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, schema]));

/** What a schema that a user wrote has to look like. Any other keyword is refused, since it would check nothing. */
export const SCHEMA_OF_SCHEMAS: Schema = {
  ...ANY_SCHEMA,
  $defs: {
    schema: {
      anyOf: [
        { type: "boolean" },
        {
          type: "object",
          additionalProperties: false,
          properties: {
            type: { enum: Object.keys(TYPE_NAMES) },
            dependentRequired: { type: "object", additionalProperties: NAMES },
            multipleOf: { type: "number", exclusiveMinimum: 0 },
            ...each("$defs properties", { type: "object", additionalProperties: ANY_SCHEMA }),
            ...each("anyOf oneOf prefixItems", { type: "array", items: ANY_SCHEMA }),
            ...each("items additionalProperties", ANY_SCHEMA),
            ...each("minimum maximum exclusiveMinimum exclusiveMaximum", { type: "number" }),
            ...each("minLength maxLength minItems maxItems minProperties maxProperties", { type: "integer" }),
            ...each("$ref pattern title description format $schema $id $comment", { type: "string" }),
            ...each("uniqueItems deprecated secret", { type: "boolean" }),
            ...each("required rotateOnly", NAMES),
            ...each("enum examples", { type: "array" }),
            ...each("const default", true),
          },
        },
      ],
    },
  },
};
