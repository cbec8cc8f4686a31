import type { Encryption } from "../encryption/objects.js";
import type { StackLocation } from "../location.js";
import { mapLimited } from "../stores/bulk.js";
import { countRounds } from "../stores/rounds.js";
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
  /** What the latest journal said when it was closed, if it left the stack encrypted. */
  readonly closed?: Encryption | undefined;
}

export async function readJournal(location: StackLocation): Promise<JournalHead> {
  for (const next = countRounds(`read ${location.keys.journal}`); ; next()) {
    const head = await tryToRead(location);
    if (head) return head;
  }
}

async function tryToRead(location: StackLocation): Promise<JournalHead | undefined> {
  const files = await listBatches(location);
  const last = files.at(-1);
  if (!last) return { files, open: undefined };
  const final = await readRecord(location, last.key);
  if (final?.kind === "close") return { files, open: undefined, closed: final.encryption };
  const earlier = Array.from({ length: last.batch }, (_, batch) => batchKey(location, last.epoch, batch));
  const records = [...(await mapLimited(earlier, (key) => readRecord(location, key))), final];
  // Batches also go missing when their update finishes meanwhile, and deletes them.
  if (records.includes(undefined) && (await listBatches(location)).at(-1)?.key !== last.key) return undefined;
  return { files, open: { epoch: last.epoch, next: last.batch + 1, records } };
}

export async function readRecord({ store }: StackLocation, key: string): Promise<JournalRecord | undefined> {
  const object = await store.get(key);
  return object && decodeRecord(object.data, key);
}
