import type { JsonObject } from "@purlin/model";
import { newId, type Queries } from "../database/database.js";
import type { StackName } from "../names.js";
import { type EventName, isForOrganizationsOnly, isSubscribed, type StoredEvent, type Subscription } from "./events.js";

export interface StackEvent {
  /** With several, as for a drift detection that succeeds and finds drift, a webhook gets the first that it wants. */
  readonly name: EventName | readonly EventName[];
  /** Who caused it. */
  readonly user: string;
  /** The fields of the payload that depend on the event's kind, without its URL. They must hold no secret. */
  readonly fields: JsonObject;
  /** The path of the console's page about it, which becomes `updateUrl`, `deploymentUrl` or `referenceUrl`. */
  readonly path?: string | undefined;
}

/** Queues deliveries to the webhooks that want the events. Call it in the transaction of the change. */
export async function queueEvent(
  { db, engine }: Queries,
  stack: StackName & { readonly id: string },
  ...events: readonly StackEvent[]
): Promise<void> {
  if (events.length === 0) return;
  const query = db
    .selectFrom("webhooks")
    .select(["id", "scope", "settings"])
    .where("organization", "=", stack.organization)
    .where("scope", "in", ["", stack.id])
    .where("is_active", "=", 1);
  // Without the lock, removing a webhook at this moment would fail the insert, and the change with it.
  for (const webhook of await (engine.locksRows ? query.forKeyShare() : query).execute()) {
    const subscription = JSON.parse(webhook.settings) as Subscription;
    const isWanted = (name: EventName): boolean =>
      isSubscribed(subscription, name) && (webhook.scope === "" || !isForOrganizationsOnly(name));
    const rows = events.flatMap(({ name: names, ...rest }) => {
      const name = [names].flat().find(isWanted);
      if (!name) return [];
      const { organization, project } = stack;
      const event: StoredEvent = { ...rest, name, organization, project, stack: stack.name };
      return [{ id: newId(), webhook_id: webhook.id, event: JSON.stringify(event), attempts: 0, due: engine.now }];
    });
    if (rows.length > 0) await db.insertInto("webhook_deliveries").values(rows).execute();
  }
}
