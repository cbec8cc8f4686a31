// Only hashes of tokens are stored.
import { createHash, randomBytes } from "node:crypto";
import type { NewToken, TokenSummary } from "@purlin/model";
import { isId, newId, type Queries } from "../database/database.js";
import { notFound, unauthorized } from "../refusal.js";
import { type Actor, record } from "./audit.js";

export interface User {
  readonly name: string;
  readonly isAdmin: boolean;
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
  { db }: Queries,
  column: "id" | "hash",
  value: string,
): Promise<(User & { tokenId: string }) | undefined> {
  const found = await db
    .selectFrom("tokens")
    .innerJoin("users", "users.name", "tokens.user_name")
    .leftJoin("tokens as opener", "opener.id", "tokens.parent")
    .select(["users.name", "users.is_admin", "tokens.id", "tokens.expires", "tokens.parent"])
    .select(["opener.id as openerId", "opener.expires as openerExpires"])
    .where(`tokens.${column}`, "=", value)
    .executeTakeFirst();
  if (!found || found.parent !== found.openerId) return undefined;
  if (Math.min(found.expires ?? Infinity, found.openerExpires ?? Infinity) <= Date.now()) return undefined;
  return { name: found.name, isAdmin: found.is_admin === 1, tokenId: found.id };
}

export async function issueToken(
  queries: Queries,
  actor: Actor,
  { user, description, expiresInSeconds, parent, token = `prl-${randomBytes(32).toString("hex")}` }: TokenRequest,
): Promise<NewToken> {
  const { db } = queries;
  const id = newId();
  const created = Date.now();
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
    })
    .execute();
  await record(queries, actor, parent ? "console.sign-in" : "token.create", null, { user, token: parent ?? id });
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
  await record(queries, actor, revoked.parent ? "console.sign-out" : "token.revoke", null, {
    user,
    token: revoked.parent ?? id,
  });
}
