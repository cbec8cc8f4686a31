import type { Lines } from "@purlin/codegen-core";
import type { Documented, ObjectType } from "@purlin/schema";
import { comment } from "./comments.js";
import { defaultsMethod, hasDefaultsMethod, type StructKind } from "./defaults.js";
import { accessors, declareFields, type Field, fieldsOf } from "./fields.js";
import type { GoFile } from "./file.js";
import { containers, inputInterface, inputMethods, outputType, pointerForm } from "./outputs.js";
import { braces, struct } from "./syntax.js";

export function declareStruct(
  file: GoFile,
  name: string,
  fields: readonly Field[],
  structKind: StructKind,
  { about = {}, withDefaults = false }: { about?: Partial<Documented>; withDefaults?: boolean } = {},
): Lines[] {
  const declared = declareFields(fields, (field) => (structKind === "values" ? file.field(field) : file.input(field)));
  return [[comment(about), struct(name, declared)], withDefaults && defaultsMethod(file, name, fields, structKind)];
}

export function objectFields(file: GoFile, object: ObjectType): Field[] {
  return fieldsOf(file, object.properties, file.layout.nameOf(object), hasDefaultsMethod(object) ? ["Defaults"] : []);
}

export function writeObject(file: GoFile, object: ObjectType): void {
  const name = file.layout.nameOf(object);
  const args = `${name}Args`;
  const { hasInputs, wrappers } = file.layout.formsOf(object);
  const withDefaults = hasDefaultsMethod(object);
  const fields = objectFields(file, object);
  file.add(...declareStruct(file, name, fields, "values", { about: object, withDefaults }));
  if (hasInputs)
    file.add(
      file.isGeneric ? false : inputInterface(file, name, `${args}{}`),
      ...declareStruct(file, args, fields, "inputs", { about: object, withDefaults }),
      ...inputMethods(file, args, name, name),
      file.isGeneric &&
        braces(
          `func (i *${args}) ToOutput(${file.standard("context", "Context")}) ${file.generic("Output")}[*${args}]`,
          `return ${file.generic("Val")}(i)`,
        ),
    );
  file.add(...outputType(file, name, name), ...accessors(file, name, fields, ""));
  if (file.isGeneric) return;
  if (wrappers.has("Ptr"))
    file.add(
      ...pointerForm(file, name, hasInputs ? args : undefined, `${args}{}`),
      hasInputs &&
        braces(
          `func ${name}Ptr(v *${args}) ${name}PtrInput`,
          braces("if v == nil", `return ${file.core("ToOutput")}((*${name})(nil)).(${name}PtrOutput)`),
          "return *v",
        ),
      ...accessors(file, name, fields, "Ptr"),
    );
  file.add(...containers(file, object, name));
}
