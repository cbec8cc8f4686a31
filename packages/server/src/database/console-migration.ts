import { type Db, key, partOf, required, TIME } from "./columns.js";
import type { Engine } from "./engine.js";

export async function createConsole({ schema }: Db, { bytesType }: Engine): Promise<void> {
  await schema
    .createTable("stack_indexes")
    .addColumn("stack_id", "text", (column) => partOf("stacks.id")(column).primaryKey())
    .addColumn("snapshot", "text", required)
    .addColumn("refers_to", "text", required)
    .addColumn("data", bytesType, required)
    .execute();
  await schema
    .createTable("console_actions")
    .addColumn("id", "text", key)
    .addColumn("expires", TIME, required)
    .addColumn("answer", "text")
    .execute();
}
