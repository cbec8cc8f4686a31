// One stack of the database, as the console's views read it.
import type { RecordedUpdate, Result, StackSource, StateHandle, UpdateBrief } from "@purlin/console";
import { type Database, isId } from "../database/database.js";
import type { StackRow, UpdateRow } from "../database/tables.js";
import { eventsOf } from "../stacks/events.js";
import { type ListedUpdate, loadVersion } from "../stacks/history.js";
import { openState } from "../stacks/journal.js";
import { loadSnapshot, mayHaveSecretIds, openSnapshot } from "../stacks/snapshots.js";
import { detailsOf } from "../stacks/updates.js";

type Timed = Pick<ListedUpdate, "id" | "kind" | "version" | "status" | "started" | "ended" | "lease_expires" | "now">;

export function briefOf(update: Timed): UpdateBrief {
  return {
    id: String(update.version ?? update.id),
    kind: update.kind,
    result: resultOf(update),
    started: update.started,
  };
}

function resultOf({ status, ended, lease_expires: expires, now }: Timed): Result {
  // An update whose lease runs out is recorded as having failed at that moment.
  const isLost = status === "running" ? expires <= now : status === "failed" && ended === expires;
  return isLost ? "lost" : status;
}

export function stackSource(database: Database, stack: StackRow): Omit<StackSource, "facts"> {
  const { db, engine } = database;
  const updates = db.selectFrom("updates").selectAll().select(engine.now.as("now")).where("stack_id", "=", stack.id);

  function snapshot(id: string): StateHandle {
    return {
      key: id,
      mayHaveSecretIds: async () => mayHaveSecretIds(await loadSnapshot(database, id)),
      read: async () => (await openSnapshot(await loadSnapshot(database, id), stack)).deployment,
    };
  }
  /** A running update may replace the snapshot at any time, so this reads the stack's row again. */
  function current(active: Pick<UpdateRow, "batches"> | undefined): StateHandle {
    return {
      key: `${stack.snapshot} ${stack.active_update} ${active?.batches}`,
      read: async () =>
        (await openState(await database.read((queries) => loadVersion(queries, stack)), stack)).deployment,
    };
  }
  function recorded(update: ListedUpdate): RecordedUpdate {
    const { message, environment, config } = detailsOf(update);
    const brief = briefOf(update);
    const ended = update.ended ?? (brief.result === "lost" ? update.lease_expires : undefined);
    return {
      facts: {
        ...brief,
        ended,
        message,
        author: update.author,
        counts: JSON.parse(update.changes) as Record<string, number>,
      },
      updateId: update.id,
      config: Object.entries(config).map(([key, value]) => ({ key, text: value.secret ? undefined : value.string })),
      origin: environment,
      before: update.base ? snapshot(update.base) : undefined,
      after: update.result ? snapshot(update.result) : update.id === stack.active_update ? current(update) : undefined,
      events: eventsOf(database, update.id),
    };
  }
  return {
    async current() {
      if (stack.active_update === null) return snapshot(stack.snapshot);
      return current(await updates.where("id", "=", stack.active_update).executeTakeFirst());
    },
    async updates({ skip, limit, previews }) {
      const chosen = previews
        ? updates.where("version", "is", null).where("status", "!=", "not started").orderBy("id", "desc")
        : updates.where("version", "is not", null).orderBy("version", "desc");
      return (await chosen.limit(limit).offset(skip).execute()).map(recorded);
    },
    async update(id) {
      const named = isId(id)
        ? updates.where("id", "=", id)
        : /^\d{1,9}$/.test(id) && updates.where("version", "=", Number(id));
      const update = named && (await named.executeTakeFirst());
      return update ? recorded(update) : undefined;
    },
  };
}
