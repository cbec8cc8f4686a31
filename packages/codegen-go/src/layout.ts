// The packages of an SDK, and the names in each.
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
import type { EnumValue, Member, Package, PackageFunction, Property } from "@purlin/schema";
import { findForms, type Forms } from "./forms.js";
import { folderName, packageName, type Paths, pathsOf } from "./paths.js";
import { type Definition, type Fit, fitting } from "./shapes.js";
import { lowerFirst } from "./syntax.js";

export interface Layout extends Paths {
  readonly modules: Modules;
  readonly fit: Fit;
  readonly generics: "none" | "side-by-side" | "only-generics";
  /** The folder of what the generated code shares. */
  readonly support: string;
  formsOf(definition: Definition): Forms;
  /** A property is one of the provider's config. */
  readonly nameOf: (named: Member | EnumValue | Property | object) => string;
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
  const fit = fitting(bound, modules);
  const formsOf = findForms(bound, modules, fit);
  const names = new Map<object, string>();
  const scopes = new Map(
    modules.all.map((module) => [module, nameMembers(bound, module, module === modules.config, formsOf, names)]),
  );
  const chosen = options.text("internalModuleName");
  const support = chosen && packageName(chosen);
  const rootName = packageName(options.text("rootPackageName") ?? (paths.folder || bound.name));
  return {
    ...paths,
    modules,
    fit,
    formsOf,
    generics: generics ?? "none",
    support: support && support !== "internal_" && !modules.all[0]?.children.has(support) ? support : "internal",
    nameOf: (named) => names.get(named) ?? "",
    scopeOf: (module) => scopes.get(module) ?? new Names(),
    packageOf: ({ path }) => (path.length > 0 ? packageName(path.at(-1) ?? "") : rootName),
    importPath: ({ path }, isGeneric) =>
      [paths.importBase, ...(isGeneric && generics === "side-by-side" ? [GENERIC_FOLDER] : []), ...path].join("/"),
  };
});

/** In a clash a resource keeps its name before a type, and a type before a function. */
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
    const family = (name: string): string[] => [
      ...held(resource, name),
      `New${name}`,
      `${name}Args`,
      `${lowerFirst(name)}Args`,
      ...(resource.kind === "custom" ? [`Get${name}`, `${name}State`, `${lowerFirst(name)}State`] : []),
    ];
    names.set(resource, scope.claim(suffixed(base, "", "Resource", "Res"), family));
  }
  for (const object of module.objects) {
    const family = (name: string): string[] => [...held(object, name), `${name}Args`];
    names.set(object, scope.claim(suffixed(title(object.name), "", "Type", "Typ"), family));
  }
  for (const choices of module.enums)
    names.set(
      choices,
      scope.claim(suffixed(title(choices.name), "", "Enum"), (name) => held(choices, name)),
    );
  for (const each of module.functions)
    names.set(
      each,
      scope.claim(functionNames(each), (name) => [...called(name), ...suffixed(name, "", "Output", "OutputArgs")]),
    );
  for (const resource of module.resources)
    for (const method of resource.methods) {
      const family = (name: string): string[] => [...called(name), `${lowerFirst(name)}Args`];
      names.set(method, scope.claim(`${names.get(resource)}${title(method.name)}`, family));
    }
  for (const choices of module.enums)
    for (const value of choices.values) {
      const member = enumMemberName(value, choices);
      names.set(value, scope.claim(`${names.get(choices)}${member.includes("_") ? "_" : ""}${member}`));
    }
  if (hasConfig) for (const variable of bound.config()) names.set(variable, scope.claim(`Get${title(variable.name)}`));
  return scope;
}

function functionNames({ name }: PackageFunction): string[] {
  return [title(name), title(name).replace(/^New/, "Create").replace(/^Get/, "Lookup")];
}
