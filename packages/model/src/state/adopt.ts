import type { Urn } from "../urn.js";
import { pruneReferences, renameResources } from "./references.js";
import type { Resource } from "./resource.js";

/**
 * Adds the objects of creates that were cut off. Where the resource has a live object already, that one stays current,
 * and the adopted one is recorded as replaced. `aliases` has the URN that the resource had before the create.
 */
export function withAdoptedObjects<Value>(
  resources: readonly Resource<Value>[],
  objects: readonly Resource<Value>[],
): Resource<Value>[] {
  let next = [...resources];
  for (const { aliases = [], ...adopted } of objects) {
    const isCurrent = (urn: Urn) => (resource: Resource<Value>) => resource.urn === urn && !resource.delete;
    const [current] = [adopted.urn, ...aliases].flatMap((urn) => next.find(isCurrent(urn)) ?? []);
    const same = next.find(
      ({ urn, id, pendingReplacement }) => urn === (current ?? adopted).urn && id === adopted.id && !pendingReplacement,
    );
    if (current && !current.pendingReplacement) {
      if (!same || same.external) next.push({ ...adopted, urn: current.urn, delete: true });
      continue;
    }
    // A replaced entry with the same ID is the adopted object.
    next = next.flatMap((resource) => (resource === same ? [] : resource === current ? adopted : resource));
    next = current ? [...renameResources(next, new Map([[current.urn, adopted.urn]]))] : [...next, adopted];
  }
  return pruneReferences(next, new Map());
}
