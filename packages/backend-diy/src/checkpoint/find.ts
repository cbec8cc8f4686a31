import { createHash } from "node:crypto";
import type { StackLocation } from "../location.js";
import type { StoredObject } from "../stores/store.js";
import { SUFFIXES } from "./compression.js";

export interface Checkpoint extends StoredObject {
  readonly hash: string;
}

export function hashOf(data: Buffer | string): string {
  return createHash("sha256").update(data).digest("hex");
}

/** A stack may have a checkpoint for each compression. The newest counts, and comes first. */
export async function findCheckpoints({ store, keys }: StackLocation): Promise<Checkpoint[]> {
  const found = await Promise.all(SUFFIXES.map((suffix) => store.get(keys.checkpoint + suffix)));
  return found
    .flatMap((object) => (object ? [{ ...object, hash: hashOf(object.data) }] : []))
    .sort((a, b) => b.modified - a.modified);
}
