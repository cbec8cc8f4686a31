// A stray is an object that was created, and that the state does not have. It goes on record as a create in doubt.
import {
  displayedId,
  hasObject,
  type StoredDeployment,
  type StoredJournalEntry,
  type StoredResource,
} from "@purlin/model";
import type { Place } from "../site.js";
import { decodeRecord } from "../journal/records.js";
import { mapLimited } from "../stores/bulk.js";

function identity({ type, id, urn }: StoredResource): string {
  return JSON.stringify([type, id ?? urn]);
}

export function straysAmong(candidates: readonly StoredResource[], state: StoredDeployment): StoredResource[] {
  const known = new Set(
    [...(state.resources ?? []), ...(state.pending_operations ?? []).map(({ resource }) => resource)].map(identity),
  );
  return candidates.filter(
    (resource) =>
      hasObject(resource) && !resource.external && !resource.pendingReplacement && !known.has(identity(resource)),
  );
}

/** A stray with an ID answers the doubt that was on record for its URN. */
export function withStrays(state: StoredDeployment, strays: readonly StoredResource[]): StoredDeployment {
  if (strays.length === 0) return state;
  const answered = new Set(strays.map(({ urn }) => urn));
  const others = (state.pending_operations ?? []).filter(
    ({ type, resource }) => type !== "creating" || resource.id || !answered.has(resource.urn),
  );
  return {
    ...state,
    pending_operations: [
      ...others,
      ...strays.map(({ aliases, ...resource }) => ({ type: "creating" as const, resource })),
    ],
  };
}

export function describeStray(resource: StoredResource): string {
  return resource.id ? `${resource.urn} (ID ${displayedId(resource)})` : resource.urn;
}

export function resourcesIn(entries: readonly StoredJournalEntry[]): StoredResource[] {
  return entries.flatMap(({ state }) => state ?? []);
}

/** The outcomes that updates left behind when they found that they had lost the stack. */
export async function readLateOutcomes({
  store,
  keys,
}: Place): Promise<{ files: { key: string }[]; resources: StoredResource[] }> {
  const files = await store.list(keys.late);
  const records = await mapLimited(files, async ({ key }) =>
    decodeRecord((await store.get(key))?.data ?? Buffer.alloc(0), key),
  );
  return {
    files,
    resources: records.flatMap((record) => (record?.kind === "change" ? resourcesIn(record.entries) : [])),
  };
}
