// Teams, their members, and their roles on organizations, stacks and environments.
import type { TeamSummary } from "@purlin/model";
import { z } from "zod";
import { createTeam, listTeams, removeTeam, requireTeam, setGroups, setTeamMember, setTeamRole, type Target } from "../access/teams.js";
import type { TeamRow } from "../database/access-tables.js";
import type { Queries } from "../database/database.js";
import { type Role, ROLES } from "../database/tables.js";
import { onOrganization, onStack, type OrganizationCall, type Route, type RouteMaker, STACK, type UserCall } from "../http/route.js";
import { oneLine, parse } from "../shapes.js";
import { ENVIRONMENT, onEnvironment } from "./environment-call.js";

const ORGANIZATION = "/api/admin/organizations/:organization";
const TEAMS = `${ORGANIZATION}/teams`;
const TEAM = `${TEAMS}/:team`;
const MAX_GROUPS = 200;

const groups = z.array(oneLine).max(MAX_GROUPS);
const creation = z.object({ name: z.string(), groups: groups.default([]) });
const forAdmins = onOrganization("admin");

export const TEAM_ROUTES: readonly Route[] = [
  onOrganization("view")("GET", TEAMS, async ({ instance, organization }): Promise<{ teams: TeamSummary[] }> => ({
    teams: await listTeams(instance.database, organization),
  })),
  forAdmins("POST", TEAMS, ({ instance, caller, organization }, body) =>
    instance.database.write((queries) => createTeam(queries, caller, organization, parse(creation, body))),
  ),
  forAdmins("PATCH", TEAM, (call, body) =>
    changingTeam(call, (queries, team) => setGroups(queries, call.caller, team, parse(z.object({ groups }), body).groups)),
  ),
  forAdmins("DELETE", TEAM, (call) => changingTeam(call, (queries, team) => removeTeam(queries, call.caller, team))),
  ...(["PUT", "DELETE"] as const).map((method) =>
    forAdmins(method, `${TEAM}/members/:user`, (call) =>
      changingTeam(call, (queries, team) => setTeamMember(queries, call.caller, team, call.params.user ?? "", method === "PUT")),
    ),
  ),
  ...roleRoutes(forAdmins, ORGANIZATION, z.enum(ROLES)),
  ...roleRoutes(onStack("admin"), STACK, z.enum(ROLES)),
  ...roleRoutes(onEnvironment("admin"), ENVIRONMENT, z.enum(ROLES).exclude(["outputs"])),
];

function changingTeam(
  { instance, organization, params }: OrganizationCall,
  change: (queries: Queries, team: TeamRow) => Promise<void>,
): Promise<void> {
  return instance.database.write(async (queries) => change(queries, await requireTeam(queries, organization, params.team ?? "")));
}

function roleRoutes<C extends UserCall & Partial<Target>>(route: RouteMaker<C>, path: string, roles: z.ZodType<Role>): Route[] {
  function assign({ instance, caller, stack, environment, params }: C, role: Role | null): Promise<void> {
    const { organization = "", team = "" } = params;
    return instance.database.write((queries) => setTeamRole(queries, caller, { organization, stack, environment }, team, role));
  }
  return [
    route("PUT", `${path}/team-roles/:team`, (call, body) => assign(call, parse(z.object({ role: roles }), body).role)),
    route("DELETE", `${path}/team-roles/:team`, (call) => assign(call, null)),
  ];
}
