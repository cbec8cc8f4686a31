// A migration that has been released never changes. Add one to the end.
import { PurlinError } from "@purlin/model";
import { createAccess } from "./access-migration.js";
import { type Db, key, partOf, required, TIME } from "./columns.js";
import { createConsole } from "./console-migration.js";
import type { Engine } from "./engine.js";
import { createRuns } from "./run-migration.js";
import { createPolicies } from "./policy-migration.js";
import { createWebhooks } from "./webhook-migration.js";

async function createAccounts({ schema }: Db): Promise<void> {
  await schema
    .createTable("users")
    .addColumn("name", "text", key)
    .addColumn("is_admin", "integer", required)
    .addColumn("created", TIME, required)
    .execute();
  await schema
    .createTable("organizations")
    .addColumn("name", "text", key)
    .addColumn("created", TIME, required)
    .execute();
  await schema
    .createTable("members")
    .addColumn("organization", "text", partOf("organizations.name"))
    .addColumn("user_name", "text", partOf("users.name"))
    .addColumn("role", "text", required)
    .addPrimaryKeyConstraint("members_key", ["organization", "user_name"])
    .execute();
  await schema
    .createTable("tokens")
    .addColumn("id", "text", key)
    .addColumn("hash", "text", (column) => column.notNull().unique())
    .addColumn("user_name", "text", partOf("users.name"))
    .addColumn("description", "text", required)
    .addColumn("parent", "text")
    .addColumn("created", TIME, required)
    .addColumn("expires", TIME)
    .execute();
  await schema
    .createTable("audit")
    .addColumn("id", "text", key)
    .addColumn("time", TIME, required)
    .addColumn("actor", "text", required)
    .addColumn("address", "text", required)
    .addColumn("action", "text", required)
    .addColumn("organization", "text")
    .addColumn("details", "text", required)
    .execute();
  await schema.createIndex("audit_by_organization").on("audit").columns(["organization", "id"]).execute();
}

async function createStacks({ schema }: Db, { bytesType }: Engine): Promise<void> {
  await schema
    .createTable("stacks")
    .addColumn("id", "text", key)
    .addColumn("organization", "text", (column) => column.notNull().references("organizations.name"))
    .addColumn("project", "text", required)
    .addColumn("name", "text", required)
    .addColumn("tags", "text", required)
    .addColumn("summary", "text", required)
    .addColumn("version", "integer", required)
    .addColumn("data_key", "text", required)
    .addColumn("master_key", "text", required)
    .addColumn("snapshot", "text", required)
    .addColumn("active_update", "text")
    .addUniqueConstraint("stacks_by_name", ["organization", "project", "name"])
    .execute();
  await schema
    .createTable("grants")
    .addColumn("stack_id", "text", partOf("stacks.id"))
    .addColumn("user_name", "text", partOf("users.name"))
    .addColumn("role", "text", required)
    .addPrimaryKeyConstraint("grants_key", ["stack_id", "user_name"])
    .execute();
  await schema
    .createTable("snapshots")
    .addColumn("id", "text", key)
    .addColumn("stack_id", "text", partOf("stacks.id"))
    .addColumn("written_as", "text", required)
    .addColumn("is_valid", "integer", required)
    .addColumn("data", bytesType, required)
    .execute();
  await schema.createIndex("snapshots_by_stack").on("snapshots").column("stack_id").execute();
}

async function createUpdates({ schema }: Db, { bytesType }: Engine): Promise<void> {
  await schema
    .createTable("updates")
    .addColumn("id", "text", key)
    .addColumn("stack_id", "text", partOf("stacks.id"))
    .addColumn("kind", "text", required)
    .addColumn("status", "text", required)
    .addColumn("version", "integer")
    .addColumn("author", "text", required)
    .addColumn("token_id", "text", required)
    .addColumn("details", "text", required)
    .addColumn("changes", "text", required)
    .addColumn("started", TIME, required)
    .addColumn("ended", TIME)
    .addColumn("lease_hash", "text")
    .addColumn("lease_expires", TIME, required)
    .addColumn("base", "text")
    .addColumn("result", "text")
    .addColumn("resource_count", "integer", required)
    .addColumn("batches", "integer", required)
    .addColumn("replay_from", "integer", required)
    .addColumn("checkpoints", "text", required)
    .addUniqueConstraint("updates_by_version", ["stack_id", "version"])
    .execute();
  await schema
    .createTable("journal")
    .addColumn("update_id", "text", partOf("updates.id"))
    .addColumn("position", "integer", required)
    .addColumn("data", bytesType, required)
    .addPrimaryKeyConstraint("journal_key", ["update_id", "position"])
    .execute();
  await schema
    .createTable("events")
    .addColumn("update_id", "text", partOf("updates.id"))
    .addColumn("first_sequence", "integer", required)
    .addColumn("digest", "text", required)
    .addColumn("progress", "text", required)
    .addColumn("data", bytesType, required)
    .addPrimaryKeyConstraint("events_key", ["update_id", "first_sequence", "digest"])
    .execute();
}

