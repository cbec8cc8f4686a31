import { existsSync } from "node:fs";
import { Concealed, type Decimal, type Plain } from "@purlin/environments";
import { sendGoogleCallsThrough } from "@purlin/http";
import { type AuthClient, GoogleAuth, IdentityPoolClient, Impersonated, OAuth2Client } from "google-auth-library";
import { secondsOf } from "../schemas.js";
import { failure, type Session } from "../session.js";

interface Impersonation {
  readonly serviceAccount?: string;
  readonly tokenLifetime?: string;
}

interface Pool extends Impersonation {
  readonly workloadPoolId: string;
  readonly providerId: string;
  readonly region?: string;
  readonly subjectAttributes?: readonly string[];
}

interface Inputs {
  readonly project: Decimal;
  readonly oidc?: Pool;
  readonly accessToken?: Impersonation & { readonly accessToken: string };
}

const SCOPES = ["https://www.googleapis.com/auth/cloud-platform"];

export async function logIn({ project, oidc, accessToken: given }: Inputs, session: Session): Promise<Plain> {
  const { serviceAccount, tokenLifetime = "1h" } = oidc ?? given ?? {};
  const pooled = oidc && (await poolClient(project, oidc, session));
  const source = pooled ?? (given ? holding(given.accessToken) : await ambientClient(session));
  const endpoint = session.env.CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS?.replace(/\/+$/, "") || undefined;
  const impersonation = { targetPrincipal: serviceAccount, targetScopes: SCOPES, lifetime: secondsOf(tokenLifetime) };
  const client = serviceAccount ? new Impersonated({ sourceClient: source, ...impersonation, endpoint }) : source;
  sendGoogleCallsThrough(await session.agent(), client);
  const { token } = await client.getAccessToken();
  if (!token) throw failure("Google gave no token");
  const { expiry_date: expires } = client.credentials;
  const expiry = expires ? new Date(expires).toISOString() : undefined;
  return { project, accessToken: new Concealed(token), tokenType: "Bearer", expiry };
}

function holding(token: string): AuthClient {
  return new OAuth2Client({ credentials: { access_token: token } });
}

/** Returns undefined if this run has no OIDC token. */
async function poolClient(project: Decimal, pool: Pool, session: Session): Promise<AuthClient | undefined> {
  const { region = "global", workloadPoolId, providerId, subjectAttributes } = pool;
  const path = `projects/${project.text}/locations/${region}/workloadIdentityPools/${workloadPoolId}`;
  const audience = `//iam.googleapis.com/${path}/providers/${providerId}`;
  const token = await session.identityToken({ cloud: "gcp", audience: `https:${audience}`, subjectAttributes });
  if (!token) return undefined;
  const override = session.env.CLOUDSDK_API_ENDPOINT_OVERRIDES_STS?.replace(/\/+$/, "");
  return new IdentityPoolClient({
    audience,
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    subject_token_supplier: { getSubjectToken: () => Promise.resolve(token) },
    ...(override && { token_url: `${override}/v1/token` }),
  });
}

/** The variables are those that Pulumi's and Terraform's providers read, and then Google's own. */
async function ambientClient(session: Session): Promise<AuthClient> {
  session.allowAmbientCredentials("`accessToken` or `oidc`");
  const {
    GOOGLE_CREDENTIALS: given,
    GOOGLE_OAUTH_ACCESS_TOKEN: token,
    GOOGLE_APPLICATION_CREDENTIALS: file,
  } = session.env;
  if (token && !given) return holding(token.trim());
  const options =
    given && !existsSync(given) ? { credentials: parseKey(given) } : { keyFilename: given || file || undefined };
  // With no project, the library would look for one through gcloud and the metadata server.
  return new GoogleAuth({ ...options, scopes: SCOPES, projectId: "-" }).getClient();
}

function parseKey(text: string): object {
  try {
    return JSON.parse(text) as object;
  } catch {
    throw failure("GOOGLE_CREDENTIALS is neither JSON nor the path of a file");
  }
}
