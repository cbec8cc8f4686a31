import {
  decryptSecrets,
  type Deployment,
  fromStoredResource,
  mapResources,
  type PropertyValue,
  type ResourceState,
  type StoredDeployment,
  type Urn,
} from "@purlin/model";
import type { Ports } from "../context/ports.js";

export async function decodeState(stored: StoredDeployment, ports: Ports): Promise<Deployment<PropertyValue>> {
  const plain = await decryptSecrets(stored, ports.decrypter(stored.secrets_providers));
  return mapResources(plain, fromStoredResource);
}

/** Entries that cannot be trusted until their object has been read again. */
export function staleEntries(base: Deployment<PropertyValue>): (state: ResourceState) => boolean {
  const cutOff = (base.pending_operations ?? []).filter(({ type }) => type === "updating" || type === "deleting");
  const urns = new Set<Urn>(cutOff.flatMap(({ resource }) => [resource.urn, ...(resource.aliases ?? [])]));
  // A deletion that went through has taken these along.
  for (const { urn, deletedWith } of base.resources ?? []) if (deletedWith && urns.has(deletedWith)) urns.add(urn);
  return (state) => state.refreshBeforeUpdate === true || urns.has(state.urn);
}
