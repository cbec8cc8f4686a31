// While a stack or its organization is paused, runs are queued but not taken. Jobs that are under way go on.
import type { RunQueue } from "@purlin/model";
import { type Actor, record, recordOnStack } from "../access/audit.js";
import type { Queries } from "../database/database.js";
import type { StackRow } from "../database/tables.js";
import type { Locked } from "../stacks/locking.js";
import { changeQueue, queueOf } from "./rows.js";

export async function pausesOf(
  queries: Queries,
  stack: StackRow,
): Promise<Pick<RunQueue, "paused" | "stackPaused" | "organizationPaused">> {
  const stackPaused = (await queueOf(queries, stack)).is_paused === 1;
  const paused = queries.db
    .selectFrom("paused_organizations")
    .selectAll()
    .where("organization", "=", stack.organization);
  const organizationPaused = (await paused.executeTakeFirst()) !== undefined;
  return { paused: stackPaused || organizationPaused, stackPaused, organizationPaused };
}

export async function pauseStack(locked: Locked, actor: Actor, isPaused: boolean): Promise<void> {
  await changeQueue(locked, { is_paused: Number(isPaused) });
  await recordOnStack(locked, actor, isPaused ? "runs.pause" : "runs.resume", locked.stack);
}

export async function pauseOrganization(
  queries: Queries,
  actor: Actor,
  organization: string,
  isPaused: boolean,
): Promise<void> {
  const { db } = queries;
  await (isPaused
    ? db
        .insertInto("paused_organizations")
        .values({ organization })
        .onConflict((clash) => clash.doNothing())
        .execute()
    : db.deleteFrom("paused_organizations").where("organization", "=", organization).execute());
  await record(queries, actor, isPaused ? "runs.pause" : "runs.resume", organization, {});
}
