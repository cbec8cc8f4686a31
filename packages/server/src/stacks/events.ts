import { type EventSource, type Note, notesOf } from "@purlin/console";
import { type EngineEvent, isJsonObject, type JsonObject, mapValues, maskSecrets, parseJsonBytes } from "@purlin/model";
import { hashOf } from "../access/tokens.js";
import type { Queries } from "../database/database.js";
import { announceViolations } from "../webhooks/update-events.js";
import type { Leased } from "./leases.js";
import { changeUpdate } from "./locking.js";
import { pack, unpack } from "./packing.js";
import { closingEvents, isClosing, type JobOutcome } from "./run-events.js";

export type Event = JsonObject & { readonly sequence: number };

const BATCHES_IN_A_PAGE = 100;
/** The summary is the last event but one. */
const CLOSING_BATCHES = 2;

export async function recordEvents(leased: Leased, given: readonly Event[]): Promise<void> {
  const events = maskSecrets(given);
  const [first] = events;
  if (!first) return;
  const text = JSON.stringify(events);
  const { numInsertedOrUpdatedRows: inserted } = await leased.db
    .insertInto("events")
    .values({
      update_id: leased.update.id,
      first_sequence: first.sequence,
      digest: hashOf(text),
      data: await pack(text),
      progress: JSON.stringify(events.flatMap(notesOf)),
    })
    .onConflict((clash) => clash.doNothing())
    .executeTakeFirst();
  if (inserted) await announceViolations(leased, leased.stack, leased.update, events);
  // This is the only way in which Pulumi tells what an update has changed.
  const summary = events.findLast(({ summaryEvent }) => summaryEvent)?.summaryEvent;
  const counts = isJsonObject(summary) ? summary.resourceChanges : undefined;
  if (!isJsonObject(counts)) return;
  const changes = mapValues(counts, (count) => (Number.isInteger(count) ? count : undefined));
  await changeUpdate(leased, leased.update, { changes: JSON.stringify(changes) });
}

/** `from` is the continuation token of the page before. The events of a run's update go on until its job has ended. */
export async function readEvents(
  { db }: Queries,
  updateId: string,
  from = 0,
): Promise<{ events: Event[]; continuationToken?: string | undefined }> {
  // Read first: once a job has ended, all its events are stored.
  const job = await db.selectFrom("run_updates").select("outcome").where("update_id", "=", updateId).executeTakeFirst();
  const batches = db.selectFrom("events").select(["first_sequence", "data"]).where("update_id", "=", updateId);
  const rows = await batches
    .where("first_sequence", ">=", from)
    .orderBy("first_sequence")
    .limit(BATCHES_IN_A_PAGE)
    .execute();
  const events = (await eventsIn(rows)).filter((event) => !job || !isClosing(event));
  if (rows.length === BATCHES_IN_A_PAGE || job?.outcome === null)
    return { events, continuationToken: String((rows.at(-1)?.first_sequence ?? from - 1) + 1) };
  if (!job) return { events };
  const latest = await batches.orderBy("first_sequence", "desc").limit(CLOSING_BATCHES).execute();
  const outcome = JSON.parse(job.outcome) as JobOutcome;
  return {
    events: [...events, ...closingEvents(await eventsIn(latest.reverse()), outcome, Math.floor(Date.now() / 1000))],
  };
}

async function eventsIn(rows: readonly { data: Uint8Array }[]): Promise<Event[]> {
  return (await Promise.all(rows.map(async ({ data }) => parseJsonBytes(await unpack(data)) as Event[]))).flat();
}

/** Gives the console an update's events. It reads their notes first, and then only the batches that it needs. */
export function eventsOf({ db }: Queries, updateId: string): EventSource {
  const batches = db.selectFrom("events").where("update_id", "=", updateId);
  const batchOf = new Map<number, number>();
  return {
    async notes() {
      const rows = await batches.select(["first_sequence", "progress"]).execute();
      const notes = rows.flatMap(({ first_sequence: batch, progress }) => {
        const own = JSON.parse(progress) as Note[];
        for (const { sequence } of own) batchOf.set(sequence, batch);
        return own;
      });
      return notes.sort((a, b) => a.sequence - b.sequence);
    },
    async read(sequences) {
      const wanted = [...new Set(sequences.flatMap((sequence) => batchOf.get(sequence) ?? []))];
      const rows = await batches.select("data").where("first_sequence", "in", wanted).execute();
      const read = await Promise.all(rows.map(async ({ data }) => parseJsonBytes(await unpack(data))));
      return read.flat() as unknown as EngineEvent[];
    },
  };
}
