import { block, camel, type Module, Names, quote } from "@purlin/codegen-core";
import type { Member, Package, Property, Resource } from "@purlin/schema";
import { type Declaration, statement, submodule, together, typeOnly } from "./declaration.js";
import { comment, TypeScriptFile } from "./file.js";
import { exportsOf } from "./function.js";
import { KEYWORDS, layoutOf } from "./layout.js";
import { methodTypes } from "./resource.js";
import { defaultOf, parsedAs } from "./values.js";

/**
 * Writes a module's index, which loads each file when one of its exports is first read. The `null as any` assignments
 * let ES modules import those exports by name.
 */
export function writeIndex(file: TypeScriptFile, module: Module): void {
  const { bound } = file;
  const layout = layoutOf(bound);
  const isRoot = module.path.length === 0;
  const sourceOf = (member: Member): string => quote(`./${layout.fileOf(member).at(-1)}`);
  const lazily = (member: Member, values: readonly string[], types: readonly string[]): Declaration =>
    together([
      typeOnly(types.length > 0 && `export type { ${types.join(", ")} } from ${sourceOf(member)};`),
      ...values.map((name) => {
        const typed = `const ${name}: typeof import(${sourceOf(member)}).${name}`;
        return {
          source: `export ${typed} = null as any;`,
          script: `exports.${name} = null;`,
          types: `export declare ${typed};`,
        };
      }),
      statement(
        `${file.utilities}.loadLazily(exports, [${values.map(quote).join(", ")}], () => require(${sourceOf(member)}));`,
      ),
    ]);
  if (module.resources.length + module.functions.length > 0)
    file.declare({ source: ["declare const exports: object;", "declare const require: (path: string) => any;"] });
  for (const resource of module.resources) {
    const name = layout.nameOf(resource);
    const inner = methodTypes(resource).map(
      (type) => `export type ${type} = import(${sourceOf(resource)}).${name}.${type};`,
    );
    const type = typeOnly([
      `export type ${name} = import(${sourceOf(resource)}).${name};`,
      inner.length > 0 && block(`export declare namespace ${name} {`, inner, "}"),
    ]);
    file.declare(
      together([type, lazily(resource, [name], [`${name}Args`, ...(resource.state ? [`${name}State`] : [])])]),
    );
  }
  for (const called of module.functions)
    file.declare(lazily(called, exportsOf(called).values, exportsOf(called).types));
  file.add(
    module.enums.length > 0 &&
      `export { ${module.enums.map((type) => layout.nameOf(type)).join(", ")} } from ${quote(file.pathTo(["types", "enums", ...module.path, "index"]))};`,
    module === layout.modules.config && 'export * from "./vars";',
  );
  file.declare(together([...module.children.keys(), ...(isRoot ? ["types"] : [])].map(submodule)));
  const entry = (resource: Resource): string => `[${quote(resource.token)}, ${quote(layout.nameOf(resource))}],`;
  if (module.resources.length > 0)
    file.declare(
      statement(block(`${file.utilities}.registerResources(exports, [`, module.resources.map(entry), "]);")),
    );
}

/** Writes the config variables as getters. They are read on each access, since one process may run several stacks. */
export function writeConfig(bound: Package, module: Module): TypeScriptFile {
  const scope = layoutOf(bound).scopeOf(module);
  const own = new Names(KEYWORDS);
  const nameOf = ({ name }: Property): string => {
    let claimed: string;
    do claimed = own.claim(/^[a-z]\w*$/i.test(name) ? name : camel(name));
    while (scope.has(claimed));
    return claimed;
  };
  const named = bound.config().map((variable) => [nameOf(variable), variable] as const);
  const file = new TypeScriptFile(bound, [...module.path, "vars"], (name) => own.has(name));
  file.add("declare const exports: object;");
  for (const [name, variable] of named) {
    const { type, default: fallback } = variable;
    const isText = (type.kind === "string" || type.kind === "enum") && parsedAs(type) === "string";
    const read = [
      `${file.utilities}.readConfig(${quote(variable.name)}, ${String(!isText)})`,
      defaultOf(file, variable),
    ]
      .filter(Boolean)
      .join(" ?? ");
    file.add([
      comment(variable),
      `export const ${name}: ${file.type(type, "output")}${fallback?.value === undefined ? " | undefined" : ""} = null as any;`,
      `${file.utilities}.defineGetter(exports, ${quote(name)}, () => ${read});`,
    ]);
  }
  return file;
}
