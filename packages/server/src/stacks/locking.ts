// Every transaction that changes a stack or one of its updates locks the stack's row first.
import { type Actor, recordOnStack } from "../access/audit.js";
import { stackNotFound } from "../access/roles.js";
import { isId, type Queries } from "../database/database.js";
import type { StackRow, UpdateRow, UpdateStatus } from "../database/tables.js";
import { conflict, notFound } from "../refusal.js";
import { announceEnd } from "../webhooks/update-events.js";
import { loadState, openState } from "./journal.js";
import { changeStack, packState, publish, summaryOf } from "./snapshots.js";
import { removeUploads } from "./uploads.js";

export interface Locked extends Queries {
  readonly stack: StackRow;
  /** By the database's clock. */
  readonly now: number;
}

export async function lockStack(queries: Queries, id: string): Promise<Locked> {
  const { db, engine } = queries;
  const query = db.selectFrom("stacks").selectAll().select(engine.now.as("now")).where("id", "=", id);
  const found = await (engine.locksRows ? query.forUpdate() : query).executeTakeFirst();
  if (!found) throw stackNotFound();
  const { now, ...stack } = found;
  return { db, engine, stack, now };
}

export async function findUpdate({ db }: Queries, stack: StackRow, id: string): Promise<UpdateRow> {
  const query = db.selectFrom("updates").selectAll().where("id", "=", id).where("stack_id", "=", stack.id);
  const update = isId(id) && (await query.executeTakeFirst());
  if (!update) throw notFound("update");
  return update;
}

export async function changeUpdate({ db }: Queries, update: UpdateRow, changes: Partial<UpdateRow>): Promise<void> {
  await db.updateTable("updates").set(changes).where("id", "=", update.id).execute();
  Object.assign(update, changes);
}

/** Settles an update whose lease has run out, and gives it. One that is still at work is a conflict. */
export async function claimStack(locked: Locked, actor: Actor): Promise<UpdateRow | undefined> {
  const { stack, now } = locked;
  if (stack.active_update === null) return undefined;
  const active = await findUpdate(locked, stack, stack.active_update);
  // The Automation APIs recognize these words.
  if (active.lease_expires > now) throw conflict("Another update is currently in progress.", "STACK_LOCKED");
  await settle(locked, active, "failed");
  await recordOnStack(locked, actor, "update.expire", stack, { version: active.version });
  return active;
}

/**
 * Ends an update, publishes its journal, frees the stack and tells its webhooks. A journal that leads to invalid state
 * is published too, since it may be the only record of an object. The update then counts as failed.
 */
export async function settle(locked: Locked, update: UpdateRow, status: UpdateStatus): Promise<void> {
  await endUpdate(locked, update, status);
  await announceEnd(locked, locked.stack, update);
}

async function endUpdate(locked: Locked, update: UpdateRow, status: UpdateStatus): Promise<void> {
  const { stack } = locked;
  const ended = Math.min(locked.now, update.lease_expires || Infinity);
  if (stack.active_update !== update.id) return changeUpdate(locked, update, { status, ended });
  await removeUploads(locked, update.id);
  let isSound = true;
  if (update.batches > update.replay_from) {
    const packed = await packState(await openState(await loadState(locked, stack), stack));
    isSound = packed.problems.length === 0;
    await publish(locked, stack, packed);
  }
  if (status === "abandoned" && stack.snapshot === update.base) {
    await changeUpdate(locked, update, { status, ended, version: null, base: null });
    return changeStack(locked, stack, { active_update: null, version: stack.version - 1 });
  }
  const summary = { ...summaryOf(stack), lastUpdate: Math.floor(ended / 1000) };
  await changeUpdate(locked, update, {
    status: status === "abandoned" || (status === "succeeded" && !isSound) ? "failed" : status,
    ended,
    result: stack.snapshot,
    resource_count: summary.resourceCount,
  });
  await changeStack(locked, stack, { active_update: null, summary: JSON.stringify(summary) });
}
