// One attempt at a delivery, and the record of deliveries.
import { createHmac } from "node:crypto";
import { isId, newId, type Queries } from "../database/database.js";
import type { DeliveryRow } from "../database/webhook-tables.js";
import type { Instance } from "../instance.js";
import type { Outbound } from "../outbound.js";
import { notFound } from "../refusal.js";
import { kindOf, type StoredEvent } from "./events.js";
import { render } from "./formats.js";
import { post, type Reply } from "./post.js";
import type { Webhook } from "./store.js";

/** A request and its answer, under Pulumi's names. */
export interface Exchange {
  readonly payload: string;
  /** In Unix seconds. */
  readonly timestamp: number;
  /** In milliseconds. */
  readonly duration: number;
  readonly requestHeaders: string;
  readonly responseCode: number;
  readonly responseHeaders: string;
  readonly responseBody: string;
}

/** How many deliveries of a webhook are listed, and how many that have ended are kept. */
const DELIVERIES_KEPT = 100;

export function isDelivered({ responseCode }: Exchange): boolean {
  return responseCode >= 200 && responseCode < 300;
}

export async function attempt(
  outbound: Outbound,
  { url, secret, format }: Webhook,
  delivery: Pick<DeliveryRow, "id" | "event">,
  stop?: AbortSignal,
): Promise<Exchange> {
  const event = JSON.parse(delivery.event) as StoredEvent;
  const body = render(format, event, outbound.publicUrl);
  const headers = {
    "Content-Type": "application/json",
    "User-Agent": "purlin-server",
    "Pulumi-Webhook-ID": delivery.id,
    "Pulumi-Webhook-Kind": kindOf(event),
    ...(secret && { "Pulumi-Webhook-Signature": createHmac("sha256", secret).update(body).digest("hex") }),
  };
  const began = Date.now();
  const reply = await post(outbound, { url: new URL(url), headers, body }, stop);
  return {
    payload: body,
    timestamp: Math.floor(began / 1000),
    duration: Date.now() - began,
    requestHeaders: asText(headers),
    responseCode: reply.status,
    responseHeaders: asText(reply.headers),
    responseBody: reply.body,
  };
}

/** Sends a test event at once, and only once. */
export async function ping(instance: Instance, webhook: Webhook, event: StoredEvent): Promise<DeliveryRow> {
  const row = { id: newId(), webhook_id: webhook.id, event: JSON.stringify(event), attempts: 0, due: null };
  await instance.database.db.insertInto("webhook_deliveries").values(row).execute();
  return redeliver(instance, webhook, row.id);
}

/** Makes one more attempt at once. If it succeeds, the attempts that were still planned are dropped. */
export async function redeliver({ database, outbound }: Instance, webhook: Webhook, id: string): Promise<DeliveryRow> {
  const { db } = database;
  const query = db.selectFrom("webhook_deliveries").selectAll().where("webhook_id", "=", webhook.id);
  const delivery = isId(id) && (await query.where("id", "=", id).executeTakeFirst());
  if (!delivery) throw notFound("delivery");
  const exchange = await attempt(outbound, webhook, delivery);
  const changes = { exchange: JSON.stringify(exchange), ...(isDelivered(exchange) && { due: null }) };
  await db
    .updateTable("webhook_deliveries")
    .set((column) => ({ ...changes, attempts: column("attempts", "+", 1) }))
    .where("id", "=", id)
    .execute();
  await dropOldDeliveries(database, webhook.id);
  return { ...delivery, ...changes, attempts: delivery.attempts + 1 };
}

/** Newest first, without those whose first attempt has not ended. */
export function listDeliveries({ db }: Queries, webhookId: string): Promise<DeliveryRow[]> {
  const query = db.selectFrom("webhook_deliveries").selectAll().where("webhook_id", "=", webhookId);
  return query.where("exchange", "is not", null).orderBy("id", "desc").limit(DELIVERIES_KEPT).execute();
}

export async function dropOldDeliveries({ db }: Queries, webhookId: string): Promise<void> {
  const ended = db.selectFrom("webhook_deliveries").where("webhook_id", "=", webhookId).where("due", "is", null);
  const oldestKept = ended
    .select("id")
    .orderBy("id", "desc")
    .limit(1)
    .offset(DELIVERIES_KEPT - 1);
  await db
    .deleteFrom("webhook_deliveries")
    .where("webhook_id", "=", webhookId)
    .where("due", "is", null)
    .where("id", "<", oldestKept)
    .execute();
}

function asText(headers: Reply["headers"]): string {
  return Object.entries(headers)
    .map(([name, value = ""]) => `${name}: ${[value].flat().join(", ")}`)
    .join("\n");
}
