// The outcomes that updates left behind when they found that they had lost the stack.
import { isUnreadableState, type StateKey, type StoredResource } from "@purlin/model";
import { decryptBatch } from "../journal/encrypted.js";
import { decodeRecord } from "../journal/records.js";
import type { StackLocation } from "../location.js";
import { mapLimited } from "../stores/bulk.js";
import type { StoredObject } from "../stores/store.js";
import { resourcesIn } from "./untracked.js";

export interface LateOutcomes {
  /** Those that have been read. */
  readonly files: readonly StoredObject[];
  readonly resources: readonly StoredResource[];
  /** One for each file that is not under the stack's key. Anyone may have written it, so it is left as it is. */
  readonly notices: readonly string[];
}

export async function fetchLateOutcomes({ store, keys }: StackLocation): Promise<StoredObject[]> {
  return (await mapLimited(await store.list(keys.late), ({ key }) => store.get(key))).flatMap((file) => file ?? []);
}

export async function readLateOutcomes(
  location: StackLocation,
  objects: readonly StoredObject[],
  key: StateKey | undefined,
): Promise<LateOutcomes> {
  const late = { files: [] as StoredObject[], resources: [] as StoredResource[], notices: [] as string[] };
  for (const object of objects) {
    try {
      const record = await decryptBatch(location, key, object.key, decodeRecord(object.data, object.key));
      if (record?.kind === "change") late.resources.push(...resourcesIn(record.entries));
      late.files.push(object);
    } catch (error) {
      if (!isUnreadableState(error)) throw error;
      late.notices.push(
        `an update that had lost this stack may have created objects, but ${error.message}. To record them, run \`purlin stack ${key ? "encrypt" : "decrypt"}\``,
      );
    }
  }
  return late;
}
