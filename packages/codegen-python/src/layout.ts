// Decides the file and the name of each member of a package.
import {
  arrangeModules,
  enumMemberName,
  identifier,
  type Module,
  Names,
  optionsOf,
  perPackage,
  snake,
  title,
  usageOf,
} from "@purlin/codegen-core";
import { getOwn } from "@purlin/model";
import type { EnumType, EnumValue, Member, ObjectType, Package, Property } from "@purlin/schema";

export const KEYWORDS: readonly string[] =
  `False None True and as assert async await break class continue def del elif else except exec
finally for from global if import in is lambda nonlocal not or pass print raise return try while with yield`.split(
    /\s+/,
  );
const MODULE_FILES = ["outputs", "_inputs", "_enums", "_utilities"];
const MAX_FILE_NAME_LENGTH = 100;

/**
 * The variants of an object type: `args` accepts outputs, `plain` only values, and `output` is what resources return.
 */
export type Shape = "args" | "plain" | "output";

export class Layout {
  readonly modules: ReturnType<typeof arrangeModules>;
  /** The name that a program imports. */
  readonly packageName: string;
  readonly hasDicts: boolean;
  readonly #names = new Map<Member, string>();
  readonly #argsNames = new Map<Member, string>();
  readonly #outputNames = new Map<Member, string>();
  readonly #files = new Map<Member, string>();
  /**
   * In these compatibility modes one class serves as both input variants, and the types of functions end in `Result`.
   */
  readonly #isLegacy: boolean;

  constructor(readonly bound: Package) {
    const options = optionsOf(bound, "python");
    const renames = options.map("moduleNameOverrides");
    const named = identifier(options.text("packageName") ?? `${bound.spec.namespace ?? "pulumi"}_${bound.name}`);
    this.packageName = [...KEYWORDS, "pulumi"].includes(named) ? `${named}_` : named;
    this.hasDicts = options.text("inputTypes") !== "classes";
    this.#isLegacy = /^(tfbridge20|kubernetes20)$/.test(options.text("compatibility") ?? "");
    this.modules = arrangeModules(bound, (module) => getOwn(renames, module) ?? module, folderName);
    for (const module of this.modules.all) this.#name(module);
  }

  nameOf(member: Member): string {
    return this.#names.get(member) ?? title(member.name);
  }

  /** Returns the name of the class that a resource's constructor takes. */
  argsName(resource: Member): string {
    return this.#argsNames.get(resource) ?? "";
  }

  objectName(definition: ObjectType, shape: Shape): string {
    if (shape === "output") return this.#outputNames.get(definition) ?? "";
    return this.nameOf(definition) + (shape === "args" || this.#isLegacy ? "Args" : "");
  }

  /** Returns the variants of an object type that `_inputs.py` has. */
  inputShapes(definition: ObjectType): ("args" | "plain")[] {
    const { args, plain } = usageOf(definition);
    return [...(args ? ["args" as const] : []), ...(plain && !this.#isLegacy ? ["plain" as const] : [])];
  }

  fileOf(member: Member): string {
    return this.#files.get(member) ?? "";
  }

  #name(module: Module): void {
    // One scope, because files, folders, functions and classes are all attributes of the same Python package.
    const scope = new Names([...KEYWORDS, ...MODULE_FILES, ...module.children.keys()]);
    const inputClasses = (type: ObjectType, name: string): string[] =>
      this.inputShapes(type)
        .map((shape) => name + (shape === "args" ? "Args" : ""))
        .flatMap((each) => [each, `${each}Dict`]);
    const wanted = new Set(module.objects.flatMap((type) => inputClasses(type, title(type.name))));

    for (const resource of module.resources) this.#names.set(resource, scope.claim(title(resource.name)));
    for (const resource of module.resources) {
      const name = this.nameOf(resource);
      this.#argsNames.set(
        resource,
        scope.claim([...(wanted.has(`${name}Args`) ? [] : [`${name}Args`]), `${name}InitArgs`]),
      );
    }
    for (const called of module.functions) {
      const name = scope.claim(publicName(called.name), (each) => [each, `${each}_output`]);
      this.#names.set(called, name);
      this.#outputNames.set(
        called,
        scope.claim(`${title(called.name)}Result`, (each) => [each, `Awaitable${each}`]),
      );
      this.#files.set(
        called,
        name.length > MAX_FILE_NAME_LENGTH ? scope.claim(name.slice(0, MAX_FILE_NAME_LENGTH)) : name,
      );
    }
    for (const resource of module.resources)
      this.#files.set(resource, scope.claim(publicName(resource.name).slice(0, MAX_FILE_NAME_LENGTH)));
    for (const type of module.enums) this.#names.set(type, scope.claim(title(type.name)));

    const outputs = new Names(KEYWORDS);
    for (const type of module.objects) {
      const { output, plain, result } = usageOf(type);
      this.#names.set(
        type,
        scope.claim(title(type.name), (name) => inputClasses(type, name)),
      );
      if (output)
        this.#outputNames.set(
          type,
          outputs.claim(title(type.name) + (this.#isLegacy && (plain || result) ? "Result" : "")),
        );
    }
  }

  /** Returns the name of a function's result class. */
  resultName(called: Member): string {
    return this.#outputNames.get(called) ?? "";
  }
}

export const layoutOf: (bound: Package) => Layout = perPackage((bound) => new Layout(bound));

/** Maps wire names to attribute names, avoiding keywords and the aliases of a file's imports, which begin with `_`. */
export function attributeNames(
  properties: readonly Pick<Property, "name">[],
  reserved: readonly string[] = [],
): (name: string) => string {
  const scope = new Names([...KEYWORDS, ...reserved]);
  const names = new Map<string, string>();
  for (const { name } of properties) {
    const wanted = snake(name)
      .replace(/^_+/, "_")
      .replace(/^_(t|pulumi|builtins|enum|utilities|translate_property|(pulumi|in)_.*|.*_module)$/, "$&_");
    if (!names.has(name)) names.set(name, scope.claim(wanted === "_" ? "value_" : wanted));
  }
  return (name) => names.get(name) ?? name;
}

function publicName(name: string): string {
  return snake(title(name));
}

function folderName(part: string): string {
  const name = identifier(part).toLowerCase().replace(/^_+/, "_");
  return [...KEYWORDS, ...MODULE_FILES, "_t", "_builtins", "_"].includes(name)
    ? `${name}_x`.replace(/^([a-z]+)_x$/, "$1_")
    : name;
}

export function enumMembers(type: EnumType): (value: EnumValue) => string {
  const scope = new Names();
  const spell = (value: EnumValue): string => snake(enumMemberName(value, type)).replace(/_+/g, "_").toUpperCase();
  const names = new Map(type.values.map((value) => [value, scope.claim(spell(value))]));
  return (value) => names.get(value) ?? "";
}
