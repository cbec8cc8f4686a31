// An OpenID Connect provider on loopback that signs whatever a test wants, right or wrong.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import type { Harness } from "./harness.js";

const [key, otherKey] = [await generateKeyPair("ES256"), await generateKeyPair("ES256")];
export const JWKS = { keys: [{ ...(await exportJWK(key.publicKey)), kid: "one" }] };
export const ISSUER = "https://ci.example.com";
export const ISSUERS = "/api/orgs/acme/oidc/issuers";

const now = () => Math.floor(Date.now() / 1000);
const claimsOf = (claims: object) => ({
  iss: ISSUER,
  aud: "urn:pulumi:org:acme",
  sub: "job",
  iat: now(),
  exp: now() + 600,
  ...claims,
});
const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");

export function sign(
  claims: object = {},
  alg = "ES256",
  secret: Parameters<SignJWT["sign"]>[0] = key.privateKey,
): Promise<string> {
  return new SignJWT(claimsOf(claims)).setProtectedHeader({ alg, kid: "one" }).sign(secret);
}

/** Each makes a token that is right but for one thing. */
export const FAULTS: Record<string, (claims: object) => Promise<string>> = {
  "another issuer": (claims) => sign({ ...claims, iss: "https://other.example.com" }),
  "another audience": (claims) => sign({ ...claims, aud: "urn:pulumi:org:other" }),
  "no audience": (claims) => sign({ ...claims, aud: undefined }),
  "another key": (claims) => sign(claims, "ES256", otherKey.privateKey),
  "changed claims": async (claims) =>
    (await sign(claims)).replace(/\..*\./, `.${encode(claimsOf({ ...claims, more: 1 }))}.`),
  "the algorithm none": async (claims) => `${encode({ alg: "none" })}.${encode(claimsOf(claims))}.`,
  "the public key as a shared secret": (claims) => sign(claims, "HS256", Buffer.from(JSON.stringify(JWKS.keys[0]))),
  "a past expiry": (claims) => sign({ ...claims, exp: now() - 600 }),
  "no expiry": (claims) => sign({ ...claims, exp: undefined }),
  "a future start": (claims) => sign({ ...claims, nbf: now() + 600 }),
};

export async function startIssuer() {
  const server = createServer(({ url: path = "" }, response) => {
    issuer.calls.push(path);
    const answers: Record<string, object> = {
      "/.well-known/openid-configuration": {
        issuer: issuer.url,
        id_token_signing_alg_values_supported: ["ES256"],
        ...Object.fromEntries(
          ["authorization_endpoint", "token_endpoint", "jwks_uri"].map((name) => [name, `${issuer.url}/${name}`]),
        ),
      },
      "/jwks_uri": JWKS,
      "/token_endpoint": { access_token: "unused", token_type: "bearer", id_token: issuer.idToken },
    };
    response
      .writeHead(answers[path] ? 200 : 404, { "content-type": "application/json" })
      .end(JSON.stringify(answers[path]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const issuer = {
    host,
    url: `http://${host}`,
    idToken: "",
    calls: [] as string[],
    close: () => server.close().closeAllConnections(),
  };
  return issuer;
}

/** Makes acme trust an issuer, and gives its ID. A policy is for the subject `job` unless it says otherwise. */
export async function trust(harness: Harness, settings: object, ...policies: object[]): Promise<string> {
  const { id } = await harness.ok(`POST ${ISSUERS}`, { jwks: JWKS, ...settings });
  await harness.ok(`PATCH /api/orgs/acme/auth/policies/${id}`, {
    policies: policies.map((policy) => ({
      decision: "allow",
      tokenType: "organization",
      rules: { sub: "job" },
      ...policy,
    })),
  });
  return id;
}

export function exchangeForm(jwt: string, scope = "", fields: object = {}): string {
  const type = scope.startsWith("team:") ? "team" : scope.startsWith("user:") ? "personal" : "organization";
  return new URLSearchParams({
    grant_type: "urn:ietf:params:oauth:grant-type:token-exchange",
    audience: "urn:pulumi:org:acme",
    subject_token: jwt,
    subject_token_type: "urn:ietf:params:oauth:token-type:id_token",
    requested_token_type: `urn:pulumi:token-type:access_token:${type}`,
    scope,
    ...fields,
  }).toString();
}

/** Gives the header that the job sends. */
export async function logInJob(harness: Harness, claims: object, scope = ""): Promise<string> {
  return `token ${(await harness.ok("POST /api/oauth/token", exchangeForm(await sign(claims), scope), "")).access_token}`;
}
