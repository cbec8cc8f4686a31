// A module's variables and outputs, under the names and types that programs see.
import { NULL_IF_ABSENT, PROVIDER_ALIASES } from "@purlin/terraform-config";
import { ANY, type Type } from "@purlin/terraform-functions";
import type { Definition } from "../config/definition.js";
import type { Configuration } from "../config/load.js";
import { DYNAMIC } from "../providers/properties.js";
import type { Field, FieldType } from "../providers/types.js";
import { outputTypes } from "./output-types.js";

/** The SDKs use the first two on every resource. */
const RESERVED = ["id", "urn", PROVIDER_ALIASES, NULL_IF_ABSENT];

export function capitalized(name: string): string {
  return name.replace(/^./, (first) => first.toUpperCase());
}

/** Gives each name a property in camel case. Case does not tell two apart, since it does not in every language. */
export function propertiesOf(names: Iterable<string>, reserved: readonly string[] = RESERVED): Map<string, string> {
  const taken = new Set(reserved.map((name) => name.toLowerCase()));
  const entries = [...names].sort().map((name) => {
    const camel = name.replace(/[^A-Za-z\d]+(.?)/g, (_, next: string, at: number) =>
      at === 0 ? next : next.toUpperCase(),
    );
    const base = reserved.includes(camel) || !/^[A-Za-z]/.test(camel) ? `module${capitalized(camel)}` : camel;
    let property = base;
    for (let number = 2; taken.has(property.toLowerCase()); number++) property = `${base}${number}`;
    taken.add(property.toLowerCase());
    return [name, property] as const;
  });
  return new Map(entries);
}

export function inputFields({ inputs }: Definition): Field[] {
  const properties = propertiesOf(inputs.keys());
  return [...inputs].map(([name, { type, fallback }]) => ({
    name,
    property: properties.get(name) ?? name,
    type: fieldTypeOf(type),
    required: fallback === undefined,
  }));
}

function fieldTypeOf(type: Type): FieldType {
  if ("element" in type) return { kind: type.kind, element: fieldTypeOf(type.element) };
  if (type.kind === "tuple") return { kind: "list", element: DYNAMIC };
  if (type.kind !== "object") return type.kind === "any" ? DYNAMIC : { kind: type.kind };
  const properties = propertiesOf(type.attributes.keys(), []);
  const fields = [...type.attributes].map(([name, part]) => ({
    name,
    property: properties.get(name) ?? name,
    type: fieldTypeOf(part),
    required: !type.defaults?.has(name),
  }));
  return fields.length > 0 ? { kind: "object", fields } : { kind: "map", element: DYNAMIC };
}

/** An object in an output keeps Terraform's names, and has no type of its own, since that may depend on the inputs. */
function outputFieldType(type: Type): FieldType {
  if ("element" in type) return { kind: type.kind, element: outputFieldType(type.element) };
  return type.kind === "string" || type.kind === "number" || type.kind === "bool" ? { kind: type.kind } : DYNAMIC;
}

export function outputFields(configuration: Configuration): Field[] {
  const types = outputTypes(configuration);
  return [...propertiesOf(types.keys())].map(([name, property]) => ({
    name,
    property,
    type: outputFieldType(types.get(name) ?? ANY),
  }));
}
