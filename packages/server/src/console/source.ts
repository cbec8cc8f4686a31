// The stacks that a user may see, as the console's views read them.
import { resolveReferences, type Source, type StackFacts, type StackIndex, type UpdateBrief } from "@purlin/console";
import { parseJsonBytes } from "@purlin/model";
import { sql } from "kysely";
import { organizationsOf } from "../access/accounts.js";
import { allows } from "../access/roles.js";
import type { Database } from "../database/database.js";
import type { UserCall } from "../http/route.js";
import { fullName } from "../names.js";
import { runOverviews } from "../runs/drift.js";
import { type ListedStack, listStacks, tagsOf } from "../stacks/catalog.js";
import { type PackedIndex, packIndex, saveIndex } from "../stacks/indexes.js";
import { lockStack } from "../stacks/locking.js";
import { unpack } from "../stacks/packing.js";
import { loadSnapshot, openSnapshot, summaryOf } from "../stacks/snapshots.js";
import { briefOf } from "./stack-source.js";

type Seen = Omit<ListedStack, "isBusy">;

const UPDATES_SHOWN = 8;

export function sourceFor({ instance: { database }, caller }: UserCall): Source {
  async function* pages(): AsyncIterable<ListedStack[]> {
    let page: Awaited<ReturnType<typeof listStacks>> | undefined;
    do {
      page = await listStacks(database, caller, { continuationToken: page?.continuationToken });
      yield page.stacks;
    } while (page.continuationToken);
  }
  return {
    session: async () => ({
      user: caller.name,
      isAdmin: caller.isAdmin,
      organizations: await organizationsOf(database, caller),
    }),

    async stacks() {
      const listed = [];
      for await (const page of pages()) {
        const viewed = page.filter(({ role }) => allows(role, "view"));
        const references = await readIndexes(database, viewed, "refers_to");
        for (const [at, facts] of (await factsOf(database, page)).entries()) {
          const names = JSON.parse(references.get(page[at]?.id ?? "") ?? "[]") as string[];
          listed.push({ ...facts, references: resolveReferences(names, facts.name) });
        }
      }
      return listed;
    },

    async *indexes() {
      for await (const page of pages()) {
        const viewed = page.filter(({ role }) => allows(role, "view"));
        const packed = await readIndexes(database, viewed, "data");
        yield* await Promise.all(
          viewed.map(async (stack) => {
            const data = packed.get(stack.id);
            return {
              stack: fullName(stack),
              index: data && (parseJsonBytes(await unpack(data)) as unknown as StackIndex["resources"]),
            };
          }),
        );
      }
    },
  };
}

/** A role that sees only outputs gets no history. */
export async function factsOf(database: Database, stacks: readonly Seen[]): Promise<StackFacts[]> {
  const ids = stacks.filter(({ role }) => allows(role, "view")).map(({ id }) => id);
  const updates = await latestUpdates(database, ids);
  const runs = await runOverviews(database, ids);
  return stacks.map((stack) => {
    const { hasDrift, queued, running = 0, awaitingApproval } = runs.get(stack.id) ?? {};
    const own = updates.get(stack.id) ?? [];
    return {
      name: fullName(stack),
      role: stack.role,
      resourceCount: summaryOf(stack).resourceCount,
      tags: tagsOf(stack),
      isRunning: own[0]?.result === "running" || running > 0,
      hasDrifted: hasDrift,
      queuedRuns: queued,
      awaitsApproval: awaitingApproval !== undefined,
      updates: own,
    };
  });
}

async function latestUpdates({ db, engine }: Database, ids: readonly string[]): Promise<Map<string, UpdateBrief[]>> {
  const latest = new Map(ids.map((id): [string, UpdateBrief[]] => [id, []]));
  if (ids.length === 0) return latest;
  const rows = await db
    .selectFrom("stacks")
    .innerJoin("updates", "stack_id", "stacks.id")
    .select([
      "stack_id",
      "updates.id",
      "kind",
      "updates.version",
      "status",
      "started",
      "ended",
      "lease_expires",
      engine.now.as("now"),
    ])
    .where("stacks.id", "in", ids)
    .where((where) => where("updates.version", ">", where("stacks.version", "-", UPDATES_SHOWN)))
    .orderBy("updates.version", "desc")
    .execute();
  for (const row of rows) latest.get(row.stack_id)?.push(briefOf(row));
  return latest;
}

/** Gives one column of each stack's index. A stack from an older database gets its index here, once. */
async function readIndexes<Column extends "refers_to" | "data">(
  database: Database,
  stacks: readonly Seen[],
  column: Column,
): Promise<Map<string, PackedIndex[Column]>> {
  if (stacks.length === 0) return new Map();
  const rows = await database.db
    .selectFrom("stack_indexes")
    .innerJoin("stacks", (join) =>
      join.onRef("id", "=", "stack_id").onRef("stacks.snapshot", "=", "stack_indexes.snapshot"),
    )
    .select(["stack_id", sql<PackedIndex[Column]>`${sql.ref(column)}`.as("value")])
    .where(
      "stack_id",
      "in",
      stacks.map(({ id }) => id),
    )
    .execute();
  const found = new Map(rows.map((row) => [row.stack_id, row.value as PackedIndex[Column]]));
  for (const { id } of stacks.filter((stack) => !found.has(stack.id))) {
    // One stack that is damaged, or has just been removed, must not hide the others. The search names it.
    const index = await buildIndex(database, id).catch(() => undefined);
    if (index) found.set(id, index[column]);
  }
  return found;
}

function buildIndex(database: Database, id: string): Promise<PackedIndex> {
  return database.write(async (queries) => {
    const { stack } = await lockStack(queries, id);
    const index = await packIndex((await openSnapshot(await loadSnapshot(queries, stack.snapshot), stack)).deployment);
    await saveIndex(queries, id, stack.snapshot, index);
    return index;
  });
}
