// Who may use an environment. The roles on its organization and on itself count together, except for `outputs`.
import type { JsonObject } from "@purlin/model";
import { onEach, onOrganizations, readAssignments, rolesOn } from "../access/assignments.js";
import { type Actor, record } from "../access/audit.js";
import { allows, combine, demand, type EffectiveRole } from "../access/rights.js";
import { admitToOrganization, type Holder, requireUser } from "../access/roles.js";
import { whyAuthorsDeny } from "../access/settings-authors.js";
import type { User } from "../access/tokens.js";
import type { Queries } from "../database/database.js";
import type { EnvironmentRow, Role } from "../database/tables.js";
import { fullName, isName, type StackName } from "../names.js";
import { notFound, Refusal } from "../refusal.js";

/** An environment's name has the same parts as a stack's. */
export type EnvironmentName = StackName;

export interface Visible {
  readonly environment: EnvironmentRow;
  readonly role: EffectiveRole;
}

/** Returns the environments that the user has a role on, among those whose name has these parts. */
export async function findVisible(queries: Queries, user: User, parts: Partial<EnvironmentName>): Promise<Visible[]> {
  const { stackScope } = user;
  let query = queries.db
    .selectFrom("environments")
    .selectAll()
    .orderBy("organization")
    .orderBy("project")
    .orderBy("name");
  for (const column of ["organization", "project", "name"] as const) {
    const part = parts[column];
    if (part !== undefined && !isName(part)) return [];
    if (part !== undefined) query = query.where(column, "=", part);
  }
  if (stackScope) query = query.where("organization", "=", stackScope.organization);
  const inherited = await readAssignments(queries, [onOrganizations(user), parts.organization]);
  const granted = await readAssignments(queries, [onEach("environments", user)]);
  return (await query.execute()).flatMap((environment) => {
    const held = [...rolesOn(environment.organization, inherited), ...rolesOn(environment.id, granted)];
    const role = combine(held, stackScope && "read");
    return role && allows(role, "view") ? { environment, role } : [];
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
  const denial = await whyAuthorsDenyEnvironment(queries, user, name);
  if (denial) throw new Refusal(403, `Forbidden: ${denial}`);
  return found;
}

export function whyAuthorsDenyEnvironment(
  queries: Queries,
  user: User,
  name: EnvironmentName,
): Promise<string | undefined> {
  return whyAuthorsDeny(queries, user, `the environment ${fullName(name)}`, async (author) =>
    allows((await findVisible(queries, author, name))[0]?.role, "read"),
  );
}

/** A role on one environment is enough to send a document, whose imports are then checked one by one. */
export async function admitToDocuments(
  queries: Queries,
  user: User,
  organization: string,
  needed: Role,
): Promise<void> {
  if (user.stackScope?.organization === organization) {
    await admitToDocuments(queries, { ...user, stackScope: undefined }, organization, needed);
    const denial = await whyAuthorsDeny(queries, user, `the environments of ${organization}`, (author) =>
      admitToDocuments(queries, author, organization, needed).then(
        () => true,
        (error: unknown) => {
          if (error instanceof Refusal) return false;
          throw error;
        },
      ),
    );
    if (denial) throw new Refusal(403, `Forbidden: ${denial}`);
    return;
  }
  await admitToOrganization(queries, user, organization, needed).catch(async (refusal: unknown) => {
    const [first, ...others] = await findVisible(queries, user, { organization });
    if (!first) throw refusal;
    if (!others.some(({ role }) => allows(role, needed))) demand(first.role, needed);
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
