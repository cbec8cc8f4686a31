import { isUtf8 } from "node:buffer";
import { SecretManagerServiceClient } from "@google-cloud/secret-manager";
import { Concealed, type Decimal, type Plain } from "@purlin/environments";
import { sendGoogleCallsThrough } from "@purlin/http";
import { failure, fetchEach, type Session } from "../session.js";

interface Inputs {
  readonly login: { readonly project: Decimal; readonly accessToken: string };
  readonly access: Readonly<Record<string, { name: string; version?: Decimal | string }>>;
}

/** Makes the SDK create an OAuth client, whose credentials are then replaced by the access token. */
const TOKEN_HOLDER = { type: "authorized_user", client_id: "-", client_secret: "-", refresh_token: "-" };

/** A name that starts with `projects/` is of that project. */
export async function getSecrets({ login, access }: Inputs, session: Session): Promise<Plain> {
  const override = session.env.CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER;
  const url = new URL(override || "https://secretmanager.googleapis.com");
  const client = new SecretManagerServiceClient({
    // Plain HTTPS, which works through proxies and starts faster than gRPC.
    fallback: true,
    projectId: login.project.text,
    credentials: TOKEN_HOLDER,
    apiEndpoint: url.hostname,
    protocol: url.protocol.slice(0, -1),
    port: Number(url.port) || (url.protocol === "http:" ? 80 : 443),
  });
  const authClient = await client.auth.getClient();
  authClient.setCredentials({ access_token: login.accessToken });
  sendGoogleCallsThrough(await session.agent(), authClient);
  return fetchEach(access, async ({ name, version = "latest" }) => {
    const secret = name.startsWith("projects/") ? name : `projects/${login.project.text}/secrets/${name}`;
    const [{ payload }] = await client.accessSecretVersion({ name: `${secret}/versions/${version.toString()}` });
    if (!payload) throw failure("the answer holds no secret");
    const bytes = Buffer.from(payload.data ?? "");
    if (!isUtf8(bytes)) throw failure("the secret is not text in UTF-8", "Store it in base64.");
    return new Concealed(bytes.toString());
  });
}
