// Generates the folder `types`, which has a file for each module under each of `input`, `output` and `enums`.
import { block, hasDefaults, type Lines, literal, type Module, optionsOf, usageOf } from "@purlin/codegen-core";
import type { EnumType, ObjectType, Package } from "@purlin/schema";
import { submodule, together, typeOnly } from "./declaration.js";
import { comment, key, TypeScriptFile } from "./file.js";
import { enumMembers, defaultsName, layoutOf, type Shape } from "./layout.js";
import { valueOf } from "./values.js";

const FOLDERS = ["enums", "input", "output"] as const;

export function* typeFiles(bound: Package): Iterable<TypeScriptFile> {
  const { modules } = layoutOf(bound);
  const index = new TypeScriptFile(bound, ["types", "index"]);
  index.declare(together(FOLDERS.map(submodule)));
  yield index;
  const hasTypes = ({ objects, enums, children }: Module): boolean =>
    objects.length + enums.length > 0 || [...children.values()].some(hasTypes);
  for (const module of modules.all.filter((each) => each.path.length === 0 || hasTypes(each))) {
    const children = [...module.children].filter(([, child]) => hasTypes(child)).map(([part]) => part);
    for (const folder of FOLDERS) {
      const file = new TypeScriptFile(bound, ["types", folder, ...module.path, "index"], (name) =>
        children.includes(name),
      );
      file.declare(together(children.map(submodule)));
      if (folder === "enums") for (const type of module.enums) file.add(writeEnum(type));
      else for (const type of module.objects) (folder === "input" ? writeInputs : writeOutput)(file, type);
      yield file;
    }
  }
}

function writeEnum(type: EnumType): Lines {
  const name = layoutOf(type.package).nameOf(type);
  const nameOf = enumMembers(type);
  return [
    block(
      `export const ${name} = {`,
      type.values.map((value) => [comment(value), `${nameOf(value)}: ${literal(value.value)},`]),
      "} as const;",
    ),
    "",
    comment(type),
    `export type ${name} = (typeof ${name})[keyof typeof ${name}];`,
  ];
}

function writeOutput(file: TypeScriptFile, type: ObjectType): void {
  if (!usageOf(type).output) return;
  const name = layoutOf(type.package).nameOf(type);
  const required = optionsOf(type, "nodejs").list("requiredOutputs");
  file.declare(typeOnly(file.declareInterface(name, type.properties, "output", type, required)));
  writeDefaults(file, type, name, "output");
}

function writeInputs(file: TypeScriptFile, type: ObjectType): void {
  for (const shape of (["plain", "args"] as const).filter((each) => usageOf(type)[each])) {
    const name = layoutOf(type.package).objectName(type, shape);
    file.declare(typeOnly(file.declareInterface(name, type.properties, shape, type)));
    writeDefaults(file, type, name, shape);
  }
}

function writeDefaults(file: TypeScriptFile, type: ObjectType, name: string, shape: Shape): void {
  if (!hasDefaults(type)) return;
  const filled = type.properties.filter(
    (property) => property.default ?? (property.type.kind === "object" && hasDefaults(property.type.definition)),
  );
  const body = block(
    "return {",
    ["...value,", filled.map((property) => `${key(property.name)}: ${valueOf(file, "value", property, shape)},`)],
    "};",
  );
  file.add(block(`export function ${defaultsName(name)}(value: ${name}): ${name} {`, body, "}"));
}
