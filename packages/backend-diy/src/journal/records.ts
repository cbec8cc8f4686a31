import {
  isJsonObject,
  joinLines,
  type JsonObject,
  parseJsonBytes,
  PurlinError,
  type StoredJournalEntry,
  toJsonBytes,
} from "@purlin/model";
import { hashOf } from "../checkpoint/find.js";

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

export interface Change {
  readonly kind: "change";
  readonly entries: readonly StoredJournalEntry[];
  /** The stack ceases to exist. */
  readonly remove?: boolean;
  /** The change counts only if this transaction is committed. */
  readonly transaction?: string;
}

export interface Opening {
  readonly kind: "open";
  readonly update: UpdateInfo;
  /** The checkpoint that the entries start from. Null for a stack that does not exist yet. */
  readonly base: { readonly hash: string; readonly version: string } | null;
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
    }
  /** A successor has taken the journal over. */
  | { readonly kind: "seal" }
  | { readonly kind: "close" };

/** Two lines: a header with the checksum, and the record. `writer` makes the bytes of two writers differ. */
export function encodeRecord(record: JournalRecord, writer: string): Buffer {
  const body = toJsonBytes(record);
  return joinLines([
    Buffer.from(JSON.stringify({ purlinJournal: JOURNAL_VERSION, writer, sha256: hashOf(body) })),
    body,
  ]);
}

/** Undefined when the bytes are damaged. */
export function decodeRecord(data: Buffer, key: string): JournalRecord | undefined {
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

export function newStamp(): string {
  const microseconds = BigInt(Math.round((performance.timeOrigin + performance.now()) * 1000));
  return String(microseconds * 1000n);
}
