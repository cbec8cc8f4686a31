// Assigns a path to each page of the reference, and computes the links between them.
import { arrangeModules, identifier, type Module, Names, relativePath, type Request } from "@purlin/codegen-core";
import type { EnumType, Member, ObjectType, Package, PackageFunction, Resource } from "@purlin/schema";

export type Documented = Resource | PackageFunction | ObjectType | EnumType;

const MAX_FILE_NAME_LENGTH = 100;
const KINDS = {
  custom: "resource",
  component: "component",
  provider: "provider",
  function: "function",
  object: "type",
  enum: "enum",
};

export class SiteMap {
  readonly modules: ReturnType<typeof arrangeModules>;
  readonly #paths = new Map<Member, readonly string[]>();

  constructor(
    readonly bound: Package,
    readonly descriptions: Request["descriptions"],
  ) {
    this.modules = arrangeModules(
      bound,
      (name) => name,
      (part) => identifier(part).toLowerCase(),
    );
    for (const { path, resources, functions, objects, enums } of this.modules.all) {
      const names = new Names(["index"], { ignoresCase: true });
      for (const member of [...resources, ...functions, ...objects, ...enums])
        this.#paths.set(member, [
          ...path,
          `${names.claim(identifier(member.name).slice(0, MAX_FILE_NAME_LENGTH))}.html`,
        ]);
    }
  }

  has(member: Member): boolean {
    return this.#paths.has(member);
  }

  pathOf(target: Member | Module): readonly string[] {
    return "token" in target ? (this.#paths.get(target) ?? []) : [...target.path, "index.html"];
  }

  link(from: readonly string[], target: Member | Module): string {
    return relativePath(from, this.pathOf(target));
  }

  kindOf({ kind }: Documented): string {
    return KINDS[kind];
  }
}
