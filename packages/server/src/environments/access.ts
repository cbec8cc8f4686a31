// Who may use an environment. The higher of the roles on its organization and on itself counts.
import type { JsonObject } from "@purlin/model";
import { type Actor, record } from "../access/audit.js";
import { admitToOrganization, demand, type Holder, requireUser } from "../access/roles.js";
import type { User } from "../access/tokens.js";
import type { Queries } from "../database/database.js";
import { type EnvironmentRow, type Role, ROLES } from "../database/tables.js";
import { fullName, isName, type StackName } from "../names.js";
import { notFound } from "../refusal.js";

/** An environment's name has the same parts as a stack's. */
export type EnvironmentName = StackName;

export interface Visible {
  readonly environment: EnvironmentRow;
  readonly role: Role;
}

/** Returns the environments that the user has a role on, among those whose name has these parts. */
export async function findVisible({ db }: Queries, user: User, parts: Partial<EnvironmentName>): Promise<Visible[]> {
  let query = db
    .selectFrom("environments")
    .leftJoin("members", (join) =>
      join.onRef("members.organization", "=", "environments.organization").on("members.user_name", "=", user.name),
    )
    .leftJoin("environment_grants as grants", (join) =>
      join.onRef("environment_id", "=", "id").on("grants.user_name", "=", user.name),
    )
    .selectAll("environments")
    .select(["members.role as inherited", "grants.role as granted"])
    .orderBy("environments.organization")
    .orderBy("project")
    .orderBy("name");
  for (const column of ["organization", "project", "name"] as const) {
    const part = parts[column];
    if (part !== undefined && !isName(part)) return [];
    if (part !== undefined) query = query.where(`environments.${column}`, "=", part);
  }
  return (await query.execute()).flatMap(({ inherited, granted, ...environment }) => {
    const role = user.isAdmin ? "admin" : ROLES.findLast((each) => each === inherited || each === granted);
    return role ? { environment, role } : [];
  });
}

export async function admitToEnvironment(
  queries: Queries,
  user: User,
  name: EnvironmentName,
  needed: Role,
): Promise<Visible> {
  const [found] = await findVisible(queries, user, name);
  if (!found) throw notFound("environment", "ENVIRONMENT_NOT_FOUND");
  demand(found.role, needed);
  return found;
}

/** A role on one environment is enough to send a document, whose imports are then checked one by one. */
export async function admitToDocuments(queries: Queries, user: User, organization: string): Promise<void> {
  await admitToOrganization(queries, user, organization, "read").catch(async (refusal: unknown) => {
    if ((await findVisible(queries, user, { organization })).length === 0) throw refusal;
  });
}

export function recordOnEnvironment(
  queries: Queries,
  actor: Actor,
  action: string,
  name: EnvironmentName,
  details: JsonObject = {},
): Promise<void> {
  return record(queries, actor, action, name.organization, { environment: fullName(name), ...details });
}

export function listEnvironmentGrants({ db }: Queries, { id }: EnvironmentRow): Promise<Holder[]> {
  const grants = db.selectFrom("environment_grants").where("environment_id", "=", id);
  return grants.select(["user_name as user", "role"]).orderBy("user_name").execute();
}

export async function setEnvironmentGrant(
  queries: Queries,
  actor: Actor,
  environment: EnvironmentRow,
  user: string,
  role: Role | undefined,
): Promise<void> {
  const { db } = queries;
  const { id } = environment;
  await requireUser(queries, user);
  await db.deleteFrom("environment_grants").where("environment_id", "=", id).where("user_name", "=", user).execute();
  if (role) await db.insertInto("environment_grants").values({ environment_id: id, user_name: user, role }).execute();
  await recordOnEnvironment(queries, actor, role ? "role.set" : "role.remove", environment, {
    user,
    role: role ?? null,
  });
}
