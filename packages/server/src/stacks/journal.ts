// The state of a stack is its snapshot, with the journal of its active update replayed over it.
import {
  createManifest,
  type Json,
  parseJsonBytes,
  Replayer,
  splitLines,
  type StoredJournalEntry,
} from "@purlin/model";
import { pieceOfData, readPieces } from "../database/blobs.js";
import type { Queries } from "../database/database.js";
import type { SnapshotRow, StackRow } from "../database/tables.js";
import type { StackName } from "../names.js";
import type { State } from "../shapes.js";
import { unpack } from "./packing.js";
import { loadSnapshot, openSnapshot } from "./snapshots.js";

/** A snapshot and its journal, still compressed, so that a transaction need not last while it is replayed. */
export interface StoredState {
  readonly snapshot: SnapshotRow;
  readonly batches: readonly Uint8Array[];
}

export async function loadBatches({ db }: Queries, updateId: string, from: number): Promise<Uint8Array[]> {
  const rows = await db
    .selectFrom("journal")
    .select(["update_id", "position", pieceOfData().as("data")])
    .where("update_id", "=", updateId)
    .where("position", ">=", from)
    .orderBy("position")
    .execute();
  const batches: Uint8Array[] = [];
  for (const { data, ...key } of rows) batches.push(Buffer.concat(await readPieces(db, "journal", key, data)));
  return batches;
}

export async function linesOf(batch: Uint8Array): Promise<Buffer[]> {
  return splitLines(await unpack(batch));
}

export async function loadState(queries: Queries, stack: StackRow): Promise<StoredState> {
  const snapshot = await loadSnapshot(queries, stack.snapshot);
  if (stack.active_update === null) return { snapshot, batches: [] };
  const update = await queries.db
    .selectFrom("updates")
    .select("replay_from")
    .where("id", "=", stack.active_update)
    .executeTakeFirstOrThrow();
  return { snapshot, batches: await loadBatches(queries, stack.active_update, update.replay_from) };
}

export async function openState({ snapshot, batches }: StoredState, stack: StackName): Promise<State> {
  const base = await openSnapshot(snapshot, stack);
  if (batches.length === 0) return base;
  const replayer = new Replayer<Json>(base.deployment, { lenient: true });
  let { hasByteStrings } = base;
  for (const batch of batches) {
    for (const line of await linesOf(batch)) {
      const entry = parseJsonBytes(line) as unknown as StoredJournalEntry;
      replayer.apply(entry);
      hasByteStrings ||= entry.requiresByteString === true;
    }
  }
  return { deployment: { ...replayer.deployment(), manifest: createManifest(new Date()) }, hasByteStrings };
}
