// Prints the values that are sent for properties, with their constants and defaults.
import { hasDefaults, literal, quote, usageOf } from "@purlin/codegen-core";
import type { Property, Type } from "@purlin/schema";
import { access, type TypeScriptFile } from "./file.js";
import { defaultsName, layoutOf, type Shape } from "./layout.js";

/** Prints a property's default. Undefined if it has none. */
export function defaultOf(file: TypeScriptFile, { default: fallback, type }: Property): string | undefined {
  if (!fallback) return undefined;
  const { value, environment } = fallback;
  const fromEnvironment =
    environment.length > 0 &&
    `${file.utilities}.fromEnvironment(${[parsedAs(type), ...environment].map(quote).join(", ")})`;
  return [fromEnvironment, value !== undefined && literal(value)].filter(Boolean).join(" ?? ");
}

export function parsedAs(type: Type): "string" | "number" | "boolean" {
  const kind = type.kind === "enum" ? type.definition.primitive : type.kind;
  return kind === "integer" || kind === "number" ? "number" : kind === "boolean" ? kind : "string";
}

/** Prints the value of a property of the variable `source`, with its constant or its defaults applied. */
export function valueOf(
  file: TypeScriptFile,
  source: string,
  property: Property,
  shape: Shape,
  isOptional = false,
): string {
  const { type, name, constant } = property;
  if (constant !== undefined) return literal(constant);
  const given = access(source, name, isOptional);
  if (
    type.kind !== "object" ||
    type.definition.package !== file.bound ||
    !hasDefaults(type.definition) ||
    !usageOf(type.definition)[shape]
  )
    return [given, defaultOf(file, property)].filter(Boolean).join(" ?? ");
  const provide = file.refer(
    type.definition,
    shape === "output" ? "output" : "input",
    defaultsName(layoutOf(file.bound).objectName(type.definition, shape)),
    true,
  );
  return `${file.utilities}.withDefaults(${given}, ${provide})`;
}
