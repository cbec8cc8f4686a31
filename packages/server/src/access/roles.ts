// Whoever has no role on a thing is told that it does not exist.
import type { Queries } from "../database/database.js";
import type { Role, StackRow } from "../database/tables.js";
import { fullName, isName, type StackName } from "../names.js";
import { notFound, Refusal } from "../refusal.js";
import { onEach, onOrganizations, readAssignments, rolesOn } from "./assignments.js";
import { type Actor, record, recordOnStack } from "./audit.js";
import { allows, combine, demand, type EffectiveRole, type Need } from "./rights.js";
import { whyAuthorsDeny } from "./settings-authors.js";
import type { User } from "./tokens.js";

export interface Holder {
  readonly user: string;
  readonly role: Role;
}

export { allows, demand };

export function demandServerAdmin({ isAdmin }: User): void {
  if (!isAdmin) throw new Refusal(403, "Forbidden: this needs an administrator of the server");
}

export async function admitToOrganization(queries: Queries, user: User, name: string, needed: Need): Promise<void> {
  const role = isName(name) && (await roleOnOrganization(queries, user, name));
  if (!role) throw notFound("organization");
  demand(role, needed);
}

async function roleOnOrganization(queries: Queries, user: User, name: string): Promise<EffectiveRole | undefined> {
  if (user.stackScope) return user.stackScope.organization === name ? "outputs" : undefined;
  return combine(rolesOn(name, await readAssignments(queries, [onOrganizations(user), name])));
}

/** The roles on the organization and on the stack count together, whether they are the user's own or a team's. */
export async function findWithRole(
  queries: Queries,
  user: User,
  { organization, project, name }: StackName,
): Promise<{ stack: StackRow; role: EffectiveRole } | undefined> {
  if (![organization, project, name].every(isName)) return undefined;
  const stack = await queries.db
    .selectFrom("stacks")
    .selectAll()
    .where("organization", "=", organization)
    .where("project", "=", project)
    .where("name", "=", name)
    .executeTakeFirst();
  if (!stack) return undefined;
  const held = await readAssignments(
    queries,
    [onOrganizations(user), organization],
    [onEach("stacks", user), stack.id],
  );
  const role = roleOnStack(user, stack, [...held.values()].flat());
  return role && { stack, role };
}

/** Applies the limits of a run's token to the roles that its user has. */
export function roleOnStack({ stackScope }: User, { id }: StackRow, held: readonly Role[]): EffectiveRole | undefined {
  return combine(held, stackScope && (stackScope.stackId === id ? stackScope.role : "outputs"));
}

export async function admitToStack(
  queries: Queries,
  user: User,
  name: StackName,
  needed: Need,
): Promise<{ stack: StackRow; role: EffectiveRole }> {
  const found = await findWithRole(queries, user, name);
  if (!found) throw stackNotFound();
  demand(found.role, needed);
  const denial = await whyAuthorsDenyStack(queries, user, found.stack);
  if (denial) throw new Refusal(403, `Forbidden: ${denial}`);
  return found;
}

export async function whyAuthorsDenyStack(queries: Queries, user: User, stack: StackRow): Promise<string | undefined> {
  if (user.stackScope?.stackId === stack.id) return undefined;
  return whyAuthorsDeny(queries, user, `the outputs of ${fullName(stack)}`, async (author) =>
    allows((await findWithRole(queries, author, stack))?.role, "outputs"),
  );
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

/** Without a role, the user leaves the organization, and loses its teams and the roles on its stacks and environments too. */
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
    const teams = db.selectFrom("teams").select("id").where("organization", "=", organization);
    await db.deleteFrom("team_members").where("user_name", "=", user).where("team_id", "in", teams).execute();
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
