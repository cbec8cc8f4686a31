// Which roles a user has been given, directly or through teams. Each query has the columns `target` and `role`.
import { type RawBuilder, sql } from "kysely";
import type { Queries } from "../database/database.js";
import type { Role } from "../database/tables.js";
import type { User } from "./tokens.js";

interface Assignment {
  /** The name of an organization, or the ID of a stack or an environment. */
  readonly target: string;
  readonly role: Role;
}

type Assignments = RawBuilder<Assignment>;
type Held = ReadonlyMap<string, readonly Role[]>;

/** The tables of the roles of users and of teams, and their column that names the target. */
const GRANTS = {
  stacks: ["grants", "team_grants", "stack_id"],
  environments: ["environment_grants", "team_environment_grants", "environment_id"],
} as const;

export function onOrganizations(user: User): Assignments {
  const { scope, isAdmin, name } = user;
  const everywhere = (role: Role): Assignments =>
    sql`select name as target, ${sql.lit(role)} as role from organizations`;
  const ofTeams = sql`select organization as target, role from teams where role is not null and id in (${teamsOf(user)})`;
  const own = isAdmin
    ? everywhere("admin")
    : sql`select organization as target, role from members where user_name = ${name}`;
  if (!scope) return sql`${own} union all ${ofTeams}`;
  const all = scope.role ? everywhere(scope.role) : scope.teamId ? ofTeams : sql`${own} union all ${ofTeams}`;
  return sql`select target, role from (${all}) as given where target = ${scope.organization}`;
}

export function onEach(kind: keyof typeof GRANTS, user: User): Assignments {
  const [ofUsers, ofTeams, column] = GRANTS[kind];
  const from = (table: string): Assignments => sql`select ${sql.ref(column)} as target, role from ${sql.table(table)}`;
  const all = sql<Assignment>`${from(ofUsers)} where user_name = ${user.name} union all ${from(ofTeams)} where team_id in (${teamsOf(user)})`;
  if (!user.scope) return all;
  const reached = sql`select id from ${sql.table(kind)} where organization = ${user.scope.organization}`;
  return sql`select target, role from (${all}) as given where target in (${reached})`;
}

/** Runs the queries together, and returns the roles by target. With a target, a query gives only the roles on that. */
export async function readAssignments(
  { db }: Queries,
  ...queries: readonly (readonly [Assignments, (string | undefined)?])[]
): Promise<Held> {
  const parts = queries.map(([query, target]) =>
    target === undefined ? query : sql`select target, role from (${query}) as held where target = ${target}`,
  );
  const held = new Map<string, Role[]>();
  for (const { target, role } of (await sql<Assignment>`${sql.join(parts, sql` union all `)}`.execute(db)).rows)
    held.set(target, [...rolesOn(target, held), role]);
  return held;
}

export function rolesOn(target: string, held: Held): readonly Role[] {
  return held.get(target) ?? [];
}

function teamsOf({ name, scope }: User): RawBuilder<unknown> {
  if (scope?.teamId) return sql`select id from teams where id = ${scope.teamId}`;
  return sql`select team_id from team_members where user_name = ${name}
    union all select team_id from team_groups join user_groups using (group_name)
    where user_name = ${name} and expires > ${Date.now()}`;
}
