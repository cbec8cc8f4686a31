import type { Place } from "../site.js";
import { mapLimited } from "../stores/bulk.js";
import { type BatchFile, batchKey, listBatches } from "./files.js";
import { decodeRecord, type JournalRecord } from "./records.js";

export interface OpenJournal {
  readonly epoch: number;
  /** The number of the batch that would come next. */
  readonly next: number;
  /** By batch. Undefined stands for one that is damaged or missing. */
  readonly records: readonly (JournalRecord | undefined)[];
}

export interface JournalHead {
  readonly files: readonly BatchFile[];
  /** The latest journal, unless it is closed. */
  readonly open: OpenJournal | undefined;
}

export async function readJournal(place: Place): Promise<JournalHead> {
  const files = await listBatches(place);
  const last = files.at(-1);
  if (!last) return { files, open: undefined };
  const final = await readRecord(place, last.key);
  if (final?.kind === "close") return { files, open: undefined };
  const earlier = Array.from({ length: last.batch }, (_, batch) => batchKey(place, last.epoch, batch));
  const records = [...(await mapLimited(earlier, (key) => readRecord(place, key))), final];
  // Batches also go missing when their update finishes meanwhile, and is tidied away.
  if (records.includes(undefined) && (await listBatches(place)).at(-1)?.key !== last.key) return readJournal(place);
  return { files, open: { epoch: last.epoch, next: last.batch + 1, records } };
}

export async function readRecord({ store }: Place, key: string): Promise<JournalRecord | undefined> {
  const object = await store.get(key);
  return object && decodeRecord(object.data, key);
}
