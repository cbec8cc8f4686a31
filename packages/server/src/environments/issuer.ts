// The server as an issuer of OIDC tokens, with ESC's claims. A token says which environment asks, and gives no access
// by itself: a cloud's own rules decide what that environment may do.
import { createPrivateKey, createPublicKey, generateKeyPair, type KeyObject } from "node:crypto";
import { promisify } from "node:util";
import type { Session, TokenRequest } from "@purlin/environment-providers";
import { PurlinError } from "@purlin/model";
import type { Instance } from "../instance.js";

const KEY_ID = "oidc-1";
const ALGORITHM = "RS256";
const LIFETIME = "2h";

export interface Subject {
  readonly organization: string;
  readonly user: string;
}

export async function issueToken(
  instance: Instance,
  { organization, user }: Subject,
  { cloud, subjectAttributes = [] }: TokenRequest,
  { call }: Session,
): Promise<string> {
  const { issuer } = instance.outbound;
  if (!issuer) {
    throw new PurlinError("ENVIRONMENT_PROVIDER_FAILED", "this server issues no OIDC tokens", {
      hint: "Its operator turns them on with `purlin serve --public-url`.",
    });
  }
  const [current = "", root = ""] = [call.environment, call.root].map((name) => name.replace(/^default\//, ""));
  const attributes: Readonly<Record<string, string>> = {
    "pulumi.user.login": user,
    "currentEnvironment.name": current,
    "rootEnvironment.name": root,
  };
  const chosen = subjectAttributes.flatMap((name) => (attributes[name] ? `:${name}:${attributes[name]}` : []));
  const subject =
    subjectAttributes.length > 0
      ? `pulumi:environments:pulumi.organization.login:${organization}${chosen.join("")}`
      : `pulumi:environments:org:${organization}:env:${current}`;
  const { SignJWT } = await import("jose");
  return new SignJWT({ current_env: current, root_env: root, trigger_user: user })
    .setProtectedHeader({ alg: ALGORITHM, kid: KEY_ID, typ: "JWT" })
    .setIssuer(issuer)
    .setSubject(subject)
    .setAudience(call.environment.startsWith("default/") ? organization : `${cloud}:${organization}`)
    .setIssuedAt()
    .setExpirationTime(LIFETIME)
    .sign(await signingKey(instance));
}

export function describeIssuer(issuer: string): object {
  return {
    issuer,
    jwks_uri: `${issuer}/.well-known/jwks`,
    response_types_supported: ["id_token"],
    subject_types_supported: ["public"],
    id_token_signing_alg_values_supported: [ALGORITHM],
    claims_supported: ["iss", "sub", "aud", "iat", "exp", "current_env", "root_env", "trigger_user"],
  };
}

export async function publicKeys(instance: Instance): Promise<object> {
  const key = createPublicKey(await signingKey(instance)).export({ format: "jwk" });
  return { keys: [{ ...key, kid: KEY_ID, alg: ALGORITHM, use: "sig" }] };
}

/** The first instance that needs the key makes it. */
async function signingKey(instance: Instance): Promise<KeyObject> {
  const { database, masterKeys } = instance;
  const stored = await database.db.selectFrom("signing_keys").selectAll().where("id", "=", KEY_ID).executeTakeFirst();
  if (stored) return createPrivateKey({ key: await masterKeys.unwrap(stored), format: "der", type: "pkcs8" });
  const { privateKey } = await promisify(generateKeyPair)("rsa", { modulusLength: 2048 });
  const wrapped = await masterKeys.wrap(KEY_ID, privateKey.export({ format: "der", type: "pkcs8" }));
  const insertion = database.db.insertInto("signing_keys").values({ id: KEY_ID, ...wrapped });
  await insertion.onConflict((clash) => clash.doNothing()).execute();
  return signingKey(instance);
}
