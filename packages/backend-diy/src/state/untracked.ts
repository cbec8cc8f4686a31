// An untracked object was created, but is not in the state. It goes on record as a create in doubt, with its ID.
import {
  displayedId,
  EntryKind,
  hasObject,
  type StoredDeployment,
  type StoredJournalEntry,
  type StoredResource,
} from "@purlin/model";

/** The type and the ID are not enough: some providers give every object the same ID. */
function identity({ urn, id }: StoredResource): string {
  return JSON.stringify([urn, id]);
}

export function untrackedAmong(candidates: readonly StoredResource[], state: StoredDeployment): StoredResource[] {
  const known = new Set(
    [...(state.resources ?? []), ...(state.pending_operations ?? []).map(({ resource }) => resource)].map(identity),
  );
  return candidates.filter(
    (resource) =>
      hasObject(resource) && !resource.external && !resource.pendingReplacement && !known.has(identity(resource)),
  );
}

/** An object with an ID replaces the create without one that was on record for its URN. */
export function withUntracked(state: StoredDeployment, untracked: readonly StoredResource[]): StoredDeployment {
  if (untracked.length === 0) return state;
  const answered = new Set(untracked.map(({ urn }) => urn));
  const others = (state.pending_operations ?? []).filter(
    ({ type, resource }) => type !== "creating" || resource.id || !answered.has(resource.urn),
  );
  return {
    ...state,
    pending_operations: [
      ...others,
      ...untracked.map(({ aliases, ...resource }) => ({ type: "creating" as const, resource })),
    ],
  };
}

export function describeObject(resource: StoredResource): string {
  return resource.id ? `${resource.urn} (ID ${displayedId(resource)})` : resource.urn;
}

/** Those of `entries` that are the outcome of a create which begins among `intents`. */
export function outcomesOfCreates(
  entries: readonly StoredJournalEntry[],
  intents: readonly StoredJournalEntry[],
): StoredJournalEntry[] {
  const creates = new Set(
    intents.flatMap(({ operation, operationID }) => (operation?.type === "creating" ? operationID : [])),
  );
  return entries.filter(({ state, operationID }) => state && creates.has(operationID));
}

/** The objects that the entries after a damaged batch created, or began to create. */
export function createdAfterDamage(entries: readonly StoredJournalEntry[]): StoredResource[] {
  const answered = new Set(entries.flatMap(({ operation, operationID }) => (operation ? [] : operationID)));
  return entries.flatMap(({ kind, state, operation, operationID, removeOld, removeNew }) => {
    if (operation?.type === "creating") return answered.has(operationID) ? [] : operation.resource;
    // The intent may have been in the damaged batch. An entry that only renames an old one is no create.
    const isRename = state?.aliases && typeof (removeOld ?? removeNew) === "number";
    return kind === EntryKind.success && state && !isRename ? state : [];
  });
}

export function resourcesIn(entries: readonly StoredJournalEntry[]): StoredResource[] {
  return entries.flatMap(({ state }) => state ?? []);
}
