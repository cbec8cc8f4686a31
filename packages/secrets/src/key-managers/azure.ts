import { DefaultAzureCredential, type DefaultAzureCredentialOptions, type TokenCredential } from "@azure/identity";
import { CryptographyClient, type RsaEncryptionAlgorithm } from "@azure/keyvault-keys";
import { withProcessVariables } from "@purlin/http";
import { createAgent } from "@purlin/http/agent";
import { messageOf } from "@purlin/model";
import type { Environment } from "../passphrase.js";
import type { KeyAddress, KeyManager, Refusal } from "./key-manager.js";

type Policy = NonNullable<DefaultAzureCredentialOptions["additionalPolicies"]>[number]["policy"];

/** Stops the SDK from parsing the proxy variables, which fails on `10.0.0.1:3128`. With an agent it is never used. */
const UNUSED_PROXY = { host: "http://localhost", port: 0 };

export function open({ key, parameters, env }: KeyAddress): KeyManager {
  const algorithm = (parameters.get("algorithm") || "RSA-OAEP-256") as RsaEncryptionAlgorithm;
  const endpoint = `https://${key}`;
  const agent = createAgent({ env });
  const options = { agent, proxyOptions: UNUSED_PROXY };
  // Given only a URL, the SDK fetches the key and refuses an expired one, although the service decrypts with it.
  // Given a key with no material, it leaves all work and all checks to the service.
  const remoteKey = { id: endpoint, name: key, properties: { name: key, vaultUrl: endpoint } };
  const client = new CryptographyClient(remoteKey, credentialFor(env, options), options);
  // Pulumi stores the wrapped key as the service sends it, in unpadded base64url.
  return {
    network: { env },
    endpoint,
    async wrap(plaintext) {
      const { result } = (await client.encrypt({ algorithm, plaintext })) as { result?: Uint8Array };
      return result && Buffer.from(Buffer.from(result).toString("base64url"));
    },
    async unwrap(wrapped) {
      const text = Buffer.from(wrapped).toString("latin1");
      const ciphertext = /^[\w-]+$/.test(text) ? Buffer.from(text, "base64url") : wrapped;
      return (await client.decrypt({ algorithm, ciphertext })).result;
    },
    explain,
    close: () => agent.destroy(),
  };
}

/** Azure's sign-in says only "network_error" when a request fails, so the request's own error is thrown instead. */
function credentialFor(env: Environment, network: DefaultAzureCredentialOptions): TokenCredential {
  let failure: unknown;
  const policy: Policy = {
    name: "rememberFailure",
    sendRequest: (request, next) =>
      next(request).catch((error: unknown) => {
        failure = error;
        throw error;
      }),
  };
  const options = {
    ...network,
    authorityHost: env.AZURE_AUTHORITY_HOST || undefined,
    additionalPolicies: [{ policy, position: "perCall" as const }],
  };
  const variables = Object.fromEntries(Object.entries(env).filter(([name]) => name.startsWith("AZURE_")));
  const credential = withProcessVariables(variables, () => new DefaultAzureCredential(options));
  return {
    getToken: (...request) =>
      credential.getToken(...request).catch((error: unknown) => {
        throw /network_error|endpoints_resolution_error/.test(messageOf(error)) ? (failure ?? error) : error;
      }),
  };
}

function explain(error: unknown): Refusal {
  const { name = "", statusCode: status } = error as { name?: string; statusCode?: number };
  const reason = messageOf(error);
  if (/Authentication|CredentialUnavailable/.test(name))
    return { reason, hint: "Run `az login`, or check AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET." };
  if (status === undefined) return { reason };
  const hint =
    status === 400
      ? "If the key was rotated, set PULUMI_CLOUD_SECRET_OVERRIDE to the URL of its earlier version: …/keys/NAME/VERSION."
      : undefined;
  return { reason: `Key Vault answered ${status}: ${reason}`, status, hint };
}
