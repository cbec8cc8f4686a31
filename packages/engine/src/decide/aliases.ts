import { createUrn, parseUrn, type Urn } from "@purlin/model";

/** A blank part means "as the resource has it now". A null parent means none. */
export interface AliasSpec {
  readonly name?: string;
  readonly type?: string;
  readonly stack?: string;
  readonly project?: string;
  readonly parent?: Urn | null | undefined;
}

export interface AliasFacts {
  readonly urn: Urn;
  readonly parent: Urn | undefined;
  readonly aliases: readonly (Urn | AliasSpec)[];
  /** What the program calls the parent, and the parent's own aliases. */
  readonly parentNames: { readonly urn: Urn; readonly aliases: readonly Urn[] } | undefined;
}

/** Every URN that a resource may have had: its own aliases, and each of its names under each of its parent's. */
export function resolveAliases({ urn, parent, aliases, parentNames }: AliasFacts): Urn[] {
  const now = parseUrn(urn);
  const own = aliases.map((alias) => {
    if (typeof alias === "string") return alias;
    return createUrn({
      stack: alias.stack || now.stack,
      project: alias.project || now.project,
      type: alias.type || now.type,
      name: alias.name || now.name,
      parent: alias.parent === null ? undefined : (alias.parent ?? parent),
    });
  });
  const inherited =
    parentNames?.aliases.flatMap((parentWas) =>
      [urn, ...own].flatMap((name) => underOldParent(name, parentNames.urn, parentWas)),
    ) ?? [];
  return [...new Set([...own, ...inherited])].filter((alias) => alias !== urn);
}

/** Components often start their children's names with their own, so that prefix follows a rename. */
function underOldParent(child: Urn, parent: Urn, parentWas: Urn): Urn[] {
  const { name, type } = parseUrn(child);
  const { stack, project, name: oldPrefix } = parseUrn(parentWas);
  const prefix = parseUrn(parent).name;
  const names = name.startsWith(prefix) ? [oldPrefix + name.slice(prefix.length), name] : [name];
  return names.map((oldName) => createUrn({ stack, project, type, name: oldName, parent: parentWas }));
}
