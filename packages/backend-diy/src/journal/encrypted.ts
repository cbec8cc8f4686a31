// In an encrypted stack, the batches that hold state are encrypted. The others are not, so locks need no key.
import { isUnreadableState, PurlinError, type StateKey } from "@purlin/model";
import { contentUnder, encryptFor } from "../encryption/objects.js";
import type { StackLocation } from "../location.js";
import { batchKey } from "./files.js";
import type { OpenJournal } from "./read.js";
import { decodeRecord, encodeRecord, type JournalRecord, outlineOf } from "./records.js";

export interface DecryptedJournal extends OpenJournal {
  /** By batch: why one that is there counts as damaged. */
  readonly faults: ReadonlyMap<number, string>;
}

export function keyOfJournal({ records: [opening] }: OpenJournal): StateKey | undefined {
  return opening?.kind === "open" ? opening.encrypted?.key : undefined;
}

/** Whether its update was about to write a checkpoint under another key, or has written one. */
export function isConversion({ records }: OpenJournal): boolean {
  return records.some((record) => record?.kind === "commit" && record.converts);
}

/** `path` is where the batch is to be stored. */
export function encodeBatch(
  location: StackLocation,
  key: StateKey | undefined,
  path: string,
  record: JournalRecord,
  writer: string,
): Promise<Buffer> {
  const outline = key && outlineOf(record);
  return encryptFor(location, outline && key, { key: path, data: encodeRecord(record, writer) }, outline);
}

/** Each batch that holds state has to be under `key`, or in plaintext if there is none. */
export async function decryptJournal(
  location: StackLocation,
  journal: OpenJournal,
  key: StateKey | undefined,
): Promise<DecryptedJournal> {
  const faults = new Map<number, string>();
  const records: (JournalRecord | undefined)[] = [];
  for (const [batch, record] of journal.records.entries()) {
    try {
      records.push(await decryptBatch(location, key, batchKey(location, journal.epoch, batch), record));
    } catch (error) {
      if (!isUnreadableState(error)) throw error;
      faults.set(batch, error.message);
      records.push(undefined);
    }
  }
  return { ...journal, records, faults };
}

export async function decryptBatch(
  location: StackLocation,
  key: StateKey | undefined,
  path: string,
  record: JournalRecord | undefined,
): Promise<JournalRecord | undefined> {
  if (record?.kind !== "open" && record?.kind !== "change") return record;
  const { encrypted } = record;
  if (key && encrypted)
    return decodeRecord(await contentUnder(location, key, { key: path, data: encrypted.data }), path);
  if (!key && !encrypted) return record;
  const name = `${path} of ${location.url}`;
  throw key
    ? new PurlinError("STATE_NOT_ENCRYPTED", `${name} is in plaintext, but the stack is encrypted`)
    : new PurlinError("STATE_ALTERED", `${name} is encrypted, but the stack is not`);
}
