// Users and organizations. Each user has an organization of the same name, as Pulumi expects.
import type { Queries } from "../database/database.js";
import { checkName, isName } from "../names.js";
import { badRequest, conflict } from "../refusal.js";
import { onOrganizations, readAssignments, rolesOn } from "./assignments.js";
import { type Actor, OPERATOR, record } from "./audit.js";
import { type EffectiveRole, combine } from "./rights.js";
import { requireUser } from "./roles.js";
import { issueToken, type User } from "./tokens.js";

export const FIRST_USER = "admin";

/** Gives the first token, unless the server has users already. */
export async function createFirstUser(queries: Queries, token: string | undefined): Promise<string | undefined> {
  const { db, engine } = queries;
  await engine.setUpLock.execute(db);
  if (await db.selectFrom("users").select("name").limit(1).executeTakeFirst()) return undefined;
  await createUser(queries, OPERATOR, { name: FIRST_USER, isAdmin: true });
  return (await issueToken(queries, OPERATOR, { user: FIRST_USER, description: "The first token", token })).token;
}

export async function createUser(queries: Queries, actor: Actor, { name, isAdmin }: User): Promise<void> {
  const { db } = queries;
  await insertOrganization(queries, checkName("user", name));
  await db
    .insertInto("users")
    .values({ name, is_admin: isAdmin ? 1 : 0, created: Date.now() })
    .execute();
  await db.insertInto("members").values({ organization: name, user_name: name, role: "admin" }).execute();
  await record(queries, actor, "user.create", name, { user: name, admin: isAdmin });
}

export async function listUsers({ db }: Queries): Promise<{ name: string; admin: boolean }[]> {
  const users = await db.selectFrom("users").selectAll().orderBy("name").execute();
  // Each trusted issuer has a row too, under a name that no user can have.
  return users.filter(({ name }) => isName(name)).map((user) => ({ name: user.name, admin: user.is_admin === 1 }));
}

/** The user's own organization stays if it has stacks or environments. */
export async function removeUser(queries: Queries, actor: Actor, name: string): Promise<void> {
  const { db, engine } = queries;
  await engine.setUpLock.execute(db);
  await requireUser(queries, name);
  await db.deleteFrom("users").where("name", "=", name).execute();
  if (!(await db.selectFrom("users").select("name").where("is_admin", "=", 1).limit(1).executeTakeFirst()))
    throw conflict("the last administrator cannot be removed");
  if (!(await isInUse(queries, name))) await db.deleteFrom("organizations").where("name", "=", name).execute();
  await record(queries, actor, "user.remove", name, { user: name });
}

export async function createOrganization(queries: Queries, actor: Actor, name: string): Promise<void> {
  await insertOrganization(queries, checkName("organization", name));
  await record(queries, actor, "organization.create", name, {});
}

export async function organizationsOf(queries: Queries, user: User): Promise<{ name: string; role: EffectiveRole }[]> {
  if (user.stackScope) return [{ name: user.stackScope.organization, role: "outputs" }];
  const held = await readAssignments(queries, [onOrganizations(user)]);
  return [...held.keys()].sort().flatMap((name) => {
    const role = combine(rolesOn(name, held));
    return role ? { name, role } : [];
  });
}

export async function removeOrganization(queries: Queries, actor: Actor, name: string): Promise<void> {
  const { db } = queries;
  if (await isInUse(queries, name)) throw conflict("the organization still has stacks or environments");
  if (await db.selectFrom("users").select("name").where("name", "=", name).executeTakeFirst())
    throw conflict("a user's own organization goes only with the user");
  await db.deleteFrom("organizations").where("name", "=", name).execute();
  await record(queries, actor, "organization.remove", name, {});
}

async function insertOrganization({ db }: Queries, name: string): Promise<void> {
  // The console's pages begin with the organization.
  if (name === "api") throw badRequest('the name "api" is reserved');
  const inserted = await db
    .insertInto("organizations")
    .values({ name, created: Date.now() })
    .onConflict((clash) => clash.doNothing())
    .returning("name")
    .executeTakeFirst();
  if (!inserted) throw conflict(`a user or an organization named ${name} already exists`);
  // The log of a former organization by this name stays, but only for the server's administrators.
  await db
    .updateTable("audit")
    .set({ organization: `${name} (removed)` })
    .where("organization", "=", name)
    .execute();
}

async function isInUse({ db }: Queries, organization: string): Promise<boolean> {
  for (const table of ["stacks", "environments"] as const) {
    const owned = db.selectFrom(table).select("id").where("organization", "=", organization);
    if (await owned.limit(1).executeTakeFirst()) return true;
  }
  return false;
}
