// The issuers whose OIDC tokens an organization trusts, and the policies that say what such a token gets.
import type { IssuerPolicy } from "@purlin/model";
import type { IssuerRow } from "../database/access-tables.js";
import { isId, newId, onClash, type Queries } from "../database/database.js";
import { conflict, notFound } from "../refusal.js";
import { type Actor, record } from "../access/audit.js";

export interface IssuerSettings {
  readonly name?: string | undefined;
  readonly maxExpiration?: number | null | undefined;
  readonly jwks?: object | null | undefined;
}

const DEFAULT_MAX_SECONDS = 25 * 3600;

export function listIssuers({ db }: Queries, organization: string): Promise<IssuerRow[]> {
  return db.selectFrom("oidc_issuers").selectAll().where("organization", "=", organization).orderBy("name").execute();
}

export async function requireIssuer({ db }: Queries, organization: string, id: string): Promise<IssuerRow> {
  const query = db.selectFrom("oidc_issuers").selectAll().where("organization", "=", organization).where("id", "=", id);
  const issuer = isId(id) && (await query.executeTakeFirst());
  if (!issuer) throw notFound("issuer");
  return issuer;
}

export function policiesOf({ policies }: IssuerRow): IssuerPolicy[] {
  return JSON.parse(policies) as IssuerPolicy[];
}

/** It has no policies yet, so every token is refused. */
export async function createIssuer(
  queries: Queries,
  actor: Actor,
  organization: string,
  { name, url, maxExpiration, jwks }: IssuerSettings & { readonly name: string; readonly url: string },
): Promise<IssuerRow> {
  const now = Date.now();
  const issuer: IssuerRow = {
    id: newId(),
    organization,
    name,
    url,
    jwks: jwks ? JSON.stringify(jwks) : null,
    max_seconds: maxExpiration ?? DEFAULT_MAX_SECONDS,
    policies: "[]",
    policy_version: 1,
    created: now,
    modified: now,
    last_used: null,
  };
  await queries.db.insertInto("oidc_issuers").values(issuer).execute().catch(explainClash);
  await record(queries, actor, "issuer.create", organization, { issuer: name, url });
  return issuer;
}

export async function changeIssuer(
  queries: Queries,
  actor: Actor,
  issuer: IssuerRow,
  { name, maxExpiration, jwks }: IssuerSettings,
): Promise<IssuerRow> {
  const changes = {
    ...(name && { name }),
    ...(maxExpiration && { max_seconds: maxExpiration }),
    ...(jwks && { jwks: JSON.stringify(jwks) }),
  };
  await record(queries, actor, "issuer.change", issuer.organization, {
    issuer: issuer.name,
    changed: Object.keys(changes),
  });
  return update(queries, issuer, changes);
}

/** With `version`, it fails if the policies have changed since that version was read. */
export async function setPolicies(
  queries: Queries,
  actor: Actor,
  issuer: IssuerRow,
  policies: readonly IssuerPolicy[],
  version: number = issuer.policy_version,
): Promise<IssuerRow> {
  const text = JSON.stringify(policies);
  await record(queries, actor, "issuer.set-policies", issuer.organization, {
    issuer: issuer.name,
    policies: JSON.parse(text) as [],
  });
  return update(queries, { ...issuer, policy_version: version }, { policies: text, policy_version: version + 1 });
}

/** The tokens that were given for the issuer's stop working too. */
export async function removeIssuer(queries: Queries, actor: Actor, issuer: IssuerRow): Promise<void> {
  await queries.db.deleteFrom("oidc_issuers").where("id", "=", issuer.id).execute();
  await record(queries, actor, "issuer.remove", issuer.organization, { issuer: issuer.name });
}

async function update({ db }: Queries, issuer: IssuerRow, changes: Partial<IssuerRow>): Promise<IssuerRow> {
  const changed = await db
    .updateTable("oidc_issuers")
    .set({ ...changes, modified: Date.now() })
    .where("id", "=", issuer.id)
    .where("policy_version", "=", issuer.policy_version)
    .returningAll()
    .executeTakeFirst()
    .catch(explainClash);
  if (!changed) throw conflict("the issuer's policies have changed meanwhile. Try again");
  return changed;
}

const explainClash = onClash(() => conflict("the organization already has an issuer with this name or URL"));
