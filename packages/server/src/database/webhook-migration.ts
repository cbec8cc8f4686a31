import { type Db, key, partOf, required, TIME } from "./columns.js";

export async function createWebhooks({ schema }: Db): Promise<void> {
  await schema
    .createTable("webhooks")
    .addColumn("id", "text", key)
    .addColumn("organization", "text", partOf("organizations.name"))
    .addColumn("stack_id", "text", (column) => column.references("stacks.id").onDelete("set null"))
    .addColumn("scope", "text", required)
    .addColumn("name", "text", required)
    .addColumn("is_active", "integer", required)
    .addColumn("settings", "text", required)
    .addColumn("target", "text", required)
    .addColumn("data_key", "text", required)
    .addColumn("master_key", "text", required)
    .addUniqueConstraint("webhooks_name", ["organization", "scope", "name"])
    .execute();
  await schema
    .createTable("webhook_deliveries")
    .addColumn("id", "text", key)
    .addColumn("webhook_id", "text", partOf("webhooks.id"))
    .addColumn("event", "text", required)
    .addColumn("attempts", "integer", required)
    .addColumn("due", TIME)
    .addColumn("exchange", "text")
    .execute();
  await schema.createIndex("deliveries_of_webhook").on("webhook_deliveries").columns(["webhook_id", "id"]).execute();
  await schema.createIndex("deliveries_due").on("webhook_deliveries").column("due").execute();
}
