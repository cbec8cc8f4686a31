// Only hashes of tokens are stored.
import { createHash, randomBytes } from "node:crypto";
import type { JsonObject, NewToken, TokenSummary } from "@purlin/model";
import { isId, newId, type Queries } from "../database/database.js";
import type { Role, UserRow } from "../database/tables.js";
import { notFound, Refusal, unauthorized } from "../refusal.js";
import { type Actor, record } from "./audit.js";

export interface User extends Limits {
  readonly name: string;
  readonly isAdmin: boolean;
}

export interface Limits {
  readonly scope?: OrganizationScope | undefined;
  readonly stackScope?: StackScope | undefined;
}

/** The limits of a token that was given for a CI job's OIDC token. With no role and no team, it has its user's roles. */
export interface OrganizationScope {
  readonly organization: string;
  readonly issuerId: string;
  readonly role?: Role | undefined;
  readonly teamId?: string | undefined;
}

/** The limits of the token of a managed run. */
export interface StackScope {
  readonly stackId: string;
  readonly organization: string;
  /** The highest role that it has on that stack. On any other, that is `outputs`. */
  readonly role: Role;
  /** Who wrote its stored settings, from `requesterOf`. Outside its stack, it has no role that one of them lacks. */
  readonly authors?: readonly string[] | undefined;
  /** The environments that it may open, beside their imports. The default is those of the organization. */
  readonly environments?: readonly string[] | undefined;
}

export interface Caller extends User, Actor {
  readonly token: string;
  readonly tokenId: string;
}

export interface TokenRequest {
  readonly user: string;
  readonly description: string;
  readonly expiresInSeconds?: number | undefined;
  /** The default is a random one. */
  readonly token?: string | undefined;
  /** Makes it a session, which ends with that token. */
  readonly parent?: string | undefined;
  /** Makes it a session that no token has opened. */
  readonly isSignOn?: boolean | undefined;
  readonly limits?: Limits | undefined;
  /** For the audit log, instead of the usual action. */
  readonly audit?: { readonly action: string; readonly details: JsonObject } | undefined;
}

export function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

export async function authenticate(queries: Queries, token: string | undefined, address: string): Promise<Caller> {
  const holder = token && (await holderOf(queries, "hash", hashOf(token)));
  if (!holder) throw unauthorized();
  return { ...holder, token, address };
}

/** Undefined for a token that has expired or is revoked. */
export async function holderOf(
  queries: Queries,
  column: "id" | "hash",
  value: string,
): Promise<(User & { tokenId: string }) | undefined> {
  const found = await queries.db
    .selectFrom("tokens")
    .innerJoin("users", "users.name", "tokens.user_name")
    .leftJoin("tokens as opener", "opener.id", "tokens.parent")
    .select(["users.name", "users.is_admin", "tokens.id", "tokens.expires", "tokens.parent", "tokens.limits"])
    .select(["opener.id as openerId", "opener.expires as openerExpires"])
    .where(`tokens.${column}`, "=", value)
    .executeTakeFirst();
  if (!found || found.parent !== found.openerId) return undefined;
  if (Math.min(found.expires ?? Infinity, found.openerExpires ?? Infinity) <= Date.now()) return undefined;
  const user = await withLimits(queries, found, JSON.parse(found.limits ?? "{}") as Limits);
  return user && { ...user, tokenId: found.id };
}

/** Undefined if the issuer that the limits name is no longer trusted. */
export async function withLimits(
  { db }: Queries,
  { name, is_admin: admin }: Pick<UserRow, "name" | "is_admin">,
  limits: Limits,
): Promise<User | undefined> {
  const { scope } = limits;
  if (scope && !(await db.selectFrom("oidc_issuers").select("id").where("id", "=", scope.issuerId).executeTakeFirst()))
    return undefined;
  return { name, isAdmin: admin === 1 && !scope, ...limits };
}

/** A token with limits must not lead to one without them. */
export function demandUnlimited({ scope, stackScope }: Limits): void {
  if (scope ?? stackScope) throw new Refusal(403, "Forbidden: this needs a user's own token, and not that of a job");
}

export async function issueToken(
  queries: Queries,
  actor: Actor,
  { user, description, expiresInSeconds, limits, audit, ...request }: TokenRequest,
): Promise<NewToken> {
  const { db } = queries;
  const id = newId();
  const created = Date.now();
  const { parent = request.isSignOn ? id : undefined, token = `prl-${randomBytes(32).toString("hex")}` } = request;
  await db.deleteFrom("tokens").where("user_name", "=", user).where("expires", "<", created).execute();
  await db
    .insertInto("tokens")
    .values({
      id,
      hash: hashOf(token),
      user_name: user,
      description: JSON.stringify(description),
      parent: parent ?? null,
      created,
      expires: expiresInSeconds === undefined ? null : created + expiresInSeconds * 1000,
      limits: limits ? JSON.stringify(limits) : null,
    })
    .execute();
  const action = audit?.action ?? (parent ? "console.sign-in" : "token.create");
  const organization = (limits?.stackScope ?? limits?.scope)?.organization ?? user;
  await record(queries, actor, action, organization, { ...audit?.details, user, token: parent ?? id });
  return { id, token };
}

export async function listTokens({ db }: Queries, user: string): Promise<TokenSummary[]> {
  const rows = await db
    .selectFrom("tokens")
    .select(["id", "description", "created", "expires"])
    .where("user_name", "=", user)
    .where("parent", "is", null)
    .orderBy("id")
    .execute();
  return rows.map(({ id, description, created, expires }) => ({
    id,
    description: JSON.parse(description) as string,
    created: new Date(created).toISOString(),
    expires: expires === null ? null : new Date(expires).toISOString(),
  }));
}

export async function revokeToken(queries: Queries, actor: Actor, user: string, id: string): Promise<void> {
  const deleting = queries.db.deleteFrom("tokens").where("id", "=", id).where("user_name", "=", user);
  const revoked = isId(id) && (await deleting.returning("parent").executeTakeFirst());
  if (!revoked) throw notFound("token");
  await record(queries, actor, revoked.parent ? "console.sign-out" : "token.revoke", user, {
    user,
    token: revoked.parent ?? id,
  });
}
