// Sends the deliveries that are due. An instance claims one by moving its due time ahead, so if that instance dies,
// the delivery becomes due again by itself. A receiver may therefore get an event twice, but never loses one.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@purlin/model";
import { sql } from "kysely";
import type { Loop, LoopContext } from "../background.js";
import type { Queries } from "../database/database.js";
import type { DeliveryRow } from "../database/webhook-tables.js";
import type { Instance } from "../instance.js";
import { attempt, dropOldDeliveries, isDelivered } from "./deliveries.js";
import { TIMEOUT_MS } from "./post.js";
import { dropOrphans, openWebhook } from "./store.js";

const POLL_MS = 1000;
const CLAIM_MS = 3 * TIMEOUT_MS;
/** The pause after each failed attempt. The attempt after the last of them is the final one. */
const RETRY_SECONDS = [10, 60, 300, 1800, 7200, 21_600, 43_200];
const MAX_SENDING = 32;

export const WEBHOOK_LOOPS: readonly Loop[] = [
  { name: "webhooks", intervalMs: POLL_MS, run: sendDue },
  { name: "webhooks of removed stacks", intervalMs: 60_000, run: dropOrphans },
];

/** Returns when nothing is due. Each webhook gets one request at a time, so a slow receiver holds up only itself. */
export async function sendDue(instance: Instance, context: LoopContext): Promise<void> {
  const sending = new Map<string, Promise<void>>();
  try {
    while (!context.signal.aborted) {
      const busy = [...sending.keys()];
      const delivery = busy.length < MAX_SENDING ? await claimNext(instance.database, busy) : undefined;
      if (delivery) {
        const sent = send(instance, delivery, context.signal)
          .catch((error: unknown) => context.log(`delivery ${delivery.id}: ${messageOf(error)}`))
          .finally(() => sending.delete(delivery.webhook_id));
        sending.set(delivery.webhook_id, sent);
      } else if (busy.length === 0) {
        return;
      } else if (busy.length === sending.size) {
        await Promise.race([...sending.values(), sleep(POLL_MS, undefined, { ref: false })]);
      }
    }
  } finally {
    await Promise.all(sending.values());
  }
}

/** Claims the delivery that has been due the longest, of a webhook that is not among the `busy`. */
async function claimNext({ db, engine }: Queries, busy: readonly string[]): Promise<DeliveryRow | undefined> {
  const query = db
    .selectFrom("webhook_deliveries")
    .selectAll()
    // As a subquery, the clock is read once, which lets PostgreSQL use the index.
    .where("due", "<=", sql<number>`(select ${engine.now})`)
    .where("webhook_id", "not in", ["", ...busy])
    .orderBy("due")
    .orderBy("id")
    .limit(1);
  for (;;) {
    const found = await query.executeTakeFirst();
    if (!found) return undefined;
    const attempts = found.attempts + 1;
    if (await changeIfCurrent({ db, engine }, found, CLAIM_MS, { attempts })) return { ...found, attempts };
  }
}

async function send(
  { database, masterKeys, outbound }: Instance,
  delivery: DeliveryRow,
  stop: AbortSignal,
): Promise<void> {
  const query = database.db.selectFrom("webhooks").selectAll().where("id", "=", delivery.webhook_id);
  const row = await query.executeTakeFirst();
  if (!row) return;
  const exchange = await attempt(outbound, await openWebhook(masterKeys, row), delivery, stop);
  // This instance is closing, which is no failure of the receiver's. Another can take the delivery at once.
  if (stop.aborted && exchange.responseCode === 0) {
    await changeIfCurrent(database, delivery, 0, { attempts: delivery.attempts - 1 });
    return;
  }
  const pause = isDelivered(exchange) ? undefined : RETRY_SECONDS[delivery.attempts - 1];
  await changeIfCurrent(database, delivery, pause && pause * 1000, { exchange: JSON.stringify(exchange) });
  if (pause === undefined) await dropOldDeliveries(database, row.id);
}

/** Changes a delivery unless another attempt has begun, or it has ended. Without `dueInMs`, this ends it. */
async function changeIfCurrent(
  { db, engine }: Queries,
  { id, attempts }: DeliveryRow,
  dueInMs: number | undefined,
  changes: Partial<DeliveryRow>,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable("webhook_deliveries")
    .set({ ...changes, due: dueInMs === undefined ? null : sql<number>`${engine.now} + ${dueInMs}` })
    .where("id", "=", id)
    .where("attempts", "=", attempts)
    .where("due", "is not", null)
    .executeTakeFirst();
  return numUpdatedRows > 0;
}
