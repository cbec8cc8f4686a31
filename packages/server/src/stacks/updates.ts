// What a user does with an update: announce it, start it, cancel it.
import { createHmac } from "node:crypto";
import { recordOnStack } from "../access/audit.js";
import { type Caller, hashOf } from "../access/tokens.js";
import { newId, type Queries } from "../database/database.js";
import type { Role, StackRow, UpdateRow } from "../database/tables.js";
import { conflict, Refusal } from "../refusal.js";
import { changeUpdate, claimStack, findUpdate, type Locked, settle } from "./locking.js";
import { admitUpdate } from "./run-rules.js";
import { changeStack, isValid } from "./snapshots.js";

export interface ConfigValue {
  readonly string: string;
  readonly secret?: boolean | undefined;
  readonly object?: boolean | undefined;
}

export interface UpdateDetails {
  readonly message: string;
  readonly environment: Readonly<Record<string, string>>;
  readonly config: Readonly<Record<string, ConfigValue>>;
}

export interface StartRequest {
  readonly tags?: Readonly<Record<string, string>> | null | undefined;
  readonly leaseSeconds: number;
}

export interface Started {
  readonly update: UpdateRow;
  readonly lease: string;
  /** The update before, if its lease ran out. */
  readonly expired: UpdateRow | undefined;
  readonly isStateValid: boolean;
}

/** How long previews, and other updates that history does not list, are kept. */
const UNLISTED_LIFE_MS = 7 * 24 * 3600 * 1000;

export function roleFor(kind: string): Role {
  return kind === "preview" ? "read" : "write";
}

export function detailsOf(update: Pick<UpdateRow, "details">): UpdateDetails {
  return JSON.parse(update.details) as UpdateDetails;
}

export async function createUpdate(
  { db }: Queries,
  stack: StackRow,
  caller: Pick<Caller, "name" | "tokenId">,
  kind: string,
  details: UpdateDetails,
): Promise<UpdateRow> {
  const update: UpdateRow = {
    id: newId(),
    stack_id: stack.id,
    kind,
    status: "not started",
    version: null,
    author: caller.name,
    token_id: caller.tokenId,
    details: JSON.stringify(details),
    changes: "{}",
    started: Date.now(),
    ended: null,
    lease_hash: null,
    lease_expires: 0,
    base: null,
    result: null,
    resource_count: 0,
    batches: 0,
    replay_from: 0,
    checkpoints: "",
  };
  await db
    .deleteFrom("updates")
    .where("stack_id", "=", stack.id)
    .where("version", "is", null)
    .where("started", "<", update.started - UNLISTED_LIFE_MS)
    .execute();
  await db.insertInto("updates").values(update).execute();
  return update;
}

/** Gives an update the stack and the next version. The stack has to be claimed. */
export async function activate(locked: Locked, update: UpdateRow): Promise<void> {
  const { stack, now } = locked;
  await admitUpdate(locked, stack, update);
  await changeStack(locked, stack, { active_update: update.id, version: stack.version + 1 });
  await changeUpdate(locked, update, { status: "running", started: now, version: stack.version, base: stack.snapshot });
}

export async function startUpdate(
  locked: Locked,
  caller: Caller,
  id: string,
  { tags, leaseSeconds }: StartRequest,
): Promise<Started> {
  const { stack, now } = locked;
  const update = await findUpdate(locked, stack, id);
  if (update.token_id !== caller.tokenId)
    throw new Refusal(403, "Forbidden: an update is started with the token that created it");
  // Derived, so that a repeated request gets the same lease although only its hash is stored.
  const lease = createHmac("sha256", caller.token).update(id).digest("hex");
  let expired: UpdateRow | undefined;
  if (update.status === "not started") {
    if (update.kind !== "preview") {
      expired = await claimStack(locked, caller);
      await activate(locked, update);
      if (tags) await changeStack(locked, stack, { tags: JSON.stringify(tags) });
    }
    await changeUpdate(locked, update, {
      status: "running",
      lease_hash: hashOf(lease),
      lease_expires: now + leaseSeconds * 1000,
    });
    await recordOnStack(locked, caller, "update.start", stack, { kind: update.kind, version: update.version });
  } else if (update.status !== "running" || update.lease_expires <= now) {
    throw conflict("this update has ended");
  }
  return { update, lease, expired, isStateValid: await isValid(locked, stack.snapshot) };
}

export async function cancelUpdate(locked: Locked, caller: Caller, id: string): Promise<void> {
  const update = await findUpdate(locked, locked.stack, id);
  if (update.status === "cancelled") return;
  if (update.ended !== null) throw conflict("The Update has already completed");
  await settle(locked, update, "cancelled");
  await recordOnStack(locked, caller, "update.cancel", locked.stack, { version: update.version });
}
