// Decides the file and the name of each member of a package.
import {
  arrangeModules,
  camel,
  enumMemberName,
  identifier,
  type Module,
  Names,
  optionsOf,
  perPackage,
  title,
  usageOf,
} from "@purlin/codegen-core";
import { getOwn } from "@purlin/model";
import type { EnumType, EnumValue, Member, ObjectType, Package } from "@purlin/schema";

export const KEYWORDS: readonly string[] =
  `arguments await break case catch class const continue debugger default delete do else enum eval export
exports extends false finally for function globalThis if implements import in instanceof interface let new null package private protected
public require return static super switch this throw true try typeof undefined var void while with yield Object`.split(
    /\s+/,
  );
const ROOT_FOLDERS = ["types", "utilities", "bin", "node_modules"];
const MAX_FILE_NAME_LENGTH = 100;

/**
 * The variants of an object type: `args` accepts outputs, `plain` only values, and `output` is what resources return.
 */
export type Shape = "args" | "plain" | "output";

export class Layout {
  readonly modules: ReturnType<typeof arrangeModules>;
  readonly packageName: string;
  readonly #names = new Map<Member, string>();
  readonly #files = new Map<Member, string>();
  readonly #scopes = new Map<Module, Names>();
  /**
   * In these compatibility modes the `args` variant has no `Args` suffix, unless a plain variant needs the bare name.
   */
  readonly #hasBareArgs: boolean;

  constructor(readonly bound: Package) {
    const options = optionsOf(bound, "nodejs");
    const renames = options.map("moduleToPackage");
    this.packageName =
      options.text("packageName") ?? `@${bound.spec.namespace ?? "pulumi"}/${bound.name.toLowerCase()}`;
    this.#hasBareArgs = /^(tfbridge20|kubernetes20)$/.test(options.text("compatibility") ?? "");
    this.modules = arrangeModules(bound, (module) => getOwn(renames, module) ?? module, folderName);
    for (const module of this.modules.all) this.#name(module);
  }

  nameOf(member: Member): string {
    return this.#names.get(member) ?? title(member.name);
  }

  objectName(definition: ObjectType, shape: Shape): string {
    return this.#shaped(this.nameOf(definition), definition, shape);
  }

  /** Returns the path of a member's file, without the extension. */
  fileOf(member: Member): string[] {
    return [...this.modules.of(member).path, this.#files.get(member) ?? ""];
  }

  /** Returns the names that a module's files declare or export. */
  scopeOf(module: Module): Names {
    return this.#scopes.get(module) ?? new Names();
  }

  #shaped(name: string, definition: ObjectType, shape: Shape): string {
    return shape === "args" && (!this.#hasBareArgs || usageOf(definition).plain) ? `${name}Args` : name;
  }

  #name(module: Module): void {
    const folders = [...module.children.keys(), ...(module.path.length === 0 ? ROOT_FOLDERS : [])];
    const scope = new Names([...KEYWORDS, ...folders]);
    const files = new Names([...folders, "index", "vars"], { ignoresCase: true });
    this.#scopes.set(module, scope);
    for (const resource of module.resources)
      this.#names.set(
        resource,
        scope.claim(title(resource.name), (name) => [name, `${name}Args`, ...(resource.state ? [`${name}State`] : [])]),
      );
    for (const called of module.functions)
      this.#names.set(
        called,
        scope.claim(camel(called.name), (name) => [
          name,
          `${name}Output`,
          ...["Args", "OutputArgs", "Result"].map((end) => title(name) + end),
        ]),
      );
    for (const type of module.enums) this.#names.set(type, scope.claim(title(type.name)));
    for (const member of [...module.resources, ...module.functions])
      this.#files.set(member, files.claim(camel(member.name).slice(0, MAX_FILE_NAME_LENGTH)));
    const types = new Names(KEYWORDS);
    for (const type of module.objects) {
      const { args, plain, output } = usageOf(type);
      const derivedNames = (name: string): string[] => {
        const inputs = [...(args ? [this.#shaped(name, type, "args")] : []), ...(plain ? [name] : [])];
        return [
          ...inputs.flatMap((input) => [`input ${input}`, defaultsName(input)]),
          ...(output ? [`output ${name}`, `output ${defaultsName(name)}`] : []),
          ...(name === "Object" ? [name] : []),
        ];
      };
      this.#names.set(type, types.claim(title(type.name), derivedNames));
    }
  }
}

export const layoutOf: (bound: Package) => Layout = perPackage((bound) => new Layout(bound));

export function defaultsName(typeName: string): string {
  return `${camel(typeName)}ProvideDefaults`;
}

function folderName(part: string, depth: number): string {
  const name = identifier(part).toLowerCase().replace(/^_+/, "_");
  return KEYWORDS.includes(name) || name === "index" || (depth === 0 && ROOT_FOLDERS.includes(name))
    ? `${name}_`
    : name;
}

export function enumMembers(type: EnumType): (value: EnumValue) => string {
  const scope = new Names();
  const names = new Map(type.values.map((value) => [value, scope.claim(enumMemberName(value, type))]));
  return (value) => names.get(value) ?? "";
}
