// The Go types of a program's values. One PCL type can have several, depending on where the value came from.
import { bare, elementOf, containsOutput, hasParts, primitiveOf, resolved, type Type } from "@purlin/pcl";
import type { EnumType, ObjectType, PackageFunction } from "@purlin/schema";
import type { Field } from "../fields.js";
import { CORE_NAMES, hasConcrete, isPointerWhenOptional, PRIMITIVES } from "../file.js";
import { Call } from "../function.js";
import { objectFields } from "../objects.js";
import type { FieldType } from "../type-mapping.js";
import { declaringFile, type ProgramFile } from "./file.js";

export type GoType = { readonly name: string } & (
  | { readonly kind: "any" | "resource" | "opaque" }
  | { readonly kind: "primitive"; readonly base: "string" | "int" | "float64" | "bool"; readonly enumType?: EnumType }
  | { readonly kind: "pointer" | "list" | "map"; readonly element: GoType }
  | { readonly kind: "output"; readonly element: GoType; readonly hasParts?: true }
  | { readonly kind: "struct"; fields(): readonly Field[] }
);

export interface Value {
  readonly code: string;
  /** The precedence of the code's outermost operator. */
  readonly level: number;
  readonly type: GoType;
  /** The code makes a new list or map, which therefore is not nil. */
  readonly isNew?: true;
}

export const ANY: GoType = { kind: "any", name: "any" };
const primitive = (base: (GoType & { kind: "primitive" })["base"]): GoType => ({ kind: "primitive", name: base, base });
export const STRING = primitive("string");
export const INT = primitive("int");
export const FLOAT = primitive("float64");
export const BOOL = primitive("bool");
export const listOf = (element: GoType): GoType => ({ kind: "list", name: `[]${element.name}`, element });
export const mapOf = (element: GoType): GoType => ({ kind: "map", name: `map[string]${element.name}`, element });
export const pointerTo = (element: GoType): GoType =>
  element.kind === "primitive" || element.kind === "struct"
    ? { kind: "pointer", name: `*${element.name}`, element }
    : element;

const MAX_CORE_NESTING = 2;

/** Returns the core SDK's name for a type, such as `StringArray`, if it has input and output types for it. */
export function coreName(type: GoType, depth = 0): string | undefined {
  if (type.kind === "primitive")
    return type.name === type.base ? type.base.charAt(0).toUpperCase() + type.base.slice(1) : undefined;
  if (type.kind === "any") return depth > 0 ? "" : undefined;
  if (
    !("element" in type) ||
    type.kind === "output" ||
    depth === MAX_CORE_NESTING ||
    (type.kind === "pointer" && depth > 0)
  )
    return undefined;
  const inner = coreName(type.element, depth + 1);
  return inner === undefined ? undefined : inner + { pointer: "Ptr", list: "Array", map: "Map" }[type.kind];
}

export class Types {
  constructor(readonly file: ProgramFile) {}

  opaque(name: string): GoType {
    return { kind: "opaque", name: this.file.core(name) };
  }

  get anyResource(): GoType {
    return { kind: "resource", name: this.file.core("Resource") };
  }

  /** The output type of a resource's ID or URN. */
  identity(role: "ID" | "URN"): GoType {
    const element: GoType = { kind: "primitive", name: this.file.core(role), base: "string" };
    return { kind: "output", name: this.file.core(`${role}Output`), element };
  }

  /** The Go type of a value that the program computes itself, as opposed to one that comes from an SDK. */
  defaultType(type: Type): GoType {
    const { file } = this;
    switch (type.kind) {
      case "string":
      case "bool":
      case "int":
      case "number":
        return { string: STRING, bool: BOOL, int: INT, number: FLOAT }[type.kind];
      case "enum":
        return { string: STRING, bool: BOOL, int: INT, number: FLOAT }[primitiveOf(type) ?? "string"];
      case "optional":
        return pointerTo(this.defaultType(type.element));
      case "output":
        return type.hasParts
          ? { ...this.outputOf(ANY), hasParts: true }
          : this.outputOf(this.defaultType(type.element));
      case "list":
        return listOf(this.defaultType(type.element));
      case "map":
        return mapOf(this.defaultType(type.element));
      case "tuple":
        return listOf(this.#shared(type, type.items));
      case "object":
        return type.schema ? this.struct(type.schema) : mapOf(this.#shared(type, [...type.properties.values()]));
      case "resource":
        return type.schema ? { kind: "resource", name: `*${file.named(type.schema)}` } : this.anyResource;
      case "component":
        return { kind: "resource", name: `*${file.className(type.program)}` };
      default:
        return ANY;
    }
  }

  #shared(whole: Type, parts: readonly Type[]): GoType {
    const types = parts.map((part) => this.defaultType(part));
    const [first = ANY] = types;
    if (types.every(({ name }) => name === first.name)) return first;
    return !containsOutput(whole) && parts.every(({ kind }) => kind === "int" || kind === "number")
      ? this.defaultType(elementOf(whole))
      : ANY;
  }

  /** The Go type of a component's output. */
  exported(type: Type, isPlain: boolean): GoType {
    return isPlain || hasParts(type) ? this.defaultType(type) : this.outputOf(this.defaultType(resolved(type)));
  }

  outputOf(element: GoType): GoType & { kind: "output" } {
    const core = coreName(element);
    return { kind: "output", name: this.file.core(`${core ?? "Any"}Output`), element: core ? element : ANY };
  }

  struct(schema: ObjectType | PackageFunction): GoType {
    return schema.kind === "object"
      ? { kind: "struct", name: this.file.named(schema), fields: () => objectFields(declaringFile(schema), schema) }
      : {
          kind: "struct",
          name: this.file.named(schema, "Result"),
          fields: () => new Call(declaringFile(schema), schema).outputs ?? [],
        };
  }

  /** `value`, `field` and `output` return the types that the methods of `TypeNamer` with the same names print. */
  value({ type, required }: FieldType): GoType {
    if (!required && isPointerWhenOptional(type)) return pointerTo(this.value({ type, required: true }));
    switch (type.kind) {
      case "array":
      case "map":
        return (type.kind === "array" ? listOf : mapOf)(this.value({ type: type.element, required: true }));
      case "object":
        return this.struct(type.definition);
      case "enum":
        return {
          kind: "primitive",
          name: this.file.named(type.definition),
          base: PRIMITIVES[type.definition.primitive],
          enumType: type.definition,
        };
      case "resource":
        return { kind: "resource", name: `*${this.file.named(type.definition)}` };
      case "asset":
      case "archive":
        return this.opaque(CORE_NAMES[type.kind]);
      case "any":
      case "union":
        return ANY;
      default:
        return primitive(PRIMITIVES[type.kind]);
    }
  }

  field(fieldType: FieldType): GoType {
    return fieldType.type.plain ? this.value(fieldType) : this.output(fieldType).element;
  }

  output(fieldType: FieldType): GoType & { kind: "output" } {
    return {
      kind: "output",
      name: this.file.output(fieldType),
      element: hasConcrete(fieldType, "Output") ? this.value(fieldType) : ANY,
    };
  }
}

/** Returns the type in which `applyToParts` passes a value. */
export function partsType(type: Type, types: Types): GoType {
  const { kind } = bare(type);
  return kind === "list" || kind === "map" ? (kind === "list" ? listOf : mapOf)(types.outputOf(ANY)) : ANY;
}
