// The inputs of a resource or a call, on their way to the core SDK.
import { type Lines, quote } from "@purlin/codegen-core";
import type { Field } from "./fields.js";
import { type GoFile, hasConcrete } from "./file.js";
import { declareStruct } from "./objects.js";
import { elementType } from "./outputs.js";
import { braces, lowerFirst } from "./syntax.js";

const UNDOCUMENTED = { description: undefined, deprecation: undefined };

/** The core SDK reads the names on the wire from the struct of values. */
export function declareArguments(file: GoFile, name: string, fields: readonly Field[]): Lines[] {
  const bare = fields.map((field) => ({ ...field, property: { ...field.property, ...UNDOCUMENTED } }));
  return [
    ...declareStruct(file, name, fields, "inputs"),
    ...declareStruct(file, lowerFirst(name), bare, "values"),
    elementType(file, name, lowerFirst(name)),
  ];
}

/** How generic code sends `filled`. */
export function untypedInputs(file: GoFile, secrets: readonly Field[] = []): string {
  return `${file.support("Untyped")}(${["filled", ...secrets.map(({ property }) => quote(property.name))].join(", ")})`;
}

/** Statements that mark the secrets of `filled`, and then the expression that is sent. */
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
