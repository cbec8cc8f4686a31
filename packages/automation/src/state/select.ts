// How the state commands name an entry: by URN, by name, or by either followed by `::ID`.
import { displayedId, isUrn, parseUrn, PurlinError, type StoredDeployment, type StoredResource } from "@purlin/model";

/** A URN has several entries while replaced objects wait for their deletion. Gives all that `text` names. */
export function findEntries({ resources = [] }: StoredDeployment, text: string): [StoredResource, ...StoredResource[]] {
  const namesOf = ({ urn }: StoredResource): string[] => (isUrn(urn) ? [urn, parseUrn(urn).name] : [urn]);
  const named = resources.filter((resource) => namesOf(resource).includes(text));
  const [first, ...others] =
    named.length > 0
      ? named
      : resources.filter((resource) => namesOf(resource).some((name) => `${name}::${resource.id}` === text));
  if (!first) {
    throw new PurlinError("RESOURCE_NOT_FOUND", `the stack has no resource ${text}`, {
      hint: "`purlin stack --show-urns` lists them. Quote a URN, because a shell expands `$`.",
    });
  }
  const urns = [...new Set([first, ...others].map(({ urn }) => urn))];
  if (urns.length === 1) return [first, ...others];
  throw new PurlinError(
    "RESOURCE_AMBIGUOUS",
    `several resources are named "${text}":${urns.map((urn) => `\n  - ${urn}`).join("")}`,
    { hint: "Give the URN." },
  );
}

/** Of several entries, gives the live one. */
export function findResource(state: StoredDeployment, text: string): StoredResource {
  const entries = findEntries(state, text);
  return entries.find((entry) => !entry.delete) ?? entries[0];
}

/** Gives the entries of one object. Where `text` names several objects it refuses, since a wrong guess would lose one. */
export function findObject(state: StoredDeployment, text: string): StoredResource[] {
  const entries = findEntries(state, text);
  const objects = entries.filter(({ id, pendingReplacement }) => id && !pendingReplacement);
  if (entries.every(({ id }) => id === entries[0].id) || objects.length === 0) return entries;
  const list = entries.map(
    (entry) =>
      `\n  - ${entry.urn}::${displayedId(entry)} (${entry.delete ? "replaced, and waiting to be deleted" : "live"})`,
  );
  throw new PurlinError("RESOURCE_AMBIGUOUS", `${entries[0].urn} has ${entries.length} entries:${list.join("")}`, {
    hint: "Name each one that you mean as it is listed, with its ID. `purlin stack --show-ids --show-secrets` shows a secret one.",
  });
}
