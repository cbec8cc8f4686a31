import {
  ClientAssertionCredential,
  ClientSecretCredential,
  DefaultAzureCredential,
  type TokenCredential,
  type TokenCredentialOptions,
} from "@azure/identity";
import { SecretClient } from "@azure/keyvault-secrets";
import { Concealed, type Plain } from "@purlin/environments";
import { withProcessVariables } from "@purlin/http";
import { failure, fetchEach, type Session } from "../session.js";

interface Login {
  readonly clientId: string;
  readonly tenantId: string;
  readonly clientSecret?: string;
  readonly oidc?: { readonly token: string };
}

interface Inputs {
  readonly login: Login;
  /** Its name, or its URL in another cloud than the public one. */
  readonly vault: string;
  readonly get: Readonly<Record<string, { name: string; version?: string }>>;
}

/** Stops the SDK from parsing the proxy variables. With an agent it is never used. */
const UNUSED_PROXY = { host: "http://localhost", port: 0 };

export async function getSecrets({ login, vault, get }: Inputs, session: Session): Promise<Plain> {
  if (!/^([a-z\d-]+$|https:\/\/)/i.test(vault)) throw failure("`vault` has to be a name or an https URL");
  const options = { agent: await session.agent(), proxyOptions: UNUSED_PROXY };
  const url = vault.includes(":") ? vault : `https://${vault}.vault.azure.net`;
  const client = new SecretClient(url, credentialFor(login, options, session), options);
  return fetchEach(get, async ({ name, version }) => {
    const { value } = await client.getSecret(name, { version, abortSignal: session.signal });
    if (value === undefined) throw failure("the answer holds no secret");
    return new Concealed(value);
  });
}

function credentialFor(login: Login, network: TokenCredentialOptions, session: Session): TokenCredential {
  const { tenantId, clientId, clientSecret, oidc } = login;
  const { env } = session;
  const options = { ...network, authorityHost: env.AZURE_AUTHORITY_HOST || undefined };
  if (clientSecret !== undefined) return new ClientSecretCredential(tenantId, clientId, clientSecret, options);
  if (oidc) return new ClientAssertionCredential(tenantId, clientId, () => Promise.resolve(oidc.token), options);
  session.allowAmbientCredentials("a login with `clientSecret` or `oidc`");
  const variables = Object.fromEntries(Object.entries(env).filter(([name]) => name.startsWith("AZURE_")));
  return withProcessVariables(variables, () => new DefaultAzureCredential({ ...options, tenantId }));
}
