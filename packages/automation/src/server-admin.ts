// The users, organizations, tokens and roles of Purlin's server. Other backends refuse these.
import type {
  AdminListings,
  AuditEntry,
  NewToken,
  Role,
  RoleAssignment,
  TokenSummary,
  UserSummary,
} from "@purlin/model";
import { PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import { callServer, organizationOf, stackRoute } from "./server-call.js";
import { openStack } from "./stack.js";
import type { Workspace } from "./workspace.js";

export type { AuditEntry, NewToken, Role, TokenSummary };

const USERS = ["admin", "users"];
const ORGANIZATIONS = ["admin", "organizations"];
const DEFAULT_AUDIT_ENTRIES = 100;

export function addUser(
  workspace: Workspace,
  name: string,
  { admin }: OptionsOf<"admin user add"> = {},
): Promise<NewToken> {
  return callServer(workspace, "POST", USERS, { body: { name, admin } });
}

export async function listUsers(workspace: Workspace): Promise<UserSummary[]> {
  return (await callServer<AdminListings["users"]>(workspace, "GET", USERS)).users;
}

export async function removeUser(workspace: Workspace, name: string): Promise<void> {
  await callServer(workspace, "DELETE", [...USERS, name]);
}

export async function addOrganization(workspace: Workspace, name: string): Promise<void> {
  await callServer(workspace, "POST", ORGANIZATIONS, { body: { name } });
}

export async function removeOrganization(workspace: Workspace, name: string): Promise<void> {
  await callServer(workspace, "DELETE", [...ORGANIZATIONS, name]);
}

export async function addToken(
  workspace: Workspace,
  { user, description, expiresInSeconds }: OptionsOf<"admin token add"> = {},
): Promise<NewToken> {
  return callServer(workspace, "POST", await tokensOf(workspace, user), { body: { description, expiresInSeconds } });
}

export async function listTokens(
  workspace: Workspace,
  { user }: OptionsOf<"admin token ls"> = {},
): Promise<TokenSummary[]> {
  return (await callServer<AdminListings["tokens"]>(workspace, "GET", await tokensOf(workspace, user))).tokens;
}

export async function revokeToken(
  workspace: Workspace,
  id: string,
  { user }: OptionsOf<"admin token rm"> = {},
): Promise<void> {
  await callServer(workspace, "DELETE", [...(await tokensOf(workspace, user)), id]);
}

/** Without a role, takes the user's away. */
export async function setRole(
  workspace: Workspace,
  user: string,
  role: Role | undefined,
  scope: OptionsOf<"admin role set"> = {},
): Promise<void> {
  await callServer(workspace, role ? "PUT" : "DELETE", [...(await rolesOf(workspace, scope)), user], {
    body: role && { role },
  });
}

export async function listRoles(
  workspace: Workspace,
  scope: OptionsOf<"admin role ls"> = {},
): Promise<RoleAssignment[]> {
  return (await callServer<AdminListings["roles"]>(workspace, "GET", await rolesOf(workspace, scope))).roles;
}

/** Newest first. */
export async function readAuditLog(
  workspace: Workspace,
  { org, limit = DEFAULT_AUDIT_ENTRIES }: OptionsOf<"admin audit"> = {},
): Promise<AuditEntry[]> {
  const path = org === undefined ? ["admin", "audit"] : [...ORGANIZATIONS, org, "audit"];
  const entries: AuditEntry[] = [];
  for (let query = {}; ;) {
    const page = await callServer<AdminListings["audit"]>(workspace, "GET", path, { query });
    entries.push(...page.entries);
    if (!page.continuationToken || entries.length >= limit) return entries.slice(0, limit);
    query = { continuationToken: page.continuationToken };
  }
}

async function tokensOf(workspace: Workspace, user: string | undefined): Promise<string[]> {
  return [...USERS, user ?? (await workspace.backend()).info.user, "tokens"];
}

async function rolesOf(workspace: Workspace, { org, stack, env }: OptionsOf<"admin role set">): Promise<string[]> {
  if (env !== undefined) {
    const { organization, project, name, version } = (await import("@purlin/environments")).parseName(env);
    if (version !== undefined)
      throw new PurlinError("USAGE", "a role is on an environment, and not on one of its versions");
    const owner = await organizationOf(workspace, organization);
    return ["esc", "environments", owner, project, name, "roles"];
  }
  if (stack === undefined) return [...ORGANIZATIONS, await organizationOf(workspace, org), "roles"];
  const { name } = await openStack(workspace, stack);
  return [...stackRoute(name), "roles"];
}
