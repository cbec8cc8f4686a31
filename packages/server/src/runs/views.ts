// Describes runs as Pulumi's routes do.
import type { Run, RunList, RunUpdate } from "@purlin/model";
import type { Queries } from "../database/database.js";
import type { StackRow, UpdateRow } from "../database/tables.js";
import { type ListedUpdate, statusOf } from "../stacks/history.js";
import { UPDATE_KINDS } from "../stacks/run-rules.js";
import { detailsOf } from "../stacks/updates.js";
import { STATUSES } from "./announce.js";
import { pausesOf } from "./pauses.js";
import { isOpen, latestRunVersion, type RunRecord, timeOf, toRecord } from "./rows.js";

export interface Page {
  /** From 1. */
  readonly page: number;
  readonly pageSize: number;
}

export interface RunPage extends Page {
  readonly sort: "created" | "modified" | "version";
  readonly asc: boolean;
}

export function userInfo(name: string): Run["requestedBy"] {
  return { name, githubLogin: name, avatarUrl: "" };
}

/** Pulumi follows the first, so the update that does the run's operation comes before any other. */
export async function updatesOfRun({ db, engine }: Queries, run: RunRecord): Promise<ListedUpdate[]> {
  const updates = await db
    .selectFrom("run_updates")
    .innerJoin("updates", "updates.id", "update_id")
    .selectAll("updates")
    .select(engine.now.as("now"))
    .where("run_id", "=", run.id)
    .orderBy("updates.id", "desc")
    .execute();
  const rank = ({ kind }: UpdateRow): number => Number(kind !== UPDATE_KINDS[run.operation]);
  return updates.sort((a, b) => rank(a) - rank(b));
}

export function describeRunUpdate(update: ListedUpdate): RunUpdate {
  const { message, environment } = detailsOf(update);
  const status = statusOf(update);
  return {
    id: update.id,
    updateID: update.id,
    version: update.version ?? 0,
    kind: update.kind,
    result: status === "running" ? "in-progress" : status === "succeeded" ? status : "failed",
    startTime: Math.floor(update.started / 1000),
    endTime: Math.floor((update.ended ?? 0) / 1000),
    message,
    environment,
  };
}

/** Returns a function that describes the runs of one stack. */
export async function describerOf(queries: Queries, stack: StackRow): Promise<(run: RunRecord) => Promise<Run>> {
  const latestVersion = await latestRunVersion(queries, stack.id);
  const { paused } = await pausesOf(queries, stack);
  return async (run) => {
    const { details, state } = run;
    const { reason, source, commit, resourceChanges, decision } = details;
    return {
      id: run.id,
      version: run.version,
      latestVersion,
      created: timeOf(run.created),
      modified: timeOf(run.modified),
      status: STATUSES[state],
      pulumiOperation: run.operation,
      requestedBy: userInfo(details.requestedBy),
      projectName: stack.project,
      stackName: stack.name,
      initiator: details.initiator,
      paused: paused && state === "queued",
      agentPool: { id: run.pool_id, name: details.poolName },
      jobs: details.jobs,
      updates: (await updatesOfRun(queries, run)).map(describeRunUpdate),
      purlin: {
        state,
        reason,
        source,
        commit,
        resourceChanges,
        decision,
        needsApproval: run.phase !== "whole",
        isCancelling: isOpen(run) && details.cancelReason !== undefined,
        runner: details.hold?.runner,
      },
    };
  };
}

/** Lists the runs of one stack, or of a whole organization. */
export async function listRuns(
  queries: Queries,
  owner: StackRow | string,
  { page, pageSize, sort, asc }: RunPage,
): Promise<RunList> {
  const { db } = queries;
  const stacks = db.selectFrom("stacks");
  const owned =
    typeof owner === "string" ? stacks.where("organization", "=", owner) : stacks.where("id", "=", owner.id);
  const runs = db.selectFrom("runs").where("stack_id", "in", owned.select("id"));
  const { total } = await runs.select(db.fn.countAll().as("total")).executeTakeFirstOrThrow();
  const direction = asc ? "asc" : "desc";
  const ordered = runs.selectAll().orderBy(sort, direction).orderBy("version", direction).orderBy("id", direction);
  const describers = new Map<string, (run: RunRecord) => Promise<Run>>();
  const deployments: Run[] = [];
  for (const row of await ordered
    .limit(pageSize)
    .offset((page - 1) * pageSize)
    .execute()) {
    const describe =
      describers.get(row.stack_id) ??
      (await describerOf(queries, await stacks.selectAll().where("id", "=", row.stack_id).executeTakeFirstOrThrow()));
    describers.set(row.stack_id, describe);
    deployments.push(await describe(toRecord(row)));
  }
  return { deployments, itemsPerPage: pageSize, total: Number(total) };
}
