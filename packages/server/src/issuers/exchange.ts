// Gives a short-lived token for the OIDC token of a CI job (RFC 8693).
import type { IssuerPolicy, JsonObject } from "@purlin/model";
import type { IssuerRow } from "../database/access-tables.js";
import type { Queries } from "../database/database.js";
import type { Instance } from "../instance.js";
import { isName } from "../names.js";
import { Refusal } from "../refusal.js";
import { hasClaim } from "../access/claims.js";
import { isSameIssuer } from "./keys.js";
import { listIssuers, policiesOf } from "./store.js";
import { requireUser } from "../access/roles.js";
import { requireTeam } from "../access/teams.js";
import { issueToken, type OrganizationScope } from "../access/tokens.js";

export interface Exchange {
  readonly organization: string;
  readonly jwt: string;
  readonly tokenType: IssuerPolicy["tokenType"];
  /** The team or the user that the token is for. */
  readonly holder: string | undefined;
  readonly asAdmin: boolean;
  readonly seconds: number;
}

/** No algorithm with a shared secret, since an issuer's keys are public. */
const ALGORITHMS = [
  "RS256",
  "RS384",
  "RS512",
  "PS256",
  "PS384",
  "PS512",
  "ES256",
  "ES384",
  "ES512",
  "EdDSA",
  "Ed25519",
];
const CLOCK_TOLERANCE_SECONDS = 60;
const UNTRUSTED = "it is not signed by an issuer that the organization trusts";

export function audienceOf(organization: string): string {
  return `urn:pulumi:org:${organization}`;
}

export async function exchangeToken(
  instance: Instance,
  address: string,
  request: Exchange,
): Promise<{ token: string; seconds: number }> {
  const { issuer, claims } = await verify(instance, request);
  const policy = findPolicy(policiesOf(issuer), claims, request);
  const seconds = Math.min(request.seconds, issuer.max_seconds);
  const { token } = await instance.database.write(async (queries) => {
    const { user, scope } = await holderFor(queries, issuer, policy, request);
    await queries.db.updateTable("oidc_issuers").set({ last_used: Date.now() }).where("id", "=", issuer.id).execute();
    const details = {
      issuer: issuer.name,
      subject: claims.sub ?? null,
      ...(scope.teamId && { team: request.holder ?? "" }),
    };
    return issueToken(
      queries,
      { name: user, address },
      {
        user,
        description: `For a token of ${issuer.name}`,
        expiresInSeconds: seconds,
        limits: { scope },
        audit: { action: "token.exchange", details },
      },
    );
  });
  return { token, seconds };
}

/** Until the signature has passed, the refusal does not tell which organizations and issuers there are. */
async function verify(
  { database, issuerKeys }: Instance,
  { organization, jwt }: Exchange,
): Promise<{ issuer: IssuerRow; claims: JsonObject }> {
  const { decodeJwt, errors, jwtVerify } = await import("jose");
  let stated: unknown;
  try {
    stated = decodeJwt(jwt).iss;
  } catch {
    throw refused("it is not a JWT");
  }
  const issuers = isName(organization) ? await listIssuers(database, organization) : [];
  const issuer = issuers.find(({ url }) => isSameIssuer(url, stated));
  if (!issuer) throw refused(UNTRUSTED);
  const options = { algorithms: ALGORITHMS, requiredClaims: ["exp"], clockTolerance: CLOCK_TOLERANCE_SECONDS };
  const { payload } = await jwtVerify(jwt, await issuerKeys.of(issuer), options).catch((error: unknown) => {
    if (error instanceof Refusal) throw error;
    if (error instanceof errors.JWTExpired) throw refused("it has expired");
    throw refused(
      error instanceof errors.JWTClaimValidationFailed
        ? `its claim ${error.claim} is missing or not valid now`
        : UNTRUSTED,
    );
  });
  if ((payload.iat ?? 0) > Date.now() / 1000 + CLOCK_TOLERANCE_SECONDS) throw refused("it was issued in the future");
  return { issuer, claims: payload as JsonObject };
}

/** Returns the first policy that allows the request, unless any denies it. */
function findPolicy(policies: readonly IssuerPolicy[], claims: JsonObject, request: Exchange): IssuerPolicy {
  const { organization, tokenType, holder, asAdmin } = request;
  const matching = policies.filter(({ rules }) =>
    Object.entries(rules).every(([path, patterns]) => hasClaim(claims, path, patterns)),
  );
  const nameIn = ({ tokenType: type, teamName, userLogin }: IssuerPolicy): string | undefined =>
    ({ team: teamName, personal: userLogin, organization: undefined })[type];
  const isAsked = (policy: IssuerPolicy): boolean =>
    policy.tokenType === tokenType && [holder, "*"].includes(nameIn(policy));
  const subject = `the subject ${JSON.stringify(claims.sub ?? null)}`;
  if (matching.some((policy) => policy.decision === "deny" && (!nameIn(policy) || isAsked(policy))))
    throw refused(`a policy of its issuer denies ${subject}`);
  const allowing = matching.filter(
    (policy) =>
      policy.decision === "allow" && isAsked(policy) && (!asAdmin || policy.authorizedPermissions.includes("admin")),
  );
  if (allowing.length === 0) throw refused(`no policy of its issuer gives this ${tokenType} token to ${subject}`);
  // A token that was meant for another service must not work here, unless the policy names that audience.
  const isForUs = [claims.aud].flat().includes(audienceOf(organization));
  const policy = allowing.find(({ rules }) => isForUs || Object.hasOwn(rules, "aud"));
  if (!policy) throw refused(`its audience is not ${audienceOf(organization)}`);
  return policy;
}

async function holderFor(
  queries: Queries,
  { id: issuerId, organization, name }: IssuerRow,
  { roleID = "write" }: IssuerPolicy,
  { tokenType, holder = "", asAdmin }: Exchange,
): Promise<{ user: string; scope: OrganizationScope }> {
  const scope = { organization, issuerId };
  if (tokenType === "personal") return requireUser(queries, holder).then(() => ({ user: holder, scope }));
  // Every token belongs to a row of `users`. No real user can have this name.
  const user = `oidc:${organization}/${name}`;
  const insertion = queries.db.insertInto("users").values({ name: user, is_admin: 0, created: Date.now() });
  await insertion.onConflict((clash) => clash.doNothing()).execute();
  if (tokenType === "organization") return { user, scope: { ...scope, role: asAdmin ? "admin" : roleID } };
  return { user, scope: { ...scope, teamId: (await requireTeam(queries, organization, holder)).id } };
}

function refused(why: string): Refusal {
  return new Refusal(401, `Unauthorized: the OIDC token is refused, because ${why}`);
}
