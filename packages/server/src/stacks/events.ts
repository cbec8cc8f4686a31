import { isJsonObject, type Json, type JsonObject, mapValues, maskSecrets, parseJsonBytes } from "@purlin/model";
import { hashOf } from "../access/tokens.js";
import type { Queries } from "../database/database.js";
import { announceViolations } from "../webhooks/update-events.js";
import type { Leased } from "./leases.js";
import { changeUpdate } from "./locking.js";
import { pack, unpack } from "./packing.js";
import { closingEvents, isClosing, type JobOutcome } from "./run-events.js";

export type Event = JsonObject & { readonly sequence: number };

/** What the console shows of an event. It has no property values. */
export type Progress = { readonly sequence: number; readonly urn: string } & (
  { readonly op: string; readonly status: string } | { readonly severity: string; readonly message: string }
);

const STEP_EVENTS = { resourcePreEvent: "running", resOutputsEvent: "done", resOpFailedEvent: "failed" };
const COLOUR_DIRECTIVE = /<\{%[^%]{0,40}%\}>/g;
const MAX_MESSAGE_CHARACTERS = 8192;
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
      progress: JSON.stringify(events.flatMap(progressOf)),
    })
    .onConflict((clash) => clash.doNothing())
    .executeTakeFirst();
  if (inserted) await announceViolations(leased, leased.stack, leased.update, events);
  // This is the only way in which Pulumi tells what an update has changed.
  const counts = objectAt(events.findLast(({ summaryEvent }) => summaryEvent)?.summaryEvent).resourceChanges;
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

export async function readProgress({ db }: Queries, updateId: string): Promise<Progress[]> {
  const rows = await db.selectFrom("events").select("progress").where("update_id", "=", updateId).execute();
  return rows.flatMap(({ progress }) => JSON.parse(progress) as Progress[]).sort((a, b) => a.sequence - b.sequence);
}

function progressOf(event: Event): Progress[] {
  const { sequence } = event;
  for (const [field, status] of Object.entries(STEP_EVENTS)) {
    const { urn, op } = objectAt(objectAt(event[field]).metadata);
    if (typeof urn === "string" && typeof op === "string") return [{ sequence, urn, op, status }];
  }
  const { urn, resourceUrn, message, severity, enforcementLevel, ephemeral } = objectAt(
    event.diagnosticEvent ?? event.policyEvent,
  );
  if (typeof message !== "string" || severity === "debug" || ephemeral) return [];
  return [
    {
      sequence,
      urn: textOf(urn ?? resourceUrn),
      severity: textOf(enforcementLevel ?? severity),
      message: message.slice(0, MAX_MESSAGE_CHARACTERS).replace(COLOUR_DIRECTIVE, "").trimEnd(),
    },
  ];
}

function objectAt(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

function textOf(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}
