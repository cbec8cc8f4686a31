// Pulumi's routes for trusted issuers and their policies, and the one that exchanges an issuer's token.
import type { IssuerPolicies, IssuerSummary } from "@purlin/model";
import { z } from "zod";
import { CLAIM_PATH } from "../access/claims.js";
import { audienceOf, exchangeToken } from "../issuers/exchange.js";
import { changeIssuer, createIssuer, listIssuers, policiesOf, removeIssuer, requireIssuer, setPolicies } from "../issuers/store.js";
import type { IssuerRow } from "../database/access-tables.js";
import type { Queries } from "../database/database.js";
import { ROLES } from "../database/tables.js";
import { parseJson } from "../http/body.js";
import { type Call, forAnyone, onOrganization, type OrganizationCall, type Route } from "../http/route.js";
import { badRequest } from "../refusal.js";
import { anyObject, mapOf, oneLine, parse } from "../shapes.js";

const ISSUERS = "/api/orgs/:organization/oidc/issuers";
const POLICIES = "/api/orgs/:organization/auth/policies";
const TOKEN_TYPE = "urn:pulumi:token-type:access_token:";
const MAX_SECONDS = 30 * 24 * 3600;
const MAX_JWT_CHARACTERS = 16 * 1024;
/** For an issuer's keys, and for its policies, all of which each exchange may have to try. */
const MAX_BODY_BYTES = 64 * 1024;

