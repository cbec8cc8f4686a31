import { existsSync } from "node:fs";
import { KeyManagementServiceClient } from "@google-cloud/kms";
import { sendGoogleCallsThrough } from "@purlin/http";
import { createAgent } from "@purlin/http/agent";
import { messageOf } from "@purlin/model";
import type { Environment } from "../passphrase.js";
import { invalidSetting, type KeyAddress, type KeyManager, type Refusal } from "./key-manager.js";

/** Makes the SDK create an OAuth client, whose credentials are then replaced by the access token. */
const TOKEN_HOLDER = { type: "authorized_user", client_id: "-", client_secret: "-", refresh_token: "-" };
const SIGN_IN =
  "Run `gcloud auth application-default login`, or renew GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN.";

export function open({ key: name, parameters, env }: KeyAddress): KeyManager {
  const additionalAuthenticatedData = authenticatedData(parameters.get("additional_authenticated_data"));
  const endpoint = endpointOf(env);
  const agent = createAgent({ env });
  const token = env.GOOGLE_CREDENTIALS ? undefined : env.GOOGLE_OAUTH_ACCESS_TOKEN?.trim();
  const client = new KeyManagementServiceClient({
    // Plain HTTPS, which works through proxies and starts faster than gRPC.
    fallback: true,
    // The SDK would look for a project, which it does not need, through gcloud and the metadata server.
    projectId: name.split("/")[1],
    ...(env.GOOGLE_CLOUD_UNIVERSE_DOMAIN && { universeDomain: env.GOOGLE_CLOUD_UNIVERSE_DOMAIN }),
    ...(token ? { credentials: TOKEN_HOLDER } : credentialsIn(env)),
    ...(endpoint && {
      apiEndpoint: endpoint.hostname,
      port: Number(endpoint.port || (endpoint.protocol === "http:" ? 80 : 443)),
      protocol: endpoint.protocol.slice(0, -1),
    }),
  });
  async function signIn(): Promise<void> {
    const authClient = await client.auth.getClient();
    if (token) authClient.setCredentials({ access_token: token });
    sendGoogleCallsThrough(agent, authClient);
  }
  return {
    network: { env },
    endpoint: endpoint?.href ?? `https://${client.apiEndpoint}`,
    async wrap(plaintext) {
      await signIn();
      return (await client.encrypt({ name, plaintext, additionalAuthenticatedData }))[0].ciphertext as Uint8Array;
    },
    async unwrap(ciphertext) {
      await signIn();
      return (await client.decrypt({ name, ciphertext, additionalAuthenticatedData }))[0].plaintext as Uint8Array;
    },
    explain,
    close: () => agent.destroy(),
  };
}

function credentialsIn({ GOOGLE_CREDENTIALS: given, GOOGLE_APPLICATION_CREDENTIALS: file }: Environment): object {
  if (!given) return { keyFilename: file || undefined };
  if (existsSync(given)) return { keyFilename: given };
  try {
    return { credentials: JSON.parse(given.trim()) as object };
  } catch {
    // The parser's message would quote the key.
    throw invalidSetting("GOOGLE_CREDENTIALS is not valid JSON", "Set it to a key file's text, or to its path.");
  }
}

function endpointOf({ CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDKMS: override }: Environment): URL | undefined {
  if (!override) return undefined;
  if (/^https?:/.test(override) && URL.canParse(override)) return new URL(override);
  throw invalidSetting("CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDKMS is not a URL");
}

function authenticatedData(text: string | null): Buffer | undefined {
  if (!text) return undefined;
  if (/^[\w-]+={0,2}$/.test(text)) return Buffer.from(text, "base64url");
  throw invalidSetting("additional_authenticated_data has to be in base64url");
}

function explain(error: unknown): Refusal {
  const message = messageOf(error);
  const status = (error as { response?: { status?: number } }).response?.status;
  if (/default credentials|invalid_grant|invalid_rapt|ENOENT/.test(message)) return { reason: message, hint: SIGN_IN };
  if (error instanceof SyntaxError) return { reason: "Google's answer is not JSON", status: 200 };
  if (status === undefined) return { reason: message };
  return {
    reason: `Google answered ${status}: ${messageIn(message)}`,
    status,
    hint: status === 401 ? SIGN_IN : undefined,
  };
}

/** The SDK's message is the body of the answer. */
function messageIn(body: string): string {
  try {
    return (JSON.parse(body) as { error: { message?: string } }).error.message ?? body;
  } catch {
    return body;
  }
}
