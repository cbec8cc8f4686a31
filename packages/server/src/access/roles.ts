// Whoever has no role on a thing is told that it does not exist.
import type { Queries } from "../database/database.js";
import { type Role, ROLES, type StackRow } from "../database/tables.js";
import { isName, type StackName } from "../names.js";
import { notFound, Refusal } from "../refusal.js";
import { type Actor, record, recordOnStack } from "./audit.js";
import type { User } from "./tokens.js";

export interface Holder {
  readonly user: string;
  readonly role: Role;
}

export function allows(role: Role | null | undefined, needed: Role): boolean {
  return ROLES.indexOf(role as Role) >= ROLES.indexOf(needed);
}

export function demand(role: Role, needed: Role): void {
  if (!allows(role, needed)) throw new Refusal(403, `Forbidden: this needs the role ${needed}, and yours is ${role}`);
}

export function demandServerAdmin({ isAdmin }: User): void {
  if (!isAdmin) throw new Refusal(403, "Forbidden: this needs an administrator of the server");
}

export async function admitToOrganization({ db }: Queries, user: User, name: string, needed: Role): Promise<void> {
  const query = db
    .selectFrom("organizations")
    .leftJoin("members", (join) => join.onRef("organization", "=", "name").on("user_name", "=", user.name))
    .select("role")
    .where("name", "=", name);
  const found = isName(name) && (await query.executeTakeFirst());
  const role = found && (user.isAdmin ? "admin" : found.role);
  if (!role) throw notFound("organization");
  demand(role, needed);
}

/** The higher of the roles on the organization and on the stack counts. */
export async function findWithRole(
  { db }: Queries,
  user: User,
  { organization, project, name }: StackName,
): Promise<{ stack: StackRow; role: Role } | undefined> {
  if (![organization, project, name].every(isName)) return undefined;
  const found = await db
    .selectFrom("stacks")
    .leftJoin("members", (join) =>
      join.onRef("members.organization", "=", "stacks.organization").on("members.user_name", "=", user.name),
    )
    .leftJoin("grants", (join) => join.onRef("stack_id", "=", "id").on("grants.user_name", "=", user.name))
    .selectAll("stacks")
    .select(["members.role as inherited", "grants.role as granted"])
    .where("stacks.organization", "=", organization)
    .where("project", "=", project)
    .where("name", "=", name)
    .executeTakeFirst();
  if (!found) return undefined;
  const { inherited, granted, ...stack } = found;
  const role = user.isAdmin ? "admin" : ROLES.findLast((each) => each === inherited || each === granted);
  return role && { stack, role };
}

export async function admitToStack(
  queries: Queries,
  user: User,
  name: StackName,
  needed: Role,
): Promise<{ stack: StackRow; role: Role }> {
  const found = await findWithRole(queries, user, name);
  if (!found) throw stackNotFound();
  demand(found.role, needed);
  return found;
}

export function stackNotFound(): Refusal {
  return notFound("stack", "STACK_NOT_FOUND");
}

export function listMembers({ db }: Queries, organization: string): Promise<Holder[]> {
  const members = db.selectFrom("members").where("organization", "=", organization);
  return members.select(["user_name as user", "role"]).orderBy("user_name").execute();
}

export function listGrants({ db }: Queries, stack: StackRow): Promise<Holder[]> {
  const grants = db.selectFrom("grants").where("stack_id", "=", stack.id);
  return grants.select(["user_name as user", "role"]).orderBy("user_name").execute();
}

/** Without a role, the user leaves the organization, and loses the roles on its stacks and environments too. */
export async function setMember(
  queries: Queries,
  actor: Actor,
  organization: string,
  user: string,
  role: Role | undefined,
): Promise<void> {
  const { db } = queries;
  await requireUser(queries, user);
  if (role) {
    await db
      .insertInto("members")
      .values({ organization, user_name: user, role })
      .onConflict((clash) => clash.columns(["organization", "user_name"]).doUpdateSet({ role }))
      .execute();
  } else {
    const stacks = db.selectFrom("stacks").select("id").where("organization", "=", organization);
    await db.deleteFrom("grants").where("user_name", "=", user).where("stack_id", "in", stacks).execute();
    const environments = db.selectFrom("environments").select("id").where("organization", "=", organization);
    const granted = db.deleteFrom("environment_grants").where("user_name", "=", user);
    await granted.where("environment_id", "in", environments).execute();
    await db.deleteFrom("members").where("user_name", "=", user).where("organization", "=", organization).execute();
  }
  await record(queries, actor, role ? "role.set" : "role.remove", organization, { user, role: role ?? null });
}

export async function setGrant(
  queries: Queries,
  actor: Actor,
  stack: StackRow,
  user: string,
  role: Role | undefined,
): Promise<void> {
  const { db } = queries;
  await requireUser(queries, user);
  if (role) {
    await db
      .insertInto("grants")
      .values({ stack_id: stack.id, user_name: user, role })
      .onConflict((clash) => clash.columns(["stack_id", "user_name"]).doUpdateSet({ role }))
      .execute();
  } else {
    await db.deleteFrom("grants").where("user_name", "=", user).where("stack_id", "=", stack.id).execute();
  }
  await recordOnStack(queries, actor, role ? "role.set" : "role.remove", stack, { user, role: role ?? null });
}

export async function requireUser({ db }: Queries, name: string): Promise<void> {
  const query = db.selectFrom("users").select("name").where("name", "=", name);
  if (!isName(name) || !(await query.executeTakeFirst())) throw notFound("user");
}
