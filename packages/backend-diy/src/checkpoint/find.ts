import { createHash } from "node:crypto";
import type { StackLocation } from "../location.js";
import type { StoredObject } from "../stores/store.js";
import { SUFFIXES } from "./compression.js";

export interface Checkpoint extends StoredObject {
  readonly hash: string;
}

export interface FoundCheckpoints {
  /** A stack may have one for each compression. The newest counts, and comes first. */
  readonly checkpoints: readonly Checkpoint[];
  /** Those that were written by an update which had lost the stack. They count for nothing. */
  readonly revoked: readonly Checkpoint[];
}

export function hashOf(data: Buffer | string): string {
  return createHash("sha256").update(data).digest("hex");
}

/**
 * No condition can stop a write that creates an object. So a successor leaves a note under this key for each
 * checkpoint that the last holder was about to write.
 */
export function revocationKey({ keys }: StackLocation, hash: string): string {
  return `${keys.journal}revoked-${hash}`;
}

export async function findCheckpoints(location: StackLocation): Promise<FoundCheckpoints> {
  const { store, keys } = location;
  const [notes, ...objects] = await Promise.all([
    store.staging ? [] : store.list(revocationKey(location, "")),
    ...SUFFIXES.map((suffix) => store.get(keys.checkpoint + suffix)),
  ]);
  const found = objects
    .flatMap((object) => (object ? [{ ...object, hash: hashOf(object.data) }] : []))
    .sort((a, b) => b.modified - a.modified);
  const revoked = found.filter(({ hash }) => notes.some(({ key }) => key === revocationKey(location, hash)));
  return { checkpoints: found.filter((checkpoint) => !revoked.includes(checkpoint)), revoked };
}
