// The original server may have gone on after its backup. So what waits in a backup may have been done or withdrawn since.
import { OPERATOR } from "../access/audit.js";
import type { Queries } from "../database/database.js";
import { lockStack } from "../stacks/locking.js";
import { endRun } from "./ending.js";
import { findRun } from "./rows.js";
import { pauseSchedule } from "./schedules.js";

const REASON = "the server was restored from a backup, and this run may have been done since. Start another run.";

/** Cancels the runs that wait, and pauses the schedules whose single time has passed. Running ones fail by their leases. */
export async function stopRestoredWork(queries: Queries): Promise<void> {
  const { db, engine } = queries;
  const runs = db.selectFrom("runs").where("state", "in", ["queued", "taken", "awaiting-approval"]);
  for (const { id, stack_id: stackId } of await runs.select(["id", "stack_id"]).execute()) {
    const locked = await lockStack(queries, stackId);
    await endRun(locked, await findRun(locked, locked.stack, id), "cancelled", REASON, OPERATOR);
  }
  const schedules = db.selectFrom("schedules").where("cron", "is", null).where("next_time", "<=", engine.now);
  for (const { id, stack_id: stackId } of await schedules.select(["id", "stack_id"]).execute())
    await pauseSchedule(await lockStack(queries, stackId), OPERATOR, id, true);
}
