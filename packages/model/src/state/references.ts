import { mapValues } from "../json.js";
import { formatProviderReference, tryParseProviderReference } from "../provider-reference.js";
import { formatUrn, parseUrn, STACK_TYPE, type Urn } from "../urn.js";
import { mapResources, type StoredDeployment } from "./deployment.js";
import { orderResources } from "./order.js";
import type { EdgeKind, Resource } from "./resource.js";

/** Gives the URN to refer to instead, or undefined to drop the reference. */
export type Redirect = (urn: Urn, kind: EdgeKind | "provider" | "viewOf") => Urn | undefined;

/** Rewrites what a resource refers to. Its own URN stays, and a provider cannot be dropped. */
export function redirectReferences<Value>(resource: Resource<Value>, redirect: Redirect): Resource<Value> {
  const list = (urns: readonly Urn[] | null, kind: EdgeKind): Urn[] => [
    ...new Set((urns ?? []).flatMap((urn) => redirect(urn, kind) ?? [])),
  ];
  const { parent, dependencies, propertyDependencies, deletedWith, replaceWith, viewOf, ...rest } = resource;
  const provider = resource.provider ? tryParseProviderReference(resource.provider) : undefined;
  const references = {
    parent: parent && redirect(parent, "parent"),
    dependencies: dependencies && list(dependencies, "dependency"),
    propertyDependencies:
      propertyDependencies && mapValues(propertyDependencies, (urns) => list(urns, "property dependency")),
    deletedWith: deletedWith && redirect(deletedWith, "deletedWith"),
    replaceWith: replaceWith && list(replaceWith, "replaceWith"),
    viewOf: viewOf && redirect(viewOf, "viewOf"),
    provider:
      provider && formatProviderReference({ ...provider, urn: redirect(provider.urn, "provider") ?? provider.urn }),
  };
  const kept = Object.entries(references).filter(([, value]) => value && (!Array.isArray(value) || value.length > 0));
  return { ...rest, ...Object.fromEntries(kept) };
}

/** Gives resources their new URNs, and makes every reference follow. */
export function renameResources<Value>(
  resources: readonly Resource<Value>[],
  renames: ReadonlyMap<Urn, Urn>,
): readonly Resource<Value>[] {
  if (renames.size === 0) return resources;
  const rename = (urn: Urn): Urn => renames.get(urn) ?? urn;
  return resources.map((resource) => ({ ...redirectReferences(resource, rename), urn: rename(resource.urn) }));
}

/**
 * Drops references to resources that are gone, and those that would form a cycle, and gives the rest in order. An
 * orphan moves up to its nearest remaining ancestor, which `formerParents` tells.
 */
export function pruneReferences<Value>(
  resources: readonly Resource<Value>[],
  formerParents: ReadonlyMap<Urn, Urn | undefined>,
): Resource<Value>[] {
  const present = new Set(resources.map((resource) => resource.urn));
  const nearestAncestor = (urn: Urn): Urn | undefined => {
    let ancestor: Urn | undefined = urn;
    for (let hops = 0; ancestor && !present.has(ancestor); hops++) {
      ancestor = hops <= formerParents.size ? formerParents.get(ancestor) : undefined;
    }
    return ancestor;
  };
  const prune = (resource: Resource<Value>): Resource<Value> =>
    redirectReferences(resource, (urn, kind) => {
      if (present.has(urn)) return urn;
      return kind === "parent" ? nearestAncestor(urn) : undefined;
    });
  const ordered = orderResources(resources.map(prune));
  // Removing a replaced entry can leave two others in a cycle, so references that still lead forward are dropped too.
  present.clear();
  return ordered.map((resource) => {
    const pruned = prune(resource);
    present.add(resource.urn);
    return pruned;
  });
}

/** Rewrites every URN. An empty project keeps the one that each has. */
export function renameStackIn(
  state: StoredDeployment,
  { project, stack }: { project: string; stack: string },
): StoredDeployment {
  const rename = (urn: Urn): Urn => {
    const parts = parseUrn(urn);
    const next = { ...parts, stack, project: project || parts.project };
    return formatUrn(parts.qualifiedType === STACK_TYPE ? { ...next, name: `${next.project}-${stack}` } : next);
  };
  return mapResources(state, (resource) => ({ ...redirectReferences(resource, rename), urn: rename(resource.urn) }));
}
