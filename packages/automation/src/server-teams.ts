// The teams of an organization on Purlin's server.
import type { TeamSummary } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import { callServer, organizationOf } from "./server-call.js";
import type { Workspace } from "./workspace.js";

type Where = OptionsOf<"admin team rm">;

export async function addTeam(
  workspace: Workspace,
  name: string,
  options: OptionsOf<"admin team add"> = {},
): Promise<void> {
  await callServer(workspace, "POST", await teamsOf(workspace, options), { body: { name, groups: options.groups } });
}

/** Replaces the groups whose users are members. */
export async function setTeamGroups(
  workspace: Workspace,
  name: string,
  groups: readonly string[],
  where: Where = {},
): Promise<void> {
  await callServer(workspace, "PATCH", [...(await teamsOf(workspace, where)), name], { body: { groups } });
}

export async function listTeams(workspace: Workspace, where: OptionsOf<"admin team ls"> = {}): Promise<TeamSummary[]> {
  return (await callServer<{ teams: TeamSummary[] }>(workspace, "GET", await teamsOf(workspace, where))).teams;
}

export async function removeTeam(workspace: Workspace, name: string, where: Where = {}): Promise<void> {
  await callServer(workspace, "DELETE", [...(await teamsOf(workspace, where)), name]);
}

export async function addTeamMember(
  workspace: Workspace,
  team: string,
  user: string,
  where: Where = {},
): Promise<void> {
  await callServer(workspace, "PUT", [...(await teamsOf(workspace, where)), team, "members", user]);
}

export async function removeTeamMember(
  workspace: Workspace,
  team: string,
  user: string,
  where: Where = {},
): Promise<void> {
  await callServer(workspace, "DELETE", [...(await teamsOf(workspace, where)), team, "members", user]);
}

async function teamsOf(workspace: Workspace, { org }: Where): Promise<string[]> {
  return ["admin", "organizations", await organizationOf(workspace, org), "teams"];
}
