// Outcomes that an update could not write to its backend, in a form that a later run can add to the state.
// Journal entries will not do for that: they point into the state that their own update began with.
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type Json } from "../json.js";
import type { Urn } from "../urn.js";
import { displayedId } from "./secret-ids.js";
import { maskSecrets } from "../values/stored-secrets.js";
import type { PendingOperation, StoredDeployment } from "./deployment.js";
import { integrityProblems } from "./integrity.js";
import { pruneReferences } from "./references.js";
import type { Resource, StoredResource } from "./resource.js";

/** All that a state has under one URN. */
interface Entries {
  readonly resources: readonly StoredResource[];
  readonly pending: readonly PendingOperation<Json>[];
}

/** What the state should have under one URN. */
export interface Outcome extends Entries {
  readonly urn: Urn;
  /** A digest of what the backend was last known to have under it. */
  readonly before: string;
  /** The ID of the object that was created. */
  readonly createdId?: string;
}

export interface MergedOutcomes {
  readonly state: StoredDeployment;
  /** Created objects that are now resources of the state. */
  readonly recorded: readonly StoredResource[];
  /** Created objects that clash with a later change. They are on record as creates in doubt, with their IDs. */
  readonly inDoubt: readonly StoredResource[];
}

const NO_ENTRIES: Entries = { resources: [], pending: [] };

/** The difference between the state that is durable and the state that the update has reached. */
export function findOutcomes(
  durable: StoredDeployment,
  reached: StoredDeployment,
  created: readonly StoredResource[],
): Outcome[] {
  const [olds, news] = [entriesByUrn(durable), entriesByUrn(reached)];
  const createdIds = new Map(created.map(({ urn, id }) => [urn, id]));
  return [...new Set([...olds.keys(), ...news.keys()])].flatMap((urn) => {
    const [old, next] = [olds.get(urn) ?? NO_ENTRIES, news.get(urn) ?? NO_ENTRIES];
    const createdId = createdIds.get(urn);
    return isDeepStrictEqual(old, next)
      ? []
      : [{ urn, before: digestOf(old), ...next, ...(createdId && { createdId }) }];
  });
}

/**
 * Applies all outcomes if nothing else has changed their resources since. Otherwise it adds only the created objects:
 * an update or a delete is found out by reading its object again.
 */
export function mergeOutcomes(state: StoredDeployment, outcomes: readonly Outcome[]): MergedOutcomes {
  const current = entriesByUrn(state);
  const digestAt = (urn: Urn): string => digestOf(current.get(urn) ?? NO_ENTRIES);
  const missing = outcomes.filter((outcome) => digestAt(outcome.urn) !== digestOf(outcome));
  if (missing.length === 0) return { state, recorded: [], inDoubt: [] };
  const created = missing.flatMap(({ urn, resources, createdId }) => {
    const isIt = ({ id }: StoredResource): boolean => id === createdId;
    return createdId && !current.get(urn)?.resources.some(isIt) ? (resources.find(isIt) ?? []) : [];
  });
  if (missing.every(({ urn, before }) => digestAt(urn) === before)) {
    const merged = withEntries(state, missing);
    if (integrityProblems(merged).length === 0) return { state: merged, recorded: created, inDoubt: [] };
  }
  return addCreated(state, created);
}

function addCreated(state: StoredDeployment, created: readonly StoredResource[]): MergedOutcomes {
  const current = entriesByUrn(state);
  const providers = new Set(state.resources?.map(({ urn, id = "" }) => `${urn}::${id}`));
  const recorded: StoredResource[] = [];
  const inDoubt: StoredResource[] = [];
  const changes = created.map((resource) => {
    const { urn, id, provider } = resource;
    const { resources, pending: all } = current.get(urn) ?? NO_ENTRIES;
    const creates = all.filter(({ type }) => type === "creating");
    const answered =
      creates.find((create) => create.resource.id === id) ?? creates.find(({ resource }) => !resource.id);
    const pending = all.filter((operation) => operation !== answered);
    // With no doubt left on record, someone has dismissed it, and may have deleted the object.
    const fits = answered && resources.length === 0 && (!provider || providers.has(provider));
    (fits ? recorded : inDoubt).push(resource);
    return fits
      ? { urn, resources: [resource], pending }
      : { urn, resources, pending: [...pending, { type: "creating" as const, resource }] };
  });
  return { state: changes.length > 0 ? withEntries(state, changes) : state, recorded, inDoubt };
}

function withEntries(state: StoredDeployment, changes: readonly (Entries & { urn: Urn })[]): StoredDeployment {
  const { resources = [], pending_operations: operations = [], ...header } = state;
  const changed = new Set(changes.map(({ urn }) => urn));
  const pending = [
    ...operations.filter(({ resource }) => !changed.has(resource.urn)),
    ...changes.flatMap((change) => change.pending),
  ];
  return {
    ...header,
    resources: pruneReferences(
      [...resources.filter(({ urn }) => !changed.has(urn)), ...changes.flatMap((change) => change.resources)],
      new Map(resources.map(({ urn, parent }) => [urn, parent])),
    ),
    ...(pending.length > 0 && { pending_operations: pending }),
  };
}

function entriesByUrn({ resources = [], pending_operations: pending = [] }: StoredDeployment): Map<Urn, Entries> {
  const byUrn = new Map<Urn, { resources: StoredResource[]; pending: PendingOperation<Json>[] }>();
  for (const { urn } of [...resources, ...pending.map(({ resource }) => resource)])
    byUrn.set(urn, { resources: [], pending: [] });
  for (const resource of resources) byUrn.get(resource.urn)?.resources.push(resource);
  for (const operation of pending) byUrn.get(operation.resource.urn)?.pending.push(operation);
  return byUrn;
}

/** Leaves out what changes with no change to a resource: ciphertexts, and the details of a pending operation. */
function digestOf({ resources, pending }: Entries): string {
  const hash = createHash("sha256").update(pending.map(({ type }) => type).join());
  const visit = (value: unknown): void => {
    if (typeof value !== "object" || value === null) return void hash.update(`${JSON.stringify(value)},`);
    const members = Object.entries(value).filter(([, member]) => member !== undefined);
    hash.update("{");
    for (const [key, member] of isJsonObject(value) ? members.sort(([a], [b]) => (a < b ? -1 : 1)) : members) {
      visit(key);
      visit(member);
    }
    hash.update("}");
  };
  visit(maskSecrets(resources));
  return hash.digest("hex");
}

/** One line for each object, to follow a message. */
export function listObjects(resources: readonly Resource<unknown>[]): string {
  return resources
    .map((resource) => `\n  - ${resource.urn}${resource.id ? ` (ID ${displayedId(resource)})` : ""}`)
    .join("");
}
