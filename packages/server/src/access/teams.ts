// A team belongs to an organization, and holds roles for its members.
import type { TeamAssignment, TeamSummary } from "@purlin/model";
import type { TeamRow } from "../database/access-tables.js";
import { newId, type Queries } from "../database/database.js";
import type { EnvironmentRow, Role, StackRow } from "../database/tables.js";
import { checkName, fullName, isName } from "../names.js";
import { conflict, notFound } from "../refusal.js";
import { type Actor, record } from "./audit.js";
import { requireUser } from "./roles.js";

/** What a role is on. With neither a stack nor an environment, it is on the organization. */
export interface Target {
  readonly organization: string;
  readonly stack?: StackRow | undefined;
  readonly environment?: EnvironmentRow | undefined;
}

export async function requireTeam({ db }: Queries, organization: string, name: string): Promise<TeamRow> {
  const query = db.selectFrom("teams").selectAll().where("organization", "=", organization).where("name", "=", name);
  const team = isName(name) && (await query.executeTakeFirst());
  if (!team) throw notFound("team");
  return team;
}

export async function listTeams({ db }: Queries, organization: string): Promise<TeamSummary[]> {
  const teams = db.selectFrom("teams").where("organization", "=", organization);
  const mapped = db.selectFrom("team_groups").where("team_id", "in", teams.select("id"));
  const groups = await mapped.select(["team_id", "group_name as name"]).execute();
  const members = await db
    .selectFrom("team_members")
    .select(["team_id", "user_name as name"])
    .where("team_id", "in", teams.select("id"))
    .execute();
  const groupMembers = await mapped
    .innerJoin("user_groups", "user_groups.group_name", "team_groups.group_name")
    .select(["team_id", "user_name as name"])
    .where("expires", ">", Date.now())
    .distinct()
    .execute();
  return (await teams.select(["id", "name"]).orderBy("name").execute()).map(({ id, name }) => {
    const own = (rows: typeof groups): string[] => rows.flatMap((row) => (row.team_id === id ? row.name : [])).sort();
    return { name, groups: own(groups), members: own(members), groupMembers: own(groupMembers) };
  });
}

export async function createTeam(
  queries: Queries,
  actor: Actor,
  organization: string,
  { name, groups }: { name: string; groups: string[] },
): Promise<void> {
  const team = await queries.db
    .insertInto("teams")
    .values({ id: newId(), organization, name: checkName("team", name), role: null })
    .onConflict((clash) => clash.doNothing())
    .returningAll()
    .executeTakeFirst();
  if (!team) throw conflict(`the team ${name} already exists`);
  await replaceGroups(queries, team, groups);
  await record(queries, actor, "team.create", organization, { team: name, groups });
}

export async function setGroups(queries: Queries, actor: Actor, team: TeamRow, groups: string[]): Promise<void> {
  await replaceGroups(queries, team, groups);
  await record(queries, actor, "team.set-groups", team.organization, { team: team.name, groups });
}

export async function removeTeam(queries: Queries, actor: Actor, team: TeamRow): Promise<void> {
  await queries.db.deleteFrom("teams").where("id", "=", team.id).execute();
  await record(queries, actor, "team.remove", team.organization, { team: team.name });
}

export async function setTeamMember(
  queries: Queries,
  actor: Actor,
  team: TeamRow,
  user: string,
  isMember: boolean,
): Promise<void> {
  const { db } = queries;
  await requireUser(queries, user);
  if (isMember) {
    const insertion = db.insertInto("team_members").values({ team_id: team.id, user_name: user });
    await insertion.onConflict((clash) => clash.doNothing()).execute();
  } else {
    await db.deleteFrom("team_members").where("team_id", "=", team.id).where("user_name", "=", user).execute();
  }
  const action = isMember ? "team.add-member" : "team.remove-member";
  await record(queries, actor, action, team.organization, { team: team.name, user });
}

export function listTeamRoles(
  { db }: Queries,
  { organization, stack, environment }: Target,
): Promise<TeamAssignment[]> {
  const teams = db.selectFrom("teams").select("name as team").where("organization", "=", organization).orderBy("name");
  if (stack) {
    const grants = teams.innerJoin("team_grants as grants", "team_id", "id");
    return grants.select("grants.role").where("stack_id", "=", stack.id).execute();
  }
  if (environment) {
    const grants = teams.innerJoin("team_environment_grants as grants", "team_id", "id");
    return grants.select("grants.role").where("environment_id", "=", environment.id).execute();
  }
  return teams.select("role").where("role", "is not", null).$narrowType<{ role: Role }>().execute();
}

/** Without a role, it takes away the team's role on that one target. */
export async function setTeamRole(
  queries: Queries,
  actor: Actor,
  { organization, stack, environment }: Target,
  name: string,
  role: Role | null,
): Promise<void> {
  const { db } = queries;
  const { id } = await requireTeam(queries, organization, name);
  // This also locks the team's row, so that two changes of its roles do not overlap.
  await db
    .updateTable("teams")
    .set((stack ?? environment) ? { name } : { role })
    .where("id", "=", id)
    .execute();
  if (stack) {
    await db.deleteFrom("team_grants").where("stack_id", "=", stack.id).where("team_id", "=", id).execute();
    if (role) await db.insertInto("team_grants").values({ stack_id: stack.id, team_id: id, role }).execute();
  } else if (environment) {
    const table = "team_environment_grants";
    await db.deleteFrom(table).where("environment_id", "=", environment.id).where("team_id", "=", id).execute();
    if (role) await db.insertInto(table).values({ environment_id: environment.id, team_id: id, role }).execute();
  }
  const place = {
    ...(stack && { stack: fullName(stack) }),
    ...(environment && { environment: fullName(environment) }),
  };
  await record(queries, actor, role ? "role.set" : "role.remove", organization, { ...place, team: name, role });
}

async function replaceGroups({ db }: Queries, { id }: TeamRow, groups: readonly string[]): Promise<void> {
  await db.deleteFrom("team_groups").where("team_id", "=", id).execute();
  if (groups.length === 0) return;
  const rows = groups.map((group) => ({ team_id: id, group_name: group }));
  await db
    .insertInto("team_groups")
    .values(rows)
    .onConflict((clash) => clash.doNothing())
    .execute();
}
