// What the holder of a lease may do. The lease is checked in the transaction that writes, under the stack's lock.
import { createHash } from "node:crypto";
import { joinLines, type StoredJournalEntry, toJsonBytes } from "@purlin/model";
import { recordOnStack } from "../access/audit.js";
import { allows, findWithRole } from "../access/roles.js";
import { hashOf, holderOf } from "../access/tokens.js";
import { isId, type Queries } from "../database/database.js";
import type { UpdateRow, UpdateStatus } from "../database/tables.js";
import { fullName, type StackName } from "../names.js";
import { Refusal, unauthorized } from "../refusal.js";
import type { State } from "../shapes.js";
import type { Instance } from "../instance.js";
import { changeUpdate, findUpdate, type Locked, lockStack, settle } from "./locking.js";
import { pack } from "./packing.js";
import { admitState, changeStack, isValid, type Packed, packState, publish, summaryOf } from "./snapshots.js";
import { roleFor } from "./updates.js";

/** A lease that the server has granted. Whether it is still valid is checked under the stack's lock. */
export interface Lease {
  readonly stackId: string;
  readonly updateId: string;
  readonly kind: string;
  readonly token: string;
}

export interface Leased extends Locked {
  readonly update: UpdateRow;
}

export interface Checkpoint {
  readonly packed: Packed;
  readonly force: boolean;
  /** Identifies the request, so that a repeat which arrives after a later checkpoint is dropped. */
  readonly digest: string | undefined;
}

const DIGESTS_KEPT = 64;

export async function findLease({ db }: Queries, stack: StackName, updateId: string, token = ""): Promise<Lease> {
  const query = db
    .selectFrom("updates")
    .innerJoin("stacks", "stacks.id", "stack_id")
    .select(["stack_id", "kind", "organization", "project", "name"])
    .where("updates.id", "=", updateId)
    .where("lease_hash", "=", hashOf(token));
  const found = isId(updateId) && (await query.executeTakeFirst());
  if (!found || fullName(found) !== fullName(stack)) throw unauthorized();
  return { stackId: found.stack_id, updateId, kind: found.kind, token };
}

export function demandWriter(lease: Lease): void {
  if (lease.kind === "preview") throw new Refusal(403, "Forbidden: a preview cannot change the state");
}

/** Locks the stack for this transaction, and fails unless the lease is still valid. */
export async function fence(queries: Queries, lease: Lease): Promise<Leased> {
  const leased = await lockUpdate(queries, lease);
  demandHeld(leased);
  return leased;
}

async function lockUpdate(queries: Queries, { stackId, updateId }: Lease): Promise<Leased> {
  const locked = await lockStack(queries, stackId);
  return { ...locked, update: await findUpdate(locked, locked.stack, updateId) };
}

function demandHeld({ update: { status, lease_expires: expires }, now }: Leased): void {
  if (status === "cancelled") throw leaseLost("the update has been cancelled");
  if (expires <= now) throw leaseLost("the update's lease has run out");
  if (status !== "running") throw leaseLost("the update has ended");
}

function leaseLost(why: string): Refusal {
  return new Refusal(403, `Forbidden: ${why}`, "LEASE_LOST");
}

/** Gives when the lease now ends. */
export async function renewLease(leased: Leased, seconds: number): Promise<number> {
  const { stack, update, now } = leased;
  const author = await holderOf(leased, "id", update.token_id);
  if (!author || !allows((await findWithRole(leased, author, stack))?.role, roleFor(update.kind)))
    throw leaseLost("the token that started the update no longer allows it");
  await changeUpdate(leased, update, { lease_expires: Math.max(update.lease_expires, now + seconds * 1000) });
  return update.lease_expires;
}

export async function appendEntries(
  { database, outlines }: Instance,
  lease: Lease,
  entries: readonly StoredJournalEntry[],
): Promise<void> {
  const advanced = await database.write(async (queries) => {
    const leased = await fence(queries, lease);
    const { db, stack, update } = leased;
    const outline = await outlines.take(leased, stack, update);
    const lines: Buffer[] = [];
    let secretsProvider;
    for (const entry of entries) {
      const line = toJsonBytes(entry);
      if (!outline.note(entry, line)) continue;
      outline.apply(entry);
      lines.push(line);
      secretsProvider = entry.secretsProvider ?? entry.newSnapshot?.secrets_providers ?? secretsProvider;
    }
    if (lines.length === 0) return outline;
    const batch = { update_id: update.id, position: update.batches, data: await pack(joinLines(lines)) };
    await db.insertInto("journal").values(batch).execute();
    await changeUpdate(leased, update, { batches: ++outline.batches });
    if (secretsProvider)
      await changeStack(leased, stack, { summary: JSON.stringify({ ...summaryOf(stack), secretsProvider }) });
    return outline;
  });
  outlines.keep(lease.updateId, advanced);
}

export async function prepareCheckpoint(state: State, force: boolean): Promise<Checkpoint> {
  const packed = await packState(state);
  // Only the time in it tells a state that has come round again from a request that is repeated.
  const digest =
    state.deployment.manifest?.time && createHash("sha256").update(packed.data).digest("base64").slice(0, 22);
  return { packed, force, digest };
}

export async function saveCheckpoint(leased: Leased, { packed, force, digest }: Checkpoint): Promise<void> {
  const { db, stack, update } = leased;
  const digests = update.checkpoints.split(" ");
  if (digest && digests.includes(digest)) return;
  await admitState(leased, stack, packed, force);
  if (stack.snapshot !== update.base) await db.deleteFrom("snapshots").where("id", "=", stack.snapshot).execute();
  await publish(leased, stack, packed);
  const checkpoints = [...digests, digest].slice(-DIGESTS_KEPT).join(" ");
  await changeUpdate(leased, update, { replay_from: update.batches, checkpoints });
}

/** Gives whether the state that the update has left is valid. */
export async function completeUpdate(
  { database, outlines }: Instance,
  lease: Lease,
  ending: { status: UpdateStatus; changes: Readonly<Record<string, number>> | undefined; address: string },
): Promise<boolean> {
  outlines.forget(lease.updateId);
  return database.write(async (queries) => {
    const leased = await lockUpdate(queries, lease);
    const { stack, update } = leased;
    // Only its holder ends an update before the lease does, unless it is cancelled.
    const isRepeated = update.ended !== null && update.ended < update.lease_expires && update.status !== "cancelled";
    if (!isRepeated) {
      demandHeld(leased);
      if (ending.changes) await changeUpdate(leased, update, { changes: JSON.stringify(ending.changes) });
      await settle(leased, update, ending.status);
      const { status, version, author } = update;
      await recordOnStack(leased, { name: author, address: ending.address }, "update.end", stack, { status, version });
    }
    return update.result === null || (await isValid(leased, update.result));
  });
}
