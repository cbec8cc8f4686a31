import { type Db, key, partOf, required, TIME } from "./columns.js";

export async function createRuns(db: Db): Promise<void> {
  await createQueues(db);
  await createRunRecords(db);
  await createSchedules(db);
}

async function createQueues({ schema }: Db): Promise<void> {
  await schema
    .createTable("runner_pools")
    .addColumn("id", "text", key)
    .addColumn("organization", "text", partOf("organizations.name"))
    .addColumn("name", "text", required)
    .addColumn("description", "text", required)
    .addColumn("token_hash", "text", (column) => required(column).unique())
    .addColumn("is_default", "integer", required)
    .addColumn("created", TIME, required)
    .addColumn("last_seen", TIME, required)
    .addUniqueConstraint("runner_pools_name", ["organization", "name"])
    .execute();
  await schema
    .createTable("paused_organizations")
    .addColumn("organization", "text", (column) => partOf("organizations.name")(column).primaryKey())
    .execute();
  await schema
    .createTable("run_queues")
    .addColumn("stack_id", "text", (column) => partOf("stacks.id")(column).primaryKey())
    .addColumn("sealed_settings", "text")
    .addColumn("settings_authors", "text", required)
    .addColumn("approver_role", "text")
    .addColumn("is_paused", "integer", required)
    .addColumn("has_drift", "integer", required)
    .addColumn("drift_checked", TIME)
    .execute();
}

async function createRunRecords({ schema }: Db): Promise<void> {
  await schema
    .createTable("runs")
    .addColumn("id", "text", key)
    .addColumn("stack_id", "text", partOf("stacks.id"))
    .addColumn("version", "integer", required)
    .addColumn("operation", "text", required)
    .addColumn("state", "text", required)
    .addColumn("phase", "text", required)
    .addColumn("pool_id", "text", required)
    .addColumn("requester", "text", required)
    .addColumn("origin", "text")
    .addColumn("created", TIME, required)
    .addColumn("modified", TIME, required)
    .addColumn("due", TIME)
    .addColumn("job_hash", "text", (column) => column.unique())
    .addColumn("token_id", "text")
    .addColumn("planned_version", "integer")
    .addColumn("sealed_settings", "text", required)
    .addColumn("details", "text", required)
    .addUniqueConstraint("runs_version", ["stack_id", "version"])
    .execute();
  await schema.createIndex("runs_by_state").on("runs").columns(["state", "stack_id"]).execute();
  await schema.createIndex("runs_by_due").on("runs").column("due").execute();
  await schema
    .createTable("run_plans")
    .addColumn("run_id", "text", (column) => partOf("runs.id")(column).primaryKey())
    .addColumn("sealed_plan", "text", required)
    .execute();
  await schema
    .createTable("run_logs")
    .addColumn("run_id", "text", partOf("runs.id"))
    .addColumn("position", "integer", required)
    .addColumn("job", "integer", required)
    .addColumn("step", "integer", required)
    .addColumn("time", TIME, required)
    .addColumn("entry", "text", required)
    .addPrimaryKeyConstraint("run_logs_key", ["run_id", "position"])
    .execute();
  await schema
    .createTable("run_updates")
    .addColumn("update_id", "text", (column) => partOf("updates.id")(column).primaryKey())
    .addColumn("run_id", "text", partOf("runs.id"))
    .addColumn("outcome", "text")
    .execute();
  await schema.createIndex("run_updates_by_run").on("run_updates").column("run_id").execute();
}

async function createSchedules({ schema }: Db): Promise<void> {
  await schema
    .createTable("schedules")
    .addColumn("id", "text", key)
    .addColumn("stack_id", "text", partOf("stacks.id"))
    .addColumn("type", "text", required)
    .addColumn("cron", "text")
    .addColumn("once", TIME)
    .addColumn("next_time", TIME)
    .addColumn("last_time", TIME)
    .addColumn("is_paused", "integer", required)
    .addColumn("requester", "text", required)
    .addColumn("sealed_request", "text", required)
    .addColumn("created", TIME, required)
    .addColumn("modified", TIME, required)
    .addColumn("history", "text", required)
    .execute();
  await schema.createIndex("schedules_by_stack").on("schedules").column("stack_id").execute();
  await schema.createIndex("schedules_by_time").on("schedules").column("next_time").execute();
}
