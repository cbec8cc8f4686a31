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
  /** What the program calls a resource that it has declared, and that resource's own aliases. */
  readonly namesOf: (urn: Urn) => Names | undefined;
}

interface Names {
  readonly urn: Urn;
  readonly aliases: readonly Urn[];
}

/**
 * Every URN that a resource may have had: its own aliases, and each of its names under each former URN of its parent.
 * A parent that an alias names may have moved in the same update, so its former URNs count too.
 */
export function resolveAliases({ urn, parent, aliases, namesOf }: AliasFacts): Urn[] {
  const now = parseUrn(urn);
  const underFormerUrnsOf = (owner: Urn | null | undefined, child: Urn): Urn[] => {
    const names = owner ? namesOf(owner) : undefined;
    return names?.aliases.flatMap((was) => underOldParent(child, names.urn, was)) ?? [];
  };
  const own = aliases.flatMap((alias) => {
    if (typeof alias === "string") return alias;
    const aliasUrn = createUrn({
      stack: alias.stack || now.stack,
      project: alias.project || now.project,
      type: alias.type || now.type,
      name: alias.name || now.name,
      parent: alias.parent === null ? undefined : (alias.parent ?? parent),
    });
    return [aliasUrn, ...(alias.parent === parent ? [] : underFormerUrnsOf(alias.parent, aliasUrn))];
  });
  const inherited = [urn, ...own].flatMap((name) => underFormerUrnsOf(parent, name));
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
