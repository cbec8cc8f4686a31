import { createManifest, renameStackIn } from "@purlin/model";
import { type Actor, recordOnStack } from "../access/audit.js";
import type { Caller } from "../access/tokens.js";
import { newId, onClash } from "../database/database.js";
import type { StackRow } from "../database/tables.js";
import { checkName, fullName, type StackName } from "../names.js";
import { badRequest, conflict } from "../refusal.js";
import type { State } from "../shapes.js";
import type { Instance } from "../instance.js";
import { queueEvent } from "../webhooks/queue.js";
import { listUpdates } from "./history.js";
import { loadState, openState } from "./journal.js";
import { claimStack, type Locked, settle } from "./locking.js";
import { refuseIfApprovalIsRequired, refuseIfRunIsHeld } from "./run-rules.js";
import {
  admitState,
  changeStack,
  loadSnapshot,
  type Packed,
  packState,
  publish,
  refuseInvalid,
  withKeyRenamed,
} from "./snapshots.js";
import { activate, createUpdate } from "./updates.js";

export async function createStack(
  { database, masterKeys }: Instance,
  caller: Caller,
  name: StackName,
  { tags, state }: { tags: Readonly<Record<string, string>>; state: State | undefined },
): Promise<void> {
  checkNames(name);
  const deployment = { manifest: createManifest(new Date()), ...state?.deployment };
  const packed = await packState({ hasByteStrings: false, ...state, deployment });
  refuseInvalid(packed);
  const id = newId();
  const stack: StackRow = {
    ...name,
    ...(await masterKeys.wrap(id)),
    id,
    tags: JSON.stringify(tags),
    summary: "{}",
    version: 0,
    snapshot: "",
    active_update: null,
  };
  await database.write(async (queries) => {
    await queries.db.insertInto("stacks").values(stack).execute().catch(explainClash(name));
    await publish(queries, stack, { ...packed, summary: { ...packed.summary, lastUpdate: undefined } });
    await recordOnStack(queries, caller, "stack.create", stack);
    await queueEvent(queries, stack, { name: "stack_created", user: caller.name, fields: { action: "created" } });
  });
}

export async function removeStack(locked: Locked, caller: Caller, force: boolean): Promise<void> {
  // A new stack of the same name would need no approval.
  await refuseIfApprovalIsRequired(locked, locked.stack);
  await dropStack(locked, caller, force);
}

/** Removes the stack for a caller who has seen to any approval that this needs. */
export async function dropStack(locked: Locked, caller: Actor, force: boolean): Promise<void> {
  const { db, stack } = locked;
  await refuseIfRunIsHeld(locked, stack);
  await claimStack(locked, caller);
  if (!force) {
    const { deployment } = await openState(await loadState(locked, stack), stack);
    // Pulumi recognizes these words.
    if (deployment.resources?.length || deployment.pending_operations?.some(({ type }) => type === "creating"))
      throw badRequest("Stack still contains resources.", "STACK_NOT_EMPTY");
  }
  await db.deleteFrom("stacks").where("id", "=", stack.id).execute();
  await recordOnStack(locked, caller, "stack.remove", stack, { force });
  await queueEvent(locked, stack, { name: "stack_deleted", user: caller.name, fields: { action: "deleted" } });
}

export async function renameStack(locked: Locked, caller: Caller, project: string, name: string): Promise<void> {
  const { stack } = locked;
  const from = fullName(stack);
  const to = { organization: stack.organization, project, name };
  checkNames(to);
  if (from === fullName(to)) throw conflict(`the stack ${from} already exists`, "STACK_EXISTS");
  await refuseIfRunIsHeld(locked, stack);
  await claimStack(locked, caller);
  const state = await openState(await loadState(locked, stack), stack);
  const deployment = withKeyRenamed(renameStackIn(state.deployment, { project, stack: name }), from, to);
  await changeStack(locked, stack, to).catch(explainClash(to));
  await rewrite(locked, caller, "rename", await packState({ ...state, deployment }));
  await recordOnStack(locked, caller, "stack.rename", stack, { from });
}

/** Gives the ID of the update that history has for it. */
export async function importState(locked: Locked, caller: Caller, packed: Packed, force: boolean): Promise<string> {
  const { stack } = locked;
  await claimStack(locked, caller);
  await admitState(locked, stack, packed, force);
  const [latest] = await listUpdates(locked, stack, { limit: 1 });
  const mayBeRepeated = latest?.kind === "import" && latest.token_id === caller.tokenId;
  if (mayBeRepeated && packed.data.equals((await loadSnapshot(locked, stack.snapshot)).data)) return latest.id;
  const id = await rewrite(locked, caller, "import", packed);
  await recordOnStack(locked, caller, "stack.import", stack, { version: stack.version, force });
  return id;
}

/** Replaces the state in an update that starts and ends in this transaction, and so needs no lease. */
async function rewrite(locked: Locked, caller: Caller, kind: string, packed: Packed): Promise<string> {
  const update = await createUpdate(locked, locked.stack, caller, kind, { message: "", environment: {}, config: {} });
  await activate(locked, update);
  await publish(locked, locked.stack, packed);
  await settle(locked, update, "succeeded");
  return update.id;
}

function checkNames({ project, name }: StackName): void {
  checkName("project", project);
  checkName("stack", name);
}

function explainClash(name: StackName): (error: unknown) => never {
  return onClash(() => conflict(`the stack ${fullName(name)} already exists`, "STACK_EXISTS"));
}
