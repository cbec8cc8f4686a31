// Decides the Go packages of an SDK, and the names in each.
import {
  arrangeModules,
  enumMemberName,
  type Module,
  type Modules,
  Names,
  optionsOf,
  perPackage,
  title,
} from "@purlin/codegen-core";
import { getOwn } from "@purlin/model";
import type { EnumValue, Member, Package, PackageFunction, Property, Resource } from "@purlin/schema";
import { findForms, type Forms } from "./forms.js";
import { folderName, packageName, type Paths, pathsOf } from "./paths.js";
import { type Definition, type AdaptType, typeAdapter } from "./type-mapping.js";
import { lowerFirst } from "./syntax.js";

export interface Layout extends Paths {
  readonly modules: Modules;
  readonly adaptType: AdaptType;
  readonly generics: "none" | "side-by-side" | "only-generics";
  /** The folder of the support package, which the generated code imports. */
  readonly support: string;
  formsOf(definition: Definition): Forms;
  /** Returns the Go name of a member, an enum value, a method or a config variable. */
  readonly nameOf: (named: Member | EnumValue | Property | object) => string;
  /** The name of the function that asks whether an object of a custom resource exists. */
  existsNameOf(resource: Resource): string;
  scopeOf(module: Module): Names;
  packageOf(module: Module): string;
  importPath(module: Module, isGeneric?: boolean): string;
}

export const GENERIC_FOLDER = "x";

export const layoutOf = perPackage((bound): Layout => {
  const options = optionsOf(bound, "go");
  const paths = pathsOf(bound);
  const generics = (["side-by-side", "only-generics"] as const).find((mode) => mode === options.text("generics"));
  const renamed = options.map("moduleToPackage");
  const modules = arrangeModules(
    bound,
    (module) => getOwn(renamed, module) ?? module,
    (part, depth) => {
      const name = folderName(part);
      return depth === 0 && generics === "side-by-side" && name === GENERIC_FOLDER ? `${name}_` : name;
    },
  );
  const adaptType = typeAdapter(bound, modules);
  const formsOf = findForms(bound, modules, adaptType);
  const names = new Map<object, string>();
  const scopes = new Map(
    modules.all.map((module) => [module, nameMembers(bound, module, module === modules.config, formsOf, names)]),
  );
  // These are named last, so a function of the schema keeps its name.
  const existsNames = new Map(
    [...scopes].flatMap(([{ resources }, scope]) =>
      resources
        .filter(({ kind }) => kind === "custom")
        .map((resource) => [resource, scope.claim(`${names.get(resource)}Exists`)] as const),
    ),
  );
  const chosen = options.text("internalModuleName");
  const support = chosen && packageName(chosen);
  const rootName = packageName(options.text("rootPackageName") ?? (paths.folder || bound.name));
  return {
    ...paths,
    modules,
    adaptType,
    formsOf,
    generics: generics ?? "none",
    support: support && support !== "internal_" && !modules.all[0]?.children.has(support) ? support : "internal",
    nameOf: (named) => names.get(named) ?? "",
    existsNameOf: (resource) => existsNames.get(resource) ?? "",
    scopeOf: (module) => scopes.get(module) ?? new Names(),
    packageOf: ({ path }) => (path.length > 0 ? packageName(path.at(-1) ?? "") : rootName),
    importPath: ({ path }, isGeneric) =>
      [paths.importBase, ...(isGeneric && generics === "side-by-side" ? [GENERIC_FOLDER] : []), ...path].join("/"),
  };
});

/** Names the members of a module. In a clash, resources keep their names first, then types, then functions. */
function nameMembers(
  bound: Package,
  module: Module,
  hasConfig: boolean,
  formsOf: Layout["formsOf"],
  names: Map<object, string>,
): Names {
  const scope = new Names();
  const suffixed = (name: string, ...suffixes: readonly string[]): string[] => suffixes.map((suffix) => name + suffix);
  const held = (definition: Definition, name: string): string[] =>
    ["", ...formsOf(definition).wrappers].flatMap((form) => suffixed(name + form, "", "Input", "Output"));
  const called = (name: string): string[] => suffixed(name, "Args", "Result", "ResultOutput");

  for (const resource of module.resources) {
    const base = resource.kind === "provider" ? "Provider" : title(resource.name);
    const derivedNames = (name: string): string[] => [
      ...held(resource, name),
      `New${name}`,
      `${name}Args`,
      `${lowerFirst(name)}Args`,
      ...(resource.kind === "custom" ? [`Get${name}`, `${name}State`, `${lowerFirst(name)}State`] : []),
    ];
    names.set(resource, scope.claim(suffixed(base, "", "Resource", "Res"), derivedNames));
  }
  for (const object of module.objects) {
    const derivedNames = (name: string): string[] => [...held(object, name), `${name}Args`];
    names.set(object, scope.claim(suffixed(title(object.name), "", "Type", "Typ"), derivedNames));
  }
  for (const enumType of module.enums)
    names.set(
      enumType,
      scope.claim(suffixed(title(enumType.name), "", "Enum"), (name) => held(enumType, name)),
    );
  for (const each of module.functions)
    names.set(
      each,
      scope.claim(functionNames(each), (name) => [...called(name), ...suffixed(name, "", "Output", "OutputArgs")]),
    );
  for (const resource of module.resources)
    for (const method of resource.methods) {
      const derivedNames = (name: string): string[] => [...called(name), `${lowerFirst(name)}Args`];
      names.set(method, scope.claim(`${names.get(resource)}${title(method.name)}`, derivedNames));
    }
  for (const enumType of module.enums)
    for (const value of enumType.values) {
      const member = enumMemberName(value, enumType);
      names.set(value, scope.claim(`${names.get(enumType)}${member.includes("_") ? "_" : ""}${member}`));
    }
  if (hasConfig) for (const variable of bound.config()) names.set(variable, scope.claim(`Get${title(variable.name)}`));
  return scope;
}

function functionNames({ name }: PackageFunction): string[] {
  return [title(name), title(name).replace(/^New/, "Create").replace(/^Get/, "Lookup")];
}
