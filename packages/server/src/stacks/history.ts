import { EntryKind, type StoredDeployment, toJsonBytes } from "@purlin/model";
import { type Actor, recordOnStack } from "../access/audit.js";
import type { Queries } from "../database/database.js";
import type { StackRow, UpdateRow } from "../database/tables.js";
import { notFound } from "../refusal.js";
import { linesOf, loadBatches, loadState, type StoredState } from "./journal.js";
import { claimStack, type Locked } from "./locking.js";
import { loadSnapshot, openSnapshot } from "./snapshots.js";

export interface Page {
  readonly skip?: number | undefined;
  readonly limit?: number | undefined;
  readonly kinds?: readonly string[] | undefined;
}

/** With the database's clock, by which a lease is judged. */
export type ListedUpdate = UpdateRow & { readonly now: number };

/** Reports an update whose lease has run out as failed, although its row changes only when the next one starts. */
export function statusOf({ status, lease_expires: expires, now }: ListedUpdate): string {
  return status === "running" && expires <= now ? "failed" : status;
}

/** Newest first. */
export function listUpdates(
  { db, engine }: Queries,
  stack: StackRow,
  { skip = 0, limit = Number.MAX_SAFE_INTEGER, kinds }: Page,
): Promise<ListedUpdate[]> {
  return db
    .selectFrom("updates")
    .selectAll()
    .select(engine.now.as("now"))
    .where("stack_id", "=", stack.id)
    .where("version", "is not", null)
    .$if(kinds !== undefined, (query) => query.where("kind", "in", kinds ?? []))
    .orderBy("version", "desc")
    .limit(limit)
    .offset(skip)
    .execute();
}

export async function findVersion({ db, engine }: Queries, stack: StackRow, version: string): Promise<ListedUpdate> {
  const query = db.selectFrom("updates").selectAll().select(engine.now.as("now")).where("stack_id", "=", stack.id);
  const update = /^\d{1,9}$/.test(version) && (await query.where("version", "=", Number(version)).executeTakeFirst());
  if (!update) throw notFound("version of the stack", "VERSION_NOT_FOUND");
  return update;
}

/** The state that an update has left, or has reached so far. Without an update, the present one. */
export async function loadVersion(queries: Queries, stack: StackRow, update?: UpdateRow): Promise<StoredState> {
  if (update?.result) return { snapshot: await loadSnapshot(queries, update.result), batches: [] };
  // The row may be older than this transaction.
  const current = await queries.db.selectFrom("stacks").selectAll().where("id", "=", stack.id).executeTakeFirst();
  if (!current) throw notFound("stack", "STACK_NOT_FOUND");
  return loadState(queries, current);
}

/** Gives the JSON of each of an update's entries. The first writes the base, and a checkpoint appears as an entry that writes it. */
export async function readJournal(queries: Queries, stack: StackRow, update: UpdateRow): Promise<Buffer[]> {
  async function writing(id: string): Promise<Buffer> {
    const newSnapshot: StoredDeployment = (await openSnapshot(await loadSnapshot(queries, id), stack)).deployment;
    return toJsonBytes({ version: 1, kind: EntryKind.write, sequenceID: 0, operationID: 0, newSnapshot });
  }
  const { base, result, batches, replay_from: replayFrom } = update;
  const entries = await Promise.all((await loadBatches(queries, update.id, 0)).map(linesOf));
  const hadCheckpoint = result !== base && (batches === 0 || replayFrom > 0);
  return [
    ...(base ? [await writing(base)] : []),
    ...entries.flat(),
    ...(hadCheckpoint && result ? [await writing(result)] : []),
  ];
}

/** Gives the number of updates that it removed. */
export async function pruneHistory(locked: Locked, actor: Actor, keep: number): Promise<number> {
  const { db, stack } = locked;
  await claimStack(locked, actor);
  const removed = await db
    .deleteFrom("updates")
    .where("stack_id", "=", stack.id)
    .where("version", "<=", stack.version - keep)
    .returning("id")
    .execute();
  let unused = db.deleteFrom("snapshots").where("stack_id", "=", stack.id).where("id", "!=", stack.snapshot);
  for (const column of ["base", "result"] as const) {
    const used = db.selectFrom("updates").select(column).where("stack_id", "=", stack.id).where(column, "is not", null);
    unused = unused.where("id", "not in", used);
  }
  await unused.execute();
  await recordOnStack(locked, actor, "stack.prune", stack, { removed: removed.length });
  return removed.length;
}
