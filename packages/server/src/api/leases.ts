import type { StoredJournalEntry } from "@purlin/model";
import { z } from "zod";
import type { Queries } from "../database/database.js";
import { parseJson, unpackBody } from "../http/body.js";
import { forUsers, LARGE, type LeaseCall, type Route, UPDATE, withLease } from "../http/route.js";
import { maskRunEvents } from "../runs/reports.js";
import { anyObject, journalEntry, mapOf, natural, parse, parseState } from "../shapes.js";
import { type Event, recordEvents } from "../stacks/events.js";
import {
  appendEntries,
  type Checkpoint,
  completeUpdate,
  demandWriter,
  fence,
  findLease,
  type Lease,
  type Leased,
  prepareCheckpoint,
  renewLease,
  saveCheckpoint,
} from "../stacks/leases.js";
import { loadUpload, MAX_UPLOAD_BYTES, savePart } from "../stacks/uploads.js";
import { MAX_LEASE_SECONDS } from "./updates.js";

const journal = z.object({ entries: z.array(journalEntry).optional() });
const events = z.object({ events: z.array(z.object({ sequence: natural })).nullish() });
const completion = z.object({
  status: z.enum(["succeeded", "failed", "cancelled", "abandoned"]),
  resourceChanges: mapOf(natural).optional(),
});
const uploadId = z.uuid();
const partName = z.object({ upload: uploadId, position: z.string().regex(/^\d{1,6}$/).transform(Number) });
const part = z.object({ data: z.string().regex(/^[A-Za-z\d+/]*={0,2}$/, "expected base64") });
const together = z.object({
  checkpoints: z
    .array(
      z.object({
        stack: z.object({ organization: z.string(), project: z.string(), name: z.string() }),
        updateID: z.string(),
        lease: z.string(),
        state: anyObject.optional(),
        upload: uploadId.optional(),
      }),
    )
    .max(16),
});

export const LEASE_ROUTES: readonly Route[] = [
  withLease("any")("POST", `${UPDATE}/renew_lease`, async (call, body) => {
    const { duration } = parse(z.object({ duration: z.number().positive() }), body);
    const expires = await fenced(call, (leased) => renewLease(leased, Math.min(duration, MAX_LEASE_SECONDS)));
    return { token: call.lease.token, tokenExpiration: Math.floor(expires / 1000) };
  }),

  withLease("writing")(
    "PUT",
    `${UPDATE}/uploads/:upload/:position`,
    (call, body) => {
      const saved = { ...parse(partName, call.params, "the path"), data: Buffer.from(parse(part, body).data, "base64") };
      return fenced(call, (leased) => savePart(leased, call.lease.updateId, saved));
    },
    LARGE,
  ),

  withLease("writing")(
    "PATCH",
    `${UPDATE}/checkpoint`,
    async (call, given) => {
      const body = await bodyOrUpload(call.instance.database, call.lease, given, call.query.upload);
      const checkpoint = await prepareCheckpoint(parseState(body), call.query.force === "true");
      await fenced(call, (leased) => saveCheckpoint(leased, checkpoint));
    },
    LARGE,
  ),

  withLease("writing")(
    "PATCH",
    `${UPDATE}/journalentries`,
    async ({ instance, lease, query }, given) => {
      const body = await bodyOrUpload(instance.database, lease, given, query.upload);
      parse(journal, body);
      return appendEntries(instance, lease, (body as { entries?: StoredJournalEntry[] }).entries ?? []);
    },
    LARGE,
  ),

  withLease("any")(
    "POST",
    `${UPDATE}/events/batch`,
    (call, body) => {
      parse(events, body);
      const given = (body as { events?: Event[] | null }).events ?? [];
      return fenced(call, async (leased) => recordEvents(leased, await maskRunEvents(call.instance, leased, given)));
    },
    LARGE,
  ),

  withLease("any")("POST", `${UPDATE}/complete`, async ({ instance, lease, address }, body) => {
    const { status, resourceChanges: changes } = parse(completion, body);
    return { purlin: { isStateValid: await completeUpdate(instance, lease, { status, changes, address }) } };
  }),

  // Several stacks change, or none. Each checkpoint brings its own lease.
  forUsers(
    "POST",
    "/api/checkpoints",
    async ({ instance: { database } }, body) => {
      const writes: (Checkpoint & { lease: Lease })[] = [];
      for (const { stack, updateID, lease: token, state, upload } of parse(together, body).checkpoints) {
        const lease = await findLease(database, stack, updateID, token);
        demandWriter(lease);
        const given = await bodyOrUpload(database, lease, state, upload);
        writes.push({ lease, ...(await prepareCheckpoint(parseState(given), false)) });
      }
      // In one order, so that two of these cannot wait for each other.
      writes.sort((a, b) => a.lease.stackId.localeCompare(b.lease.stackId));
      await database.write(async (queries) => {
        for (const write of writes) await saveCheckpoint(await fence(queries, write.lease), write);
      });
    },
    LARGE,
  ),
];

function fenced<T>({ instance, lease }: LeaseCall, work: (leased: Leased) => Promise<T>): Promise<T> {
  return instance.database.write(async (queries) => work(await fence(queries, lease)));
}

async function bodyOrUpload(queries: Queries, lease: Lease, body: unknown, upload: string | undefined): Promise<unknown> {
  if (upload === undefined) return body;
  const packed = await loadUpload(queries, lease.updateId, parse(uploadId, upload, "upload"));
  return parseJson(await unpackBody(packed, MAX_UPLOAD_BYTES));
}
