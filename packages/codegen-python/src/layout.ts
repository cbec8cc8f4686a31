// Where each thing of a package goes, and what it is called.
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
const LONGEST_FILE = 100;

/** `args` has inputs in it, and `plain` only values. */
export type Shape = "args" | "plain" | "output";

export class Layout {
  readonly modules: ReturnType<typeof arrangeModules>;
  /** What a program imports. */
  readonly packageName: string;
  readonly hasDicts: boolean;
  readonly #names = new Map<Member, string>();
  readonly #argsNames = new Map<Member, string>();
  readonly #outputNames = new Map<Member, string>();
  readonly #files = new Map<Member, string>();
  /** These packages have one class for both kinds of input, and mark what functions give with `Result`. */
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

  /** The class that a resource's constructor takes. */
  argsName(resource: Member): string {
    return this.#argsNames.get(resource) ?? "";
  }

  objectName(definition: ObjectType, shape: Shape): string {
    if (shape === "output") return this.#outputNames.get(definition) ?? "";
    return this.nameOf(definition) + (shape === "args" || this.#isLegacy ? "Args" : "");
  }

  /** The classes that it has in `_inputs`. */
  inputShapes(definition: ObjectType): ("args" | "plain")[] {
    const { args, plain } = usageOf(definition);
    return [...(args ? ["args" as const] : []), ...(plain && !this.#isLegacy ? ["plain" as const] : [])];
  }

  fileOf(member: Member): string {
    return this.#files.get(member) ?? "";
  }

  #name(module: Module): void {
    // Files, folders, functions and classes are all attributes of one package.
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
      this.#files.set(called, name.length > LONGEST_FILE ? scope.claim(name.slice(0, LONGEST_FILE)) : name);
    }
    for (const resource of module.resources)
      this.#files.set(resource, scope.claim(publicName(resource.name).slice(0, LONGEST_FILE)));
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

  /** The class of a function's own result. */
  resultName(called: Member): string {
    return this.#outputNames.get(called) ?? "";
  }
}

export const layoutOf: (bound: Package) => Layout = perPackage((bound) => new Layout(bound));

/** What each property is called, by its name on the wire. None hides one of a file's own names, which all begin with `_`. */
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
