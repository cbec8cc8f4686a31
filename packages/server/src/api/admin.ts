// Users, organizations, tokens and roles. Pulumi's CLI calls none of these.
import type { AdminListings } from "@purlin/model";
import { z } from "zod";
import { createOrganization, createUser, listUsers, removeOrganization, removeUser } from "../access/accounts.js";
import { demandServerAdmin, listGrants, listMembers, requireUser, setGrant, setMember } from "../access/roles.js";
import { listTeamRoles } from "../access/teams.js";
import { demandUnlimited, issueToken, listTokens, revokeToken } from "../access/tokens.js";
import { type Role, ROLES } from "../database/tables.js";
import {
  changing,
  forServerAdmins,
  forUsers,
  onOrganization,
  onStack,
  type OrganizationCall,
  type Route,
  STACK,
  type StackCall,
  type UserCall,
} from "../http/route.js";
import { oneLine, parse } from "../shapes.js";
import { linkUser } from "../sign-on/accounts.js";
import { providerOf } from "../sign-on/provider.js";

type Listing<Name extends keyof AdminListings> = Promise<AdminListings[Name]>;

const USERS = "/api/admin/users";
const TOKENS = `${USERS}/:user/tokens`;
const ORGANIZATIONS = "/api/admin/organizations";
const ORGANIZATION = `${ORGANIZATIONS}/:organization`;
const MAX_TOKEN_SECONDS = 100 * 365 * 24 * 3600;

const newUser = z.object({ name: z.string(), admin: z.boolean().default(false) });
const newToken = z.object({
  description: z.string().max(1000).default(""),
  expiresInSeconds: z.number().positive().max(MAX_TOKEN_SECONDS).optional(),
});
const assignment = z.object({ role: z.enum(ROLES) });

export const ADMIN_ROUTES: readonly Route[] = [
  forServerAdmins("GET", USERS, async ({ instance }): Listing<"users"> => ({ users: await listUsers(instance.database) })),
  forServerAdmins("POST", USERS, ({ instance, caller }, body) => {
    const { name, admin } = parse(newUser, body);
    return instance.database.write(async (queries) => {
      await createUser(queries, caller, { name, isAdmin: admin });
      return issueToken(queries, caller, { user: name, description: "The first token" });
    });
  }),
  forServerAdmins("DELETE", `${USERS}/:user`, ({ instance, caller, params: { user = "" } }) =>
    instance.database.write((queries) => removeUser(queries, caller, user)),
  ),
  forServerAdmins("PUT", `${USERS}/:user/identity`, (call, body) => {
    const { subject } = parse(z.object({ subject: oneLine }), body);
    const identity = { user: call.params.user ?? "", issuer: providerOf(call.instance).issuer, subject };
    return call.instance.database.write((queries) => linkUser(queries, call.caller, identity));
  }),

  forUsers("GET", TOKENS, async (call): Listing<"tokens"> => ({ tokens: await listTokens(call.instance.database, await ownerIn(call)) })),
  forUsers("POST", TOKENS, async (call, body) => {
    const user = await ownerIn(call);
    const request = { ...parse(newToken, body), user };
    return call.instance.database.write((queries) => issueToken(queries, call.caller, request));
  }),
  forUsers("DELETE", `${TOKENS}/:id`, async (call) => {
    const user = await ownerIn(call);
    await call.instance.database.write((queries) => revokeToken(queries, call.caller, user, call.params.id ?? ""));
  }),

  forServerAdmins("POST", ORGANIZATIONS, ({ instance, caller }, body) => {
    const { name } = parse(z.object({ name: z.string() }), body);
    return instance.database.write((queries) => createOrganization(queries, caller, name));
  }),
  onOrganization("admin")("DELETE", ORGANIZATION, ({ instance, caller, organization }) =>
    instance.database.write((queries) => removeOrganization(queries, caller, organization)),
  ),

  onOrganization("view")("GET", `${ORGANIZATION}/roles`, async ({ instance, organization }): Listing<"roles"> => ({
    roles: await listMembers(instance.database, organization),
    teams: await listTeamRoles(instance.database, { organization }),
  })),
  onOrganization("admin")("PUT", `${ORGANIZATION}/roles/:user`, (call, body) =>
    admit(call, parse(assignment, body).role),
  ),
  onOrganization("admin")("DELETE", `${ORGANIZATION}/roles/:user`, (call) => admit(call, undefined)),

  onStack("view")("GET", `${STACK}/roles`, async ({ instance, stack }): Listing<"roles"> => ({
    roles: await listGrants(instance.database, stack),
    teams: await listTeamRoles(instance.database, { organization: stack.organization, stack }),
  })),
  onStack("admin")("PUT", `${STACK}/roles/:user`, (call, body) => grant(call, parse(assignment, body).role)),
  onStack("admin")("DELETE", `${STACK}/roles/:user`, (call) => grant(call, undefined)),
];

/** Users manage their own tokens, and the server's administrators everybody's. */
async function ownerIn({ instance, caller, params: { user = "" } }: UserCall): Promise<string> {
  demandUnlimited(caller);
  if (user !== caller.name) demandServerAdmin(caller);
  await requireUser(instance.database, user);
  return user;
}

function admit({ instance, caller, organization, params }: OrganizationCall, role: Role | undefined): Promise<void> {
  return instance.database.write((queries) => setMember(queries, caller, organization, params.user ?? "", role));
}

function grant(call: StackCall, role: Role | undefined): Promise<void> {
  return changing(call, (locked) => setGrant(locked, call.caller, locked.stack, call.params.user ?? "", role));
}
