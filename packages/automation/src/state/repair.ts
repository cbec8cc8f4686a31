import {
  createManifest,
  formatProviderReference,
  isProviderType,
  pruneReferences,
  type StoredDeployment,
  type StoredResource,
  tryParseProviderReference,
} from "@purlin/model";
import type { Stack } from "../stack.js";
import type { StateChange } from "./diff.js";
import { type EditOptions, editState } from "./edit.js";

/** Mends order and references. It never drops a resource, so what it cannot mend is an error. */
export function repairState(stack: Stack, options: EditOptions = {}): Promise<StateChange[]> {
  const change = (state: StoredDeployment): StoredDeployment => ({
    ...state,
    manifest: createManifest(new Date()),
    resources: mendReferences(state.resources ?? []),
  });
  return editState(stack, "Repaired the state", change, { ...options, allowInvalid: true });
}

/** A provider that is gone gives way to the one that has its URN now. */
export function mendReferences(resources: readonly StoredResource[]): StoredResource[] {
  const providers = resources
    .filter(({ type }) => isProviderType(type))
    .map(({ urn, id = "", delete: replaced }) => ({ urn, replaced, reference: formatProviderReference({ urn, id }) }));
  const known = new Set(providers.map(({ reference }) => reference));
  const current = new Map(
    providers.filter(({ replaced }) => !replaced).map(({ urn, reference }) => [urn as string, reference]),
  );
  const repointed = resources.map((resource) => {
    const { provider } = resource;
    const successor =
      provider && !known.has(provider) ? current.get(tryParseProviderReference(provider)?.urn ?? "") : undefined;
    return successor ? { ...resource, provider: successor } : resource;
  });
  return pruneReferences(repointed, new Map());
}
