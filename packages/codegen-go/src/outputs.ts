// Generates the input and output types that objects, enums and resources all need.
import { type Lines, optionsOf } from "@purlin/codegen-core";
import type { GoFile } from "./file.js";
import type { Definition } from "./type-mapping.js";
import { braces, lambda } from "./syntax.js";

export function elementType(file: GoFile, receiver: string, element: string): Lines {
  return braces(
    `func (${receiver}) ElementType() ${file.standard("reflect", "Type")}`,
    `return ${file.standard("reflect", "TypeFor")}[${element}]()`,
  );
}

/** Generates `To<target>Output` and `To<target>OutputWithContext`. The second returns the expression `made`. */
export function conversion(
  file: GoFile,
  receiver: string,
  target: string,
  made: string,
  output = `${target}Output`,
): Lines[] {
  const context = (name: string): string => file.standard("context", name);
  const method = `To${target}Output`;
  const direct = made === "o" ? made : `${receiver.charAt(0)}.${method}WithContext(${context("Background")}())`;
  return [
    braces(`func (${receiver}) ${method}() ${output}`, `return ${direct}`),
    braces(`func (${receiver}) ${method}WithContext(ctx ${context("Context")}) ${output}`, `return ${made}`),
  ];
}

export function outputType(file: GoFile, name: string, element: string): Lines[] {
  file.register(`${file.core("RegisterOutputType")}(${name}Output{})`);
  const generic = file.isGeneric && `${file.generic("Output")}[${element}]`;
  return [
    `type ${name}Output struct{ *${file.core("OutputState")} }`,
    elementType(file, `${name}Output`, element),
    ...conversion(file, `o ${name}Output`, name, "o"),
    generic &&
      braces(
        `func (o ${name}Output) ToOutput(${file.standard("context", "Context")}) ${generic}`,
        `return ${generic}{OutputState: o.OutputState}`,
      ),
  ];
}

/** Declares and registers the input interface. The core SDK creates values of it by reflection on `example`. */
export function inputInterface(file: GoFile, name: string, example: string): Lines {
  if (!optionsOf(file.sdk.bound, "go").flag("disableInputTypeRegistrations"))
    file.register(
      `${file.core("RegisterInputType")}(${file.standard("reflect", "TypeFor")}[${name}Input](), ${example})`,
    );
  return braces(
    `type ${name}Input interface`,
    file.core("Input"),
    "",
    `To${name}Output() ${name}Output`,
    `To${name}OutputWithContext(${file.standard("context", "Context")}) ${name}Output`,
  );
}

/** Generates the methods with which `receiver` implements the input interface of `name`. */
export function inputMethods(file: GoFile, receiver: string, name: string, element: string): Lines[] {
  const made = `${file.core("ToOutputWithContext")}(ctx, i).(${name}Output)`;
  return [elementType(file, receiver, element), ...conversion(file, `i ${receiver}`, name, made)];
}

/** Generates the `Ptr` types of a struct or an enum. `inputType` is its input type, if it has one. */
export function pointerForm(file: GoFile, name: string, inputType: string | undefined, example: string): Lines[] {
  const pointer = `${name}Ptr`;
  const addressed = `o.ApplyTWithContext(ctx, ${lambda(`_ ${file.standard("context", "Context")}, v ${name}`, `*${name}`, "&v")}).(${pointer}Output)`;
  const viaOutput = `i.To${name}OutputWithContext(ctx).To${pointer}OutputWithContext(ctx)`;
  return [
    ...(inputType
      ? [inputInterface(file, pointer, example), ...conversion(file, `i ${inputType}`, pointer, viaOutput)]
      : []),
    ...conversion(file, `o ${name}Output`, pointer, addressed),
    ...outputType(file, pointer, `*${name}`),
    braces(
      `func (o ${pointer}Output) Elem() ${name}Output`,
      `return o.ApplyT(${lambda(`v *${name}`, name, `*${file.support("Copy")}(v)`)}).(${name}Output)`,
    ),
  ];
}

/** Generates the array and map types of a definition. */
export function containers(file: GoFile, definition: Definition, leaf: string): Lines[] {
  const base = file.layout.nameOf(definition);
  const { wrappers, hasInputs } = file.layout.formsOf(definition);
  const spell = (form: string): string =>
    (form.match(/Array|Map/g) ?? []).reduce((inner, part) => (part === "Map" ? "map[string]" : "[]") + inner, leaf);
  return [...wrappers].sort().flatMap((form) => {
    if (form === "Ptr") return [];
    const name = base + form;
    const element = spell(form);
    const isMap = form.endsWith("Map");
    const inner = form.replace(/(Array|Map)$/, "");
    const item = definition.kind === "enum" && inner === "" ? base : `${base}${inner}Input`;
    const [method, key] = isMap ? ["MapIndex", "string"] : ["Index", "int"];
    return [
      ...(hasInputs
        ? [
            inputInterface(file, name, `${name}{}`),
            `type ${name} ${isMap ? "map[string]" : "[]"}${item}`,
            ...inputMethods(file, name, name, element),
          ]
        : []),
      ...outputType(file, name, element),
      braces(
        `func (o ${name}Output) ${method}(key ${file.core(isMap ? "StringInput" : "IntInput")}) ${base}${inner}Output`,
        `return ${file.core("All")}(o, key).ApplyT(func(values []any) ${spell(inner)} {`,
        `\treturn values[0].(${element})[values[1].(${key})]`,
        `}).(${base}${inner}Output)`,
      ),
    ];
  });
}
