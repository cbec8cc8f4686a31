// Generates the fields of structs, and the accessor methods that read them from outputs.
import { type Lines, Names, title } from "@purlin/codegen-core";
import type { Property } from "@purlin/schema";
import { comment } from "./comments.js";
import type { GoFile } from "./file.js";
import type { FieldType } from "./type-mapping.js";
import { aligned, braces, lambda, tag } from "./syntax.js";

export interface Field extends FieldType {
  readonly name: string;
  readonly property: Property;
}

/** The methods that every output has, and those for which `go vet` expects a particular signature. */
export const RESERVED_METHODS: readonly string[] = [
  ..."ApplyT ApplyTWithContext OutputState ToOutput GobDecode GobEncode MarshalJSON MarshalXML ReadByte".split(" "),
  ..."ReadRune UnmarshalJSON UnmarshalXML UnreadByte UnreadRune WriteByte".split(" "),
];

function conversions(owner: string): string[] {
  return ["Output", "PtrOutput"].flatMap((suffix) => [`To${owner}${suffix}`, `To${owner}${suffix}WithContext`]);
}

/** Returns the Go name of each property. A field cannot share its name with a method of the type `owner`. */
function fieldNames(properties: readonly Property[], owner: string, taken: readonly string[] = []): string[] {
  const names = new Names(["ElementType", "ToOutput", ...conversions(owner), ...taken]);
  return properties.map(({ name }) => names.claim(title(name)));
}

export function fieldsOf(
  { layout, module }: GoFile,
  properties: readonly Property[],
  owner: string,
  taken?: readonly string[],
): Field[] {
  const names = fieldNames(properties, owner, taken);
  return properties.map((property, at) => ({ ...layout.adaptType(property, module), name: names[at] ?? "", property }));
}

export function declareFields(fields: readonly Field[], typeOf: (field: Field) => string): string[] {
  return aligned(
    fields.map((field) => ({
      comment: comment(field.property),
      cells: [field.name, typeOf(field), tag(field.property.name)],
    })),
  );
}

export function accessorNames(fields: readonly string[], owner: string, isPointer: boolean): string[] {
  const names = new Names(["ElementType", "IsSecret", ...RESERVED_METHODS, ...conversions(owner)]);
  if (isPointer) names.claim("Elem");
  return fields.map((field) => {
    const name = field.replace(/^ElementType_$/, "ElementType");
    return names.claim(isPointer ? [name, `${name}Prop`] : [name, `Get${name}`]);
  });
}

/**
 * Returns code that applies `callback` to the output `source`, whose element type is `from`, to get an output of
 * `fieldType`.
 */
export function applyOutput(
  file: GoFile,
  fieldType: FieldType,
  source: string,
  from: string,
  callback: string,
): string {
  if (!file.isGeneric) return `${source}.ApplyT(${callback}).(${file.output(fieldType)})`;
  const typed = `${file.generic("Output")}[${from}]{OutputState: ${source}.OutputState}`;
  return `${file.output(fieldType)}{OutputState: ${file.generic("Apply")}(${typed}, ${callback}).OutputState}`;
}

/**
 * Generates a method per field on the output of the struct `owner`. With "Ptr", it is the output of a pointer to it.
 */
export function accessors(file: GoFile, owner: string, fields: readonly Field[], held: "" | "Ptr"): Lines[] {
  const names = accessorNames(
    fields.map(({ name }) => name),
    owner,
    held === "Ptr",
  );
  return fields.map((field, at) => {
    const fieldType = held ? { ...field, required: false } : field;
    const element = file.element(fieldType);
    const read = `${element === `*${file.field(field)}` ? "&" : ""}v.${field.name}`;
    const body = held
      ? [
          `return o.ApplyT(func(v *${owner}) ${element} {`,
          "\tif v == nil {",
          "\t\treturn nil",
          "\t}",
          `\treturn ${read}`,
          `}).(${file.output(fieldType)})`,
        ]
      : `return ${applyOutput(file, fieldType, "o", owner, lambda(`v ${owner}`, element, read))}`;
    return [
      comment(field.property),
      braces(`func (o ${owner}${held}Output) ${names[at]}() ${file.output(fieldType)}`, body),
    ];
  });
}
