import { isDeepStrictEqual } from "node:util";
import { getOwn, isJsonObject, isList, type Json, type JsonObject } from "../json.js";
import type { Urn } from "../urn.js";
import type { PropertyPath } from "../values/path.js";
import { secretIdMask } from "./secret-ids.js";
import { SIGNATURE_KEY } from "../values/signatures.js";
import { maskLike, maskSecrets } from "../values/stored-secrets.js";
import type { StoredDeployment } from "./deployment.js";
import type { StoredResource } from "./resource.js";

export interface ValueChange {
  readonly path: PropertyPath;
  readonly before: Json | undefined;
  readonly after: Json | undefined;
}

export interface StateChange {
  readonly urn: Urn;
  readonly kind: "added" | "removed" | "changed";
  /** Set for an entry other than the resource's current one: `replaced`, or the type of a pending operation. */
  readonly role?: string | undefined;
  /** Secrets are masked. */
  readonly fields: readonly ValueChange[];
}

/** Secrets and assets count as single values. */
export function diffValues(before: Json | undefined, after: Json | undefined, path: PropertyPath = []): ValueChange[] {
  if (isDeepStrictEqual(before ?? null, after ?? null)) return [];
  if (isList(before) && isList(after)) {
    return Array.from({ length: Math.max(before.length, after.length) }, (_, at) =>
      diffValues(before[at], after[at], [...path, at]),
    ).flat();
  }
  if (!isJsonObject(before) || !isJsonObject(after) || SIGNATURE_KEY in before || SIGNATURE_KEY in after)
    return [{ path, before, after }];
  return Object.keys({ ...before, ...after }).flatMap((key) =>
    diffValues(getOwn(before, key), getOwn(after, key), [...path, key]),
  );
}

export function diffStates(before: StoredDeployment, after: StoredDeployment): StateChange[] {
  const olds = entriesOf(before);
  const news = entriesOf(after);
  const maskIds = secretIdMask([...olds.values(), ...news.values()].map(({ resource }) => resource));
  return [...new Map([...olds, ...news])].flatMap(([key, { resource, role }]): StateChange[] => {
    const old = olds.get(key);
    const next = news.get(key);
    if (!old || !next) return [{ urn: resource.urn, role, kind: old ? "removed" : "added", fields: [] }];
    const fields = maskSecrets(diffValues(comparable(old.resource), comparable(next.resource))).map((change) => ({
      path: change.path,
      before: maskIds(maskLike(change.before, change.after)),
      after: maskIds(maskLike(change.after, change.before)),
    }));
    return fields.length > 0 ? [{ urn: resource.urn, role, kind: "changed", fields }] : [];
  });
}

function comparable({ modified, sourcePosition, stackTrace, ...resource }: StoredResource): JsonObject {
  return resource as unknown as JsonObject;
}

function entriesOf({
  resources = [],
  pending_operations: pending = [],
}: StoredDeployment): Map<string, { resource: StoredResource; role: string | undefined }> {
  const entries = [
    ...resources.map((resource) => ({ resource, role: resource.delete ? "replaced" : undefined })),
    ...pending.map(({ resource, type }) => ({ resource, role: type })),
  ];
  const byKey = new Map<string, (typeof entries)[number]>();
  for (const entry of entries) {
    let key = JSON.stringify([entry.resource.urn, entry.role, entry.role && entry.resource.id]);
    // Such as two creates of one URN that are both in doubt.
    while (byKey.has(key)) key += "+";
    byKey.set(key, entry);
  }
  return byKey;
}