async function createUploads({ schema }: Db, { bytesType }: Engine): Promise<void> {
  await schema
    .createTable("uploads")
    .addColumn("update_id", "text", partOf("updates.id"))
    .addColumn("upload", "text", required)
    .addColumn("position", "integer", required)
    .addColumn("data", bytesType, required)
    .addPrimaryKeyConstraint("uploads_key", ["update_id", "upload", "position"])
    .execute();
}

async function createEnvironments({ schema }: Db, { bytesType }: Engine): Promise<void> {
  await schema
    .createTable("environments")
    .addColumn("id", "text", key)
    .addColumn("organization", "text", (column) => column.notNull().references("organizations.name"))
    .addColumn("project", "text", required)
    .addColumn("name", "text", required)
    .addColumn("revision", "integer", required)
    .addColumn("data_key", "text", required)
    .addColumn("master_key", "text", required)
    .addUniqueConstraint("environments_by_name", ["organization", "project", "name"])
    .execute();
  await schema
    .createTable("environment_revisions")
    .addColumn("environment_id", "text", partOf("environments.id"))
    .addColumn("number", "integer", required)
    .addColumn("author", "text", required)
    .addColumn("created", TIME, required)
    .addColumn("retracted", "text")
    .addColumn("data", bytesType, required)
    .addPrimaryKeyConstraint("environment_revisions_key", ["environment_id", "number"])
    .execute();
  await schema
    .createTable("environment_tags")
    .addColumn("environment_id", "text", partOf("environments.id"))
    .addColumn("kind", "text", required)
    .addColumn("name", "text", required)
    .addColumn("value", "text", required)
    .addColumn("editor", "text", required)
    .addColumn("created", TIME, required)
    .addColumn("modified", TIME, required)
    .addPrimaryKeyConstraint("environment_tags_key", ["environment_id", "kind", "name"])
    .execute();
  await schema
    .createTable("environment_grants")
    .addColumn("environment_id", "text", partOf("environments.id"))
    .addColumn("user_name", "text", partOf("users.name"))
    .addColumn("role", "text", required)
    .addPrimaryKeyConstraint("environment_grants_key", ["environment_id", "user_name"])
    .execute();
  await schema
    .createTable("environment_sessions")
    .addColumn("id", "text", key)
    .addColumn("user_name", "text", partOf("users.name"))
    .addColumn("expires", TIME, required)
    .addColumn("data", bytesType, required)
    .execute();
  await schema
    .createTable("signing_keys")
    .addColumn("id", "text", key)
    .addColumn("data_key", "text", required)
    .addColumn("master_key", "text", required)
    .execute();
}

const MIGRATIONS: readonly ((db: Db, engine: Engine) => Promise<void>)[] = [
  createAccounts,
  createStacks,
  createUpdates,
  createUploads,
  createEnvironments,
  createWebhooks,
  createAccess,
  createRuns,
  createPolicies,
  createConsole,
];

export const SCHEMA_VERSION: number = MIGRATIONS.length;

/** All in one transaction, so a crash leaves the schema as it was. */
export function migrate(db: Db, engine: Engine): Promise<void> {
  return db.transaction().execute(async (transaction) => {
    await engine.setUpLock.execute(transaction);
    await transaction.schema.createTable("migrations").ifNotExists().addColumn("version", "integer", key).execute();
    const { length: applied } = await transaction.selectFrom("migrations").select("version").execute();
    if (applied > SCHEMA_VERSION) {
      const message = `the database has schema version ${applied}, and this server knows ${SCHEMA_VERSION}`;
      throw new PurlinError("STATE_TOO_NEW", message, { hint: "Upgrade @purlin/server." });
    }
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < applied) continue;
      await migration(transaction, engine);
      await transaction
        .insertInto("migrations")
        .values({ version: index + 1 })
        .execute();
    }
  });
}
