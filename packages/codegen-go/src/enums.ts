import { literal } from "@purlin/codegen-core";
import type { EnumType } from "@purlin/schema";
import { comment } from "./comments.js";
import { CORE_NAMES, type GoFile, PRIMITIVES } from "./file.js";
import { containers, conversion, inputInterface, inputMethods, outputType, pointerForm } from "./outputs.js";
import { braces, lambda } from "./syntax.js";

export function writeEnum(file: GoFile, enumType: EnumType): void {
  const name = file.layout.nameOf(enumType);
  const primitive = PRIMITIVES[enumType.primitive];
  file.add(
    [comment(enumType), `type ${name} ${primitive}`],
    ...enumType.values.map((each) => [
      comment(each),
      `const ${file.layout.nameOf(each)} = ${name}(${literal(each.value)})`,
    ]),
  );
  if (file.isGeneric) return;

  const core = CORE_NAMES[enumType.primitive];
  const example = `*new(${name})`;
  const toCore = (receiver: string, form: "" | "Ptr", made: string): ReturnType<typeof conversion> =>
    conversion(file, receiver, core + form, made, file.core(`${core}${form}Output`));
  const cast = (from: string, to: string, form: "" | "Ptr"): string =>
    `o.ApplyTWithContext(ctx, ${lambda(`_ ${file.standard("context", "Context")}, v ${from}`, to, `${form ? `(${to})` : to}(v)`)}).(${file.core(`${core}${form}Output`)})`;
  file.add(
    inputInterface(file, name, example),
    ...inputMethods(file, name, name, name),
    ...toCore(`i ${name}`, "", `${file.core(core)}(i).To${core}OutputWithContext(ctx)`),
    ...toCore(`i ${name}`, "Ptr", `${file.core(core)}(i).To${core}PtrOutputWithContext(ctx)`),
    ...outputType(file, name, name),
    ...toCore(`o ${name}Output`, "", cast(name, primitive, "")),
    ...toCore(`o ${name}Output`, "Ptr", `o.To${core}OutputWithContext(ctx).To${core}PtrOutputWithContext(ctx)`),
    ...pointerForm(file, name, name, example),
    ...toCore(`o ${name}PtrOutput`, "Ptr", cast(`*${name}`, `*${primitive}`, "Ptr")),
    braces(`func ${name}Ptr(v ${primitive}) ${name}PtrInput`, `return ${name}(v)`),
    ...containers(file, enumType, name),
  );
}
