// What a stack's managed runs and its need for approval forbid. Every change of state passes through here.
import type { RunOperation, RunState } from "@purlin/model";
import type { Queries } from "../database/database.js";
import type { StackRow, UpdateRow } from "../database/tables.js";
import { conflict, Refusal } from "../refusal.js";

/** The kind of update that each operation makes. The others only preview. */
export const UPDATE_KINDS: Readonly<Partial<Record<RunOperation, string>>> = {
  update: "update",
  refresh: "refresh",
  destroy: "destroy",
  "remediate-drift": "update",
};

/** In these states a runner has the run. */
export const HELD_STATES: readonly RunState[] = ["taken", "running"];

/** Refuses an update that lacks an approval it needs, and records which run an update belongs to. */
export async function admitUpdate(queries: Queries, stack: StackRow, update: UpdateRow): Promise<void> {
  const { db } = queries;
  const run = await db
    .selectFrom("runs")
    .select(["id", "operation", "phase", "planned_version"])
    .where("state", "=", "running")
    .where("stack_id", "=", stack.id)
    .where("token_id", "=", update.token_id)
    .executeTakeFirst();
  if (run?.phase !== "apply") await refuseIfApprovalIsRequired(queries, stack);
  else if (update.kind !== UPDATE_KINDS[run.operation])
    throw new Refusal(403, `Forbidden: this run was approved for ${run.operation}, and not for ${update.kind}`);
  // This also keeps an approved run to one update.
  else if (run.planned_version !== stack.version)
    throw conflict("the stack has changed since this run was planned. Start another run.", "PLAN_STALE");
  if (run) await db.insertInto("run_updates").values({ update_id: update.id, run_id: run.id, outcome: null }).execute();
}

export async function refuseIfApprovalIsRequired({ db }: Queries, stack: StackRow): Promise<void> {
  const queues = db.selectFrom("run_queues").select("approver_role").where("stack_id", "=", stack.id);
  if (!(await queues.executeTakeFirst())?.approver_role) return;
  throw new Refusal(
    403,
    "Forbidden: this stack requires approval, so only an approved run changes it. Start one with --remote " +
      "--remote-inherit-settings, or have an administrator of the stack lift the requirement.",
  );
}

/** A job knows its stack by name, so the stack is neither renamed nor removed under it. */
export async function refuseIfRunIsHeld({ db }: Queries, stack: StackRow): Promise<void> {
  const held = db.selectFrom("runs").select("version").where("state", "in", HELD_STATES);
  const run = await held.where("stack_id", "=", stack.id).executeTakeFirst();
  if (run) throw conflict(`run ${run.version} of this stack is under way. Wait for it, or cancel it.`, "STACK_LOCKED");
}
