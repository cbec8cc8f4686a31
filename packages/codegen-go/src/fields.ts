// The fields of structs, and the methods of outputs that read them.
import { type Lines, Names, title } from "@purlin/codegen-core";
import type { Property } from "@purlin/schema";
import { comment } from "./comments.js";
import type { GoFile } from "./file.js";
import type { Slot } from "./shapes.js";
import { aligned, braces, lambda, tag } from "./syntax.js";

export interface Field extends Slot {
  readonly name: string;
  readonly property: Property;
}

/** Of every output, and those of which `go vet` expects a certain signature. */
export const TAKEN_METHODS: readonly string[] = [
  ..."ApplyT ApplyTWithContext OutputState ToOutput GobDecode GobEncode MarshalJSON MarshalXML ReadByte".split(" "),
  ..."ReadRune UnmarshalJSON UnmarshalXML UnreadByte UnreadRune WriteByte".split(" "),
];

function conversions(owner: string): string[] {
  return ["Output", "PtrOutput"].flatMap((suffix) => [`To${owner}${suffix}`, `To${owner}${suffix}WithContext`]);
}

/** Gives the Go name of each. `owner` is the name of the type, whose methods a field cannot be named like. */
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
  return properties.map((property, at) => ({ ...layout.fit(property, module), name: names[at] ?? "", property }));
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
  const names = new Names(["ElementType", "IsSecret", ...TAKEN_METHODS, ...conversions(owner)]);
  if (isPointer) names.claim("Elem");
  return fields.map((field) => {
    const name = field.replace(/^ElementType_$/, "ElementType");
    return names.claim(isPointer ? [name, `${name}Prop`] : [name, `Get${name}`]);
  });
}

/** Gives the output of `slot` that `applier` makes of `source`, whose value is a `from`. */
export function applied(file: GoFile, slot: Slot, source: string, from: string, applier: string): string {
  if (!file.isGeneric) return `${source}.ApplyT(${applier}).(${file.output(slot)})`;
  const typed = `${file.generic("Output")}[${from}]{OutputState: ${source}.OutputState}`;
  return `${file.output(slot)}{OutputState: ${file.generic("Apply")}(${typed}, ${applier}).OutputState}`;
}

/** `owner` is the struct's name, and `held` is what the output resolves to: that, or a pointer to it. */
export function accessors(file: GoFile, owner: string, fields: readonly Field[], held: "" | "Ptr"): Lines[] {
  const names = accessorNames(
    fields.map(({ name }) => name),
    owner,
    held === "Ptr",
  );
  return fields.map((field, at) => {
    const slot = held ? { ...field, required: false } : field;
    const element = file.element(slot);
    const read = `${element === `*${file.field(field)}` ? "&" : ""}v.${field.name}`;
    const body = held
      ? [
          `return o.ApplyT(func(v *${owner}) ${element} {`,
          "\tif v == nil {",
          "\t\treturn nil",
          "\t}",
          `\treturn ${read}`,
          `}).(${file.output(slot)})`,
        ]
      : `return ${applied(file, slot, "o", owner, lambda(`v ${owner}`, element, read))}`;
    return [
      comment(field.property),
      braces(`func (o ${owner}${held}Output) ${names[at]}() ${file.output(slot)}`, body),
    ];
  });
}
