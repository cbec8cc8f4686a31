// Which user an account of the identity provider is. An account is known by its subject, and never by its name.
import { getOwn, type JsonObject } from "@purlin/model";
import { createUser } from "../access/accounts.js";
import { type Actor, record } from "../access/audit.js";
import { claimAt, hasClaim } from "../access/claims.js";
import { requireUser } from "../access/roles.js";
import type { Queries } from "../database/database.js";
import { isName } from "../names.js";
import { Refusal } from "../refusal.js";
import { oneLine } from "../shapes.js";
import type { SignOnProvider } from "./provider.js";

/** How long groups count after a sign-on, and how long the token of a login through the browser lasts. */
export const LOGIN_SECONDS: number = 30 * 24 * 3600;
const MAX_GROUPS = 5000;

/** Returns the name of the user, who is created at the first sign-on, and stores the groups that the claims name. */
export async function userFor(
  queries: Queries,
  provider: SignOnProvider,
  claims: JsonObject,
  address: string,
): Promise<string> {
  const { db, engine } = queries;
  const subject = oneLine.safeParse(claims.sub).data;
  if (!subject) throw new Refusal(403, "Forbidden: the identity provider names no subject");
  const groups = groupsIn(claims, provider.groupsClaim);
  await engine.setUpLock.execute(db);
  const identities = db.selectFrom("identities").select("user_name").where("issuer", "=", provider.issuer);
  let user = (await identities.where("subject", "=", subject).executeTakeFirst())?.user_name;
  if (user === undefined) {
    await demandWelcome(queries, provider, claims, groups);
    user = await freeNameFor(queries, claims, subject);
    await createUser(queries, { name: user, address }, { name: user, isAdmin: false });
    await linkUser(queries, { name: user, address }, { user, issuer: provider.issuer, subject });
  }
  const expires = Date.now() + LOGIN_SECONDS * 1000;
  const rows = groups.map((group) => ({ user_name: user, group_name: group, expires }));
  await db.deleteFrom("user_groups").where("user_name", "=", user).execute();
  if (rows.length > 0) await db.insertInto("user_groups").values(rows).execute();
  return user;
}

/** Makes the account with this subject sign on as the user, in place of any account that did before. */
export async function linkUser(
  queries: Queries,
  actor: Actor,
  { user, issuer, subject }: { user: string; issuer: string; subject: string },
): Promise<void> {
  const { db } = queries;
  await requireUser(queries, user);
  const identity = db
    .selectFrom("identities")
    .select("user_name")
    .where("issuer", "=", issuer)
    .where("subject", "=", subject);
  await db
    .deleteFrom("user_groups")
    .where((where) => where("user_name", "=", user).or("user_name", "in", identity))
    .execute();
  await db.deleteFrom("identities").where("user_name", "=", user).execute();
  await db
    .insertInto("identities")
    .values({ issuer, subject, user_name: user })
    .onConflict((clash) => clash.columns(["issuer", "subject"]).doUpdateSet({ user_name: user }))
    .execute();
  await record(queries, actor, "user.link", user, { user, issuer, subject });
}

/** The claim is the one with exactly this name, or else a path such as `realm_access.roles`. */
function groupsIn(claims: JsonObject, name: string): string[] {
  const named: unknown[] = [(getOwn(claims, name) ?? claimAt(claims, name)) as unknown].flat();
  return [...new Set(named.flatMap((group) => oneLine.safeParse(group).data ?? []))].slice(0, MAX_GROUPS);
}

/** A provider may have accounts for the whole world, so an account alone is not enough to become a user. */
async function demandWelcome(
  { db }: Queries,
  provider: SignOnProvider,
  claims: JsonObject,
  groups: string[],
): Promise<void> {
  const isAllowed = (provider.settings.signOnAllow ?? []).some((rule) => {
    const [claim = "", ...pattern] = rule.split("=");
    if (claim === "email" && claims.email_verified !== true && claims.email_verified !== "true") return false;
    return hasClaim(claims, claim, pattern.join("=").replace(/[.?\\]/g, "\\$&"));
  });
  // Every user can make teams in the organization of the same name, so those do not let anybody in.
  const mapped = db
    .selectFrom("team_groups")
    .innerJoin("teams", "teams.id", "team_id")
    .select("team_id")
    .where("group_name", "in", ["", ...groups])
    .where("organization", "not in", db.selectFrom("users").select("users.name").where("is_admin", "=", 0));
  if (isAllowed || (await mapped.limit(1).executeTakeFirst())) return;
  const yours =
    groups.length === 0
      ? `the provider names none in the claim ${provider.groupsClaim}`
      : groups.slice(0, 20).join(", ");
  throw new Refusal(
    403,
    `Forbidden: none of your groups (${yours}) belongs to a team. An administrator adds one with \`purlin admin team add NAME --group GROUP\``,
  );
}

async function freeNameFor({ db }: Queries, claims: JsonObject, subject: string): Promise<string> {
  const names = [claims.preferred_username, claims.email, subject].map((each) =>
    typeof each === "string"
      ? each
          .replace(/@.*/s, "")
          .normalize("NFKD")
          .replace(/\p{M}/gu, "")
          .replace(/[^\w.-]+/g, "-")
          .slice(0, 100)
      : "",
  );
  const name = names.find((each) => isName(each) && /\w/.test(each)) ?? "";
  const taken = await db.selectFrom("organizations").select("name").where("name", "=", name).executeTakeFirst();
  if (name && name !== "api" && !taken) return name;
  throw new Refusal(
    409,
    `Conflict: the name "${name}" is taken. An administrator says which user you are with \`purlin admin user link USER SUBJECT\`. Your subject is ${subject}`,
  );
}
