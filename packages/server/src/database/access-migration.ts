import { type Db, key, partOf, required, TIME } from "./columns.js";

/** Adds teams, sign-on, trusted issuers, and the limits of a token. */
export async function createAccess(db: Db): Promise<void> {
  const { schema } = db;
  await schema.alterTable("tokens").addColumn("limits", "text").execute();
  await schema.createIndex("tokens_by_user").on("tokens").columns(["user_name", "expires"]).execute();
  for (const table of ["members", "grants", "environment_grants"])
    await schema.createIndex(`${table}_by_user`).on(table).column("user_name").execute();
  await createTeams(db);
  await schema
    .createTable("identities")
    .addColumn("issuer", "text", required)
    .addColumn("subject", "text", required)
    .addColumn("user_name", "text", partOf("users.name"))
    .addPrimaryKeyConstraint("identities_key", ["issuer", "subject"])
    .execute();
  await schema
    .createTable("user_groups")
    .addColumn("user_name", "text", partOf("users.name"))
    .addColumn("group_name", "text", required)
    .addColumn("expires", TIME, required)
    .addPrimaryKeyConstraint("user_groups_key", ["user_name", "group_name"])
    .execute();
  await schema
    .createTable("oidc_issuers")
    .addColumn("id", "text", key)
    .addColumn("organization", "text", partOf("organizations.name"))
    .addColumn("name", "text", required)
    .addColumn("url", "text", required)
    .addColumn("jwks", "text")
    .addColumn("max_seconds", "integer", required)
    .addColumn("policies", "text", required)
    .addColumn("policy_version", "integer", required)
    .addColumn("created", TIME, required)
    .addColumn("modified", TIME, required)
    .addColumn("last_used", TIME)
    .addUniqueConstraint("oidc_issuers_by_name", ["organization", "name"])
    .addUniqueConstraint("oidc_issuers_by_url", ["organization", "url"])
    .execute();
}

async function createTeams({ schema }: Db): Promise<void> {
  await schema
    .createTable("teams")
    .addColumn("id", "text", key)
    .addColumn("organization", "text", partOf("organizations.name"))
    .addColumn("name", "text", required)
    .addColumn("role", "text")
    .addUniqueConstraint("teams_by_name", ["organization", "name"])
    .execute();
  for (const [table, column, rule] of [
    ["team_members", "user_name", partOf("users.name")],
    ["team_groups", "group_name", required],
  ] as const) {
    await schema
      .createTable(table)
      .addColumn("team_id", "text", partOf("teams.id"))
      .addColumn(column, "text", rule)
      .addPrimaryKeyConstraint(`${table}_key`, ["team_id", column])
      .execute();
    await schema.createIndex(`${table}_by_${column}`).on(table).column(column).execute();
  }
  for (const [table, column, owner] of [
    ["team_grants", "stack_id", "stacks.id"],
    ["team_environment_grants", "environment_id", "environments.id"],
  ] as const) {
    await schema
      .createTable(table)
      .addColumn(column, "text", partOf(owner))
      .addColumn("team_id", "text", partOf("teams.id"))
      .addColumn("role", "text", required)
      .addPrimaryKeyConstraint(`${table}_key`, [column, "team_id"])
      .execute();
  }
}
