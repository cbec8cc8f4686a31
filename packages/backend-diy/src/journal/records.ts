import {
  headerOf,
  isEncrypted,
  isJsonObject,
  joinLines,
  type JsonObject,
  parseJsonBytes,
  PurlinError,
  type StateKey,
  type StoredJournalEntry,
  toJsonBytes,
} from "@purlin/model";
import { hashOf } from "../checkpoint/find.js";
import type { Encryption } from "../encryption/objects.js";

export const JOURNAL_VERSION = 1;

/** What history will say of an update. */
export interface UpdateInfo {
  readonly kind: string;
  /** Unix nanoseconds. It names the update's files too. */
  readonly stamp: string;
  readonly message: string;
  readonly environment: Readonly<Record<string, string>>;
  readonly config: JsonObject;
  /** The config as JSON text, if it has an integer that `config` rounds. */
  readonly exactConfig?: string | undefined;
}

export interface Verdict {
  readonly result: "succeeded" | "failed";
  readonly resourceChanges: Readonly<Record<string, number>>;
}

/** A batch that has not been decrypted yet. Its record has only the fields of `outlineOf`, and no entries. */
export interface EncryptedBatch {
  readonly key: StateKey;
  readonly data: Buffer;
  readonly hasEntries: boolean;
}

export interface Change {
  readonly kind: "change";
  readonly encrypted?: EncryptedBatch;
  readonly entries: readonly StoredJournalEntry[];
  /** The stack ceases to exist. */
  readonly remove?: boolean;
  /** The change counts only if this transaction is committed. */
  readonly transaction?: string;
}

export interface Opening {
  readonly kind: "open";
  readonly encrypted?: EncryptedBatch;
  readonly update: UpdateInfo;
  /** The checkpoint that the entries start from. Null for a stack that does not exist yet. */
  readonly base: { readonly hash: string; readonly version: string } | null;
  /** In an encrypted stack: the hash that the base should have had, if it has another. */
  readonly expected?: string | null | undefined;
  /** State that is carried over from an update that could not be published. */
  readonly entries: readonly StoredJournalEntry[];
}

/** One batch of a journal. */
export type JournalRecord =
  | Opening
  | Change
  /** Comes before the checkpoint with this hash is written. Null stands for its removal. */
  | {
      readonly kind: "commit";
      readonly hash: string | null;
      readonly verdict?: Verdict | undefined;
      /** The keys of the checkpoints that are deleted after that write. */
      readonly removes?: readonly string[] | undefined;
      /** That checkpoint is under another key than this journal, or only one of the two is encrypted. */
      readonly converts?: true | undefined;
    }
  /** A successor has taken the journal over. */
  | { readonly kind: "seal" }
  | { readonly kind: "close"; readonly encryption?: Encryption | undefined };

/** Two lines: a header with the checksum, and the record. `writer` makes the bytes of two writers differ. */
export function encodeRecord(record: JournalRecord, writer: string): Buffer {
  const body = toJsonBytes(record);
  return joinLines([
    Buffer.from(JSON.stringify({ purlinJournal: JOURNAL_VERSION, writer, sha256: hashOf(body) })),
    body,
  ]);
}

/** What stays readable of a batch that is encrypted. Undefined for one that holds no state, and so is not. */
export function outlineOf(record: JournalRecord): JsonObject | undefined {
  if (record.kind === "change") {
    const { kind, remove, transaction } = record;
    return { kind, ...(remove && { remove }), ...(transaction && { transaction }) };
  }
  if (record.kind !== "open") return undefined;
  const { kind, base, update, entries } = record;
  return { kind, base, update: { kind: update.kind, stamp: update.stamp }, hasEntries: entries.length > 0 };
}

/** Undefined when the bytes are damaged. */
export function decodeRecord(data: Buffer, key: string): JournalRecord | undefined {
  if (isEncrypted(data)) return decodeOutline(data);
  const split = data.indexOf("\n");
  let header: unknown;
  try {
    header = JSON.parse(data.subarray(0, Math.max(split, 0)).toString());
  } catch {
    return undefined;
  }
  if (!isJsonObject(header)) return undefined;
  if (typeof header.purlinJournal === "number" && header.purlinJournal > JOURNAL_VERSION) {
    throw new PurlinError("STATE_TOO_NEW", `${key} is a journal of version ${header.purlinJournal}`, {
      hint: "Upgrade Purlin.",
    });
  }
  const body = data.subarray(split + 1);
  return header.sha256 === hashOf(body) ? (parseJsonBytes(body) as unknown as JournalRecord) : undefined;
}

function decodeOutline(data: Buffer): JournalRecord | undefined {
  const header = headerOf(data);
  const { hasEntries, ...outline } = header?.outline ?? {};
  if (!header || (outline.kind !== "open" && outline.kind !== "change")) return undefined;
  const encrypted = { key: header.key, data, hasEntries: hasEntries === true };
  return { ...outline, entries: [], encrypted } as unknown as JournalRecord;
}

export function newStamp(): string {
  const microseconds = BigInt(Math.round((performance.timeOrigin + performance.now()) * 1000));
  return String(microseconds * 1000n);
}
