// Generates the statements that set defaults and constants in `filled`, a generated function's copy of its arguments.
import { hasDefaults, type Lines, literal, optionsOf, quote } from "@purlin/codegen-core";
import type { ObjectType, Property, Scalar, Type } from "@purlin/schema";
import type { Field } from "./fields.js";
import { CORE_NAMES, type GoFile, hasConcrete, hasInputs, isPointerWhenOptional } from "./file.js";
import { layoutOf } from "./layout.js";
import { braces, lambda } from "./syntax.js";

/** Whether a struct's fields are plain values or `pulumi.Input`s. */
export type StructKind = "values" | "inputs";

/**
 * Returns `value` if it has the type. A union is reduced to one member in Go, and its default may belong to another.
 */
function scalarFor(type: Type, value: Scalar | undefined): Scalar | undefined {
  const kind = type.kind === "enum" ? type.definition.primitive : type.kind;
  return kind === "any" || (kind === "integer" ? Number.isSafeInteger(value) : kind === typeof value)
    ? value
    : undefined;
}

function isScalar(type: Type): boolean {
  return type.kind === "any" || (isPointerWhenOptional(type) && type.kind !== "object");
}

function assignment(file: GoFile, field: Field, structKind: StructKind, value: string): string {
  const { type, required, name } = field;
  const isPointer = !required && isPointerWhenOptional(type);
  const bare = file.value({ type, required: true });
  const wrap = (): string => {
    if (structKind === "values" || type.plain) return isPointer ? `${file.support("Ref")}[${bare}](${value})` : value;
    if (file.isGeneric) return `${file.generic(isPointer ? "Ptr" : "Val")}[${bare}](${value})`;
    if (!hasConcrete(field, "Input")) return `${file.core("Any")}(${value})`;
    return `${type.kind === "enum" ? bare : file.core(CORE_NAMES[type.kind as "string"])}(${value})`;
  };
  return `filled.${name} = ${wrap()}`;
}

/**
 * Returns statements that pass a property's default to `assign`. With environment variables, that happens only if a
 * value is found at run time.
 */
export function withDefault(file: GoFile, type: Type, property: Property, assign: (value: string) => string): string[] {
  if (!property.default || !isScalar(type)) return [];
  const { environment } = property.default;
  const value = scalarFor(type, property.default.value);
  if (environment.length === 0) return value === undefined ? [] : [assign(literal(value))];
  const bare = file.value({ type, required: true });
  const fallback = value === undefined ? "nil" : `${file.support("Ref")}[${bare}](${literal(value)})`;
  const lookup = `${file.support("FromEnvironment")}[${bare}](${[fallback, ...environment.map(quote)].join(", ")})`;
  return braces(`if v := ${lookup}; v != nil`, assign("*v"));
}

export function hasDefaultsMethod(object: ObjectType): boolean {
  return hasDefaults(object) && !optionsOf(object.package, "go").flag("disableObjectDefaults");
}

function hasNestedDefaults({ type }: Field): boolean {
  return type.kind === "object" && hasDefaultsMethod(type.definition);
}

export function needsDefaults(file: GoFile, fields: readonly Field[]): boolean {
  if (optionsOf(file.sdk.bound, "go").flag("disableObjectDefaults")) return false;
  return fields.some((field) => field.property.default !== undefined || hasNestedDefaults(field));
}

function nestedDefaults(file: GoFile, field: Field, structKind: StructKind): Lines {
  const { type, required } = field;
  if (type.kind !== "object") return false;
  const target = `filled.${field.name}`;
  const star = required ? "*" : "";
  if (structKind === "values" || type.plain)
    return file.field(field) !== "any" && `${target} = ${star}${target}.Defaults()`;
  if (!hasInputs(type) || !(file.isGeneric || hasConcrete(field, "Input"))) return false;
  const method = `To${layoutOf(type.definition.package).nameOf(type.definition)}${required ? "" : "Ptr"}Output`;
  const value = file.value(field);
  const filled = file.isGeneric
    ? `${file.generic("Apply")}(${target}, (${file.genericArgument(field)}).Defaults)`
    : `${target}.${method}().ApplyT(${lambda(`v ${value}`, value, `${star}v.Defaults()`)}).(${file.output(field)})`;
  return braces(`if ${target} != nil`, `${target} = ${filled}`);
}

export function defaultsOf(file: GoFile, fields: readonly Field[], structKind: StructKind): Lines {
  return fields.map((field) => {
    if (hasNestedDefaults(field)) return nestedDefaults(file, field, structKind);
    const lines = withDefault(file, field.type, field.property, (value) => assignment(file, field, structKind, value));
    return lines.length > 0 && braces(`if ${file.support("IsZero")}(filled.${field.name})`, lines);
  });
}

export function constantsOf(file: GoFile, fields: readonly Field[]): Lines {
  return fields.map((field) => {
    const value = scalarFor(field.type, field.property.constant);
    return value !== undefined && assignment(file, field, "inputs", literal(value));
  });
}

export function defaultsMethod(file: GoFile, name: string, fields: readonly Field[], structKind: StructKind): Lines {
  return [
    "// Defaults returns a copy in which each unset field has its default.",
    braces(
      `func (args *${name}) Defaults() *${name}`,
      braces("if args == nil", "return nil"),
      "filled := *args",
      defaultsOf(file, fields, structKind),
      "return &filled",
    ),
  ];
}
