import type { EnumType, Member, ObjectType, Package, PackageFunction, Resource } from "@purlin/schema";

/** One folder of an SDK. */
export interface Module {
  readonly path: readonly string[];
  /** The submodules, sorted and keyed by folder name. */
  readonly children: Map<string, Module>;
  readonly resources: Resource[];
  readonly functions: PackageFunction[];
  readonly objects: ObjectType[];
  readonly enums: EnumType[];
}

export interface Modules {
  /** Every module, with each parent before its children. The root is first. */
  readonly all: readonly Module[];
  /** The module for the provider's config. Undefined if the provider has none. */
  readonly config: Module | undefined;
  of(member: Member): Module;
}

const MAX_FOLDER_NAME_LENGTH = 100;

/**
 * Groups a package's members into folders. `rename` maps a module of the schema to another path. `folder` turns each
 * part of that path into a safe name, so that no token can lead out of the SDK. Modules with the same path are merged.
 */
export function arrangeModules(
  bound: Package,
  rename: (module: string) => string,
  folder: (part: string, depth: number) => string,
): Modules {
  const create = (path: readonly string[]): Module => ({
    path,
    children: new Map(),
    resources: [],
    functions: [],
    objects: [],
    enums: [],
  });
  const root = create([]);
  const byName = new Map<string, Module>();
  function at(name: string): Module {
    const known = byName.get(name);
    if (known) return known;
    const module = rename(name)
      .split("/")
      .filter(Boolean)
      .reduce((parent, text, depth) => {
        const part = folder(text.slice(0, MAX_FOLDER_NAME_LENGTH), depth);
        const child = parent.children.get(part) ?? create([...parent.path, part]);
        parent.children.set(part, child);
        return child;
      }, root);
    byName.set(name, module);
    return module;
  }
  for (const resource of bound.resources()) at(resource.module).resources.push(resource);
  for (const called of bound.functions()) at(called.module).functions.push(called);
  for (const type of bound.types()) {
    if (type.kind === "enum") at(type.module).enums.push(type);
    else at(type.module).objects.push(type);
  }
  const config = bound.config().length > 0 ? at("config") : undefined;
  const flatten = (module: Module): Module[] => {
    const sorted = [...module.children].sort(([a], [b]) => (a < b ? -1 : 1));
    module.children.clear();
    for (const [part, child] of sorted) module.children.set(part, child);
    return [module, ...sorted.flatMap(([, child]) => flatten(child))];
  };
  return { all: flatten(root), config, of: (member) => at(member.module) };
}

/** Returns the path of `to` relative to the folder `from`. It always begins with `.` or `..`. */
export function relativePath(from: readonly string[], to: readonly string[]): string {
  let shared = 0;
  while (shared < from.length && shared < to.length - 1 && from[shared] === to[shared]) shared++;
  return [...(shared === from.length ? ["."] : from.slice(shared).map(() => "..")), ...to.slice(shared)].join("/");
}