const publicKey = anyObject.refine(
  ({ kty, d }) => (kty === "RSA" || kty === "EC" || kty === "OKP") && d === undefined,
  "expected a public RSA, EC or OKP key",
);
const settings = z.object({
  name: oneLine.max(100),
  maxExpiration: z.int().positive().max(MAX_SECONDS).nullish(),
  jwks: z.object({ keys: z.array(publicKey).min(1) }).nullish(),
  thumbprints: z.array(z.never("this server checks an issuer's certificate against its authorities, and takes no thumbprints")).nullish(),
});
const registration = settings.extend({
  url: oneLine.refine((url) => /^https?:\/\/[^?#@\s]+$/.test(url) && URL.canParse(url), "expected a URL like https://issuer.example.com"),
});

/** Go writes an empty string for a field that is not set. */
const unset = z.union([z.literal(""), z.null()]).transform(() => undefined);
const policy = z
  .object({
    decision: z.enum(["allow", "deny"]),
    tokenType: z.enum(["organization", "team", "personal"]),
    teamName: unset.or(oneLine).optional(),
    userLogin: unset.or(oneLine).optional(),
    roleID: unset.or(z.enum(ROLES)).optional(),
    authorizedPermissions: z.array(z.literal("admin")).nullish().transform((names) => names ?? []),
    rules: mapOf(z.string().or(z.array(z.string()).min(1))).refine(
      (rules) => Object.keys(rules).every((path) => CLAIM_PATH.test(path)),
      'expected claims like sub or "kubernetes.io".namespace',
    ),
  })
  .refine(
    ({ decision, tokenType, teamName, userLogin }) =>
      [["team", teamName], ["personal", userLogin]].every(([type, name]) => (name ? type === tokenType : type !== tokenType || decision === "deny")),
    "a policy for a team token has a teamName, one for a personal token a userLogin, and no other has either",
  )
  .refine(
    ({ tokenType, roleID, authorizedPermissions }) => tokenType === "organization" || (!roleID && authorizedPermissions.length === 0),
    "only a policy for an organization token gives a role",
  )
  .refine(
    ({ decision, rules }) => decision === "deny" || Object.keys(rules).some((path) => path !== "aud" && path !== "iss"),
    "a policy that allows needs a rule on a claim such as sub, because anybody who uses the issuer can choose the audience",
  );
const policyChange = z.object({ policies: z.array(policy), version: z.int32().optional() });

const grant = z.object({
  grant_type: z.literal("urn:ietf:params:oauth:grant-type:token-exchange"),
  audience: z.string().startsWith(audienceOf("")),
  subject_token: z.string().trim().max(MAX_JWT_CHARACTERS),
  subject_token_type: z.enum(["urn:ietf:params:oauth:token-type:id_token", "urn:ietf:params:oauth:token-type:jwt"]),
  requested_token_type: z.enum([`${TOKEN_TYPE}organization`, `${TOKEN_TYPE}team`, `${TOKEN_TYPE}personal`]),
  scope: z.string().default(""),
  expiration: z.coerce.number().int().positive().default(7200),
});
const SCOPES = { organization: /^(?:admin)?$/, team: /^team:(.+)$/, personal: /^user:(.+)$/ };

const forAdmins = onOrganization("admin");

export const ISSUER_ROUTES: readonly Route[] = [
  forAdmins("GET", ISSUERS, async ({ instance, organization }) => ({
    oidcIssuers: (await listIssuers(instance.database, organization)).map(describeIssuer),
  })),
  forAdmins("POST", ISSUERS, async ({ instance, caller, organization }, body) => {
    const request = parse(registration, body);
    // A mistake in the URL shows now, and not in a job.
    if (!request.jwks) await instance.issuerKeys.of({ url: request.url, jwks: null });
    return describeIssuer(await instance.database.write((queries) => createIssuer(queries, caller, organization, request)));
  }, MAX_BODY_BYTES),
  forAdmins("GET", `${ISSUERS}/:issuer`, async (call) => describeIssuer(await issuerIn(call))),
  forAdmins("PATCH", `${ISSUERS}/:issuer`, (call, body) =>
    changing(call, (queries, issuer) => changeIssuer(queries, call.caller, issuer, parse(settings.partial(), body))).then(describeIssuer),
  MAX_BODY_BYTES),
  forAdmins("DELETE", `${ISSUERS}/:issuer`, (call) => changing(call, (queries, issuer) => removeIssuer(queries, call.caller, issuer))),

  forAdmins("GET", `${POLICIES}/oidcissuers/:issuer`, async (call) => describePolicies(await issuerIn(call))),
  // An issuer's policies have the same ID as the issuer.
  forAdmins("PATCH", `${POLICIES}/:issuer`, async (call, body) => {
    const { policies, version } = parse(policyChange, body);
    return describePolicies(await changing(call, (queries, issuer) => setPolicies(queries, call.caller, issuer, policies, version)));
  }, MAX_BODY_BYTES),

  { ...forAnyone("POST", "/api/oauth/token", (call, text) => exchange(call, text as string), MAX_BODY_BYTES), takesText: true },
];

/** The body is a form, or JSON. */
async function exchange({ instance, address }: Call, text: string): Promise<object> {
  const fields = text.trimStart().startsWith("{") ? parseJson(Buffer.from(text)) : Object.fromEntries(new URLSearchParams(text));
  const { audience, subject_token: jwt, requested_token_type: type, scope, expiration } = parse(grant, fields);
  const tokenType = type.slice(TOKEN_TYPE.length) as keyof typeof SCOPES;
  const [fits, holder] = SCOPES[tokenType].exec(scope) ?? [];
  if (fits === undefined) throw badRequest("the scope is empty or admin for an organization token, team:NAME for a team's, and user:NAME for a personal one");
  const request = { organization: audience.slice(audienceOf("").length), jwt, tokenType, holder, asAdmin: scope === "admin", seconds: expiration };
  const { token, seconds } = await instance.limits.signIn(address, jwt, () => exchangeToken(instance, address, request));
  return { access_token: token, issued_token_type: type, token_type: "token", expires_in: seconds, scope };
}

function issuerIn({ instance, organization, params }: OrganizationCall, queries: Queries = instance.database): Promise<IssuerRow> {
  return requireIssuer(queries, organization, params.issuer ?? "");
}

function changing<T>(call: OrganizationCall, change: (queries: Queries, issuer: IssuerRow) => Promise<T>): Promise<T> {
  return call.instance.database.write(async (queries) => change(queries, await issuerIn(call, queries)));
}

function describeIssuer(issuer: IssuerRow): IssuerSummary {
  const { id, name, url, max_seconds: maxExpiration, last_used: used } = issuer;
  return { id, name, url, issuer: url, maxExpiration, ...timesOf(issuer), ...(used && { lastUsed: new Date(used).toISOString() }) };
}

function describePolicies(issuer: IssuerRow): IssuerPolicies {
  return { id: issuer.id, version: issuer.policy_version, policies: policiesOf(issuer), ...timesOf(issuer) };
}

function timesOf({ created, modified }: IssuerRow): { created: string; modified: string } {
  return { created: new Date(created).toISOString(), modified: new Date(modified).toISOString() };
}
