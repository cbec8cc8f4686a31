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
import { callServer, organizationOf, type ServerRequest, stackRoute } from "./server-call.js";
import { fullName, openStack, parseStackName } from "./stack.js";
import type { Workspace } from "./workspace.js";

export * from "./server-issuers.js";
export * from "./server-teams.js";
export type { AuditEntry, NewToken, Role, TokenSummary };

const USERS = ["admin", "users"];
const ORGANIZATIONS = ["admin", "organizations"];
const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 24 * 3600 };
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

/** `subject` is the `sub` of the account at the server's identity provider. */
export async function linkUser(workspace: Workspace, name: string, subject: string): Promise<void> {
  await callServer(workspace, "PUT", [...USERS, name, "identity"], { body: { subject } });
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

/** Without a role, takes the user's or the team's away. */
export async function setRole(
  workspace: Workspace,
  holder: string,
  role: Role | undefined,
  scope: OptionsOf<"admin role set"> = {},
): Promise<void> {
  await callServer(
    workspace,
    role ? "PUT" : "DELETE",
    [...(await routeOf(workspace, scope)), scope.team ? "team-roles" : "roles", holder],
    {
      body: role && { role },
    },
  );
}

/** The roles of users. `readRoles` also has those of teams. */
export async function listRoles(
  workspace: Workspace,
  scope: OptionsOf<"admin role ls"> = {},
): Promise<RoleAssignment[]> {
  return (await readRoles(workspace, scope)).roles;
}

/** The roles of users and of teams. */
export async function readRoles(
  workspace: Workspace,
  scope: OptionsOf<"admin role ls">,
): Promise<AdminListings["roles"]> {
  return callServer(workspace, "GET", [...(await routeOf(workspace, scope)), "roles"]);
}

/** Newest first. */
export async function readAuditLog(
  workspace: Workspace,
  { limit = DEFAULT_AUDIT_ENTRIES, user, action, ...options }: OptionsOf<"admin audit"> = {},
): Promise<AuditEntry[]> {
  // The stack is not looked up, since it may have been removed.
  const stack = options.stack && fullName(parseStackName(workspace, await workspace.backend(), options.stack));
  const org = options.org ?? stack?.split("/")[0];
  const filter = {
    stack,
    user,
    action,
    since: timeOf("--since", options.since),
    until: timeOf("--until", options.until),
  };
  const path = org === undefined ? ["admin", "audit"] : [...ORGANIZATIONS, org, "audit"];
  const entries: AuditEntry[] = [];
  for (let query: ServerRequest["query"] = filter; ;) {
    const page: AdminListings["audit"] = await callServer(workspace, "GET", path, { query });
    entries.push(...page.entries);
    if (!page.continuationToken || entries.length >= limit) return entries.slice(0, limit);
    query = { ...filter, continuationToken: page.continuationToken };
  }
}

/** A time without a zone is in UTC, as the log's are. */
function timeOf(flag: string, text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const [, count, unit = ""] = /^(\d{1,5})([smhd])$/.exec(text) ?? [];
  const isDate = /^\d{4}-\d\d-\d\d(T|$)/.test(text);
  const time = isDate
    ? Date.parse(text.replace(/T[\d:.]+$/, "$&Z"))
    : Date.now() - Number(count) * (UNIT_SECONDS[unit] ?? 0) * 1000;
  if (!Number.isNaN(time)) return new Date(time).toISOString();
  throw new PurlinError(
    "USAGE",
    `${flag} takes a time like 2026-03-01 or 2026-03-01T12:00:00Z, or an age like 12h or 7d`,
  );
}

async function tokensOf(workspace: Workspace, user: string | undefined): Promise<string[]> {
  return [...USERS, user ?? (await workspace.backend()).info.user, "tokens"];
}

async function routeOf(workspace: Workspace, { org, stack, env }: OptionsOf<"admin role set">): Promise<string[]> {
  if (env !== undefined) {
    const { organization, project, name, version } = (await import("@purlin/environments")).parseName(env);
    if (version !== undefined)
      throw new PurlinError("USAGE", "a role is on an environment, and not on one of its versions");
    const owner = await organizationOf(workspace, organization);
    return ["esc", "environments", owner, project, name];
  }
  if (stack === undefined) return [...ORGANIZATIONS, await organizationOf(workspace, org)];
  const { name } = await openStack(workspace, stack);
  return stackRoute(name);
}
