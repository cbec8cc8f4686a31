// Generates the argument structs of resources and calls, and the code that hands them to the core SDK.
import { type Lines, quote } from "@purlin/codegen-core";
import type { Field } from "./fields.js";
import { type GoFile, hasConcrete } from "./file.js";
import { declareStruct } from "./objects.js";
import { elementType } from "./outputs.js";
import { braces, lowerFirst } from "./syntax.js";

const UNDOCUMENTED = { description: undefined, deprecation: undefined };

/**
 * Declares the public struct of inputs, and the private struct of values from which the core SDK reads the wire names.
 */
export function declareArguments(file: GoFile, name: string, fields: readonly Field[]): Lines[] {
  const bare = fields.map((field) => ({ ...field, property: { ...field.property, ...UNDOCUMENTED } }));
  return [
    ...declareStruct(file, name, fields, "inputs"),
    ...declareStruct(file, lowerFirst(name), bare, "values"),
    elementType(file, name, lowerFirst(name)),
  ];
}

/** Returns the expression with which a generic SDK sends `filled`, the generated function's copy of its arguments. */
export function untypedInputs(file: GoFile, secrets: readonly Field[] = []): string {
  return `${file.support("Untyped")}(${["filled", ...secrets.map(({ property }) => quote(property.name))].join(", ")})`;
}

/** Returns the statements that mark the secret fields of `filled`, and the expression that is then sent. */
export function prepareInputs(file: GoFile, fields: readonly Field[]): [marking: Lines, sent: string] {
  const secrets = fields.filter(({ property, type }) => property.secret && !type.plain);
  if (file.isGeneric) return [[], untypedInputs(file, secrets)];
  const marking = secrets.map((field) => {
    const marked = `${file.core("ToSecret")}(filled.${field.name})`;
    return braces(
      `if filled.${field.name} != nil`,
      `filled.${field.name} = ${hasConcrete(field, "Input") ? `${marked}.(${file.input(field)})` : marked}`,
    );
  });
  return [marking, "filled"];
}
