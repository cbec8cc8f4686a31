import { DecryptCommand, EncryptCommand, KMSClient, type KMSClientConfig } from "@aws-sdk/client-kms";
import { withProcessVariables } from "@purlin/http";
import { createAgent } from "@purlin/http/agent";
import { messageOf } from "@purlin/model";
import { assertPeersInstalled } from "@purlin/plugin-kit/installation";
import type { Environment } from "../passphrase.js";
import {
  invalidSetting,
  type KeyAddress,
  type KeyManager,
  readCount,
  readSwitch,
  type Refusal,
} from "./key-manager.js";

const CONTEXT_PREFIX = "context_";
/** What one retry takes from `rate_limiter_capacity` in Go's SDK, and how often that SDK tries. */
const RETRY_COST = 5;
const DEFAULT_ATTEMPTS = 3;
/** KMS answers 400 to nearly everything, so the error's name tells its kind. */
const STATUSES: readonly (readonly [RegExp, number])[] = [
  [/^(ExpiredToken|UnrecognizedClient|InvalidClientTokenId|InvalidSignature|SignatureDoesNotMatch)/, 401],
  [/^AccessDenied/, 403],
  [/^NotFound/, 404],
  [/^(Throttling|LimitExceeded)/, 429],
];

/** What the clients of KMS and STS have in common. */
type SharedConfig = Pick<
  KMSClientConfig,
  "region" | "profile" | "credentials" | "requestHandler" | "useFipsEndpoint" | "useDualstackEndpoint"
> & { readonly maxAttempts: number | undefined; readonly retryMode: string | undefined };

export function open(address: KeyAddress): KeyManager {
  const { key, parameters, env } = address;
  const network = { env, authorities: { setting: "AWS_CA_BUNDLE", path: env.AWS_CA_BUNDLE } };
  const agent = createAgent(network);
  const role = roleOf(parameters);
  const isAnonymous = readSwitch("anonymous", parameters.get("anonymous"));
  // KMS never rewrites an endpoint's host, which is all that this asks for.
  readSwitch("hostname_immutable", parameters.get("hostname_immutable"));
  const base = { ...userSettings(address), requestHandler: { httpAgent: agent, httpsAgent: agent } };
  const shared = { ...base, credentials: credentialsFor(address, base) };
  const endpoint = parameters.get("endpoint") || endpointOf("KMS", env);
  const client = createClient({
    ...shared,
    endpoint,
    // The URL's endpoint is used as it is. The SDK would refuse it beside either of these.
    ...(parameters.get("endpoint") && { useFipsEndpoint: false, useDualstackEndpoint: false }),
    ...(role && { credentials: () => assumeRole(role, shared, env) }),
    ...(isAnonymous && {
      credentials: { accessKeyId: "", secretAccessKey: "" },
      signer: { sign: (request) => Promise.resolve(request) },
    }),
  });
  const context = [...parameters].filter(([name]) => name.startsWith(CONTEXT_PREFIX));
  const EncryptionContext = Object.fromEntries(
    context.map(([name, value]) => [name.slice(CONTEXT_PREFIX.length), value]),
  );
  return {
    network,
    endpoint,
    wrap: async (Plaintext) =>
      (await client.send(new EncryptCommand({ KeyId: key, Plaintext, EncryptionContext }))).CiphertextBlob,
    // The ciphertext names its key, which an alias may no longer point at.
    unwrap: async (CiphertextBlob) =>
      (await client.send(new DecryptCommand({ CiphertextBlob, EncryptionContext }))).Plaintext,
    explain,
    close: () => agent.destroy(),
  };
}

/** Leaves undefined what the user did not set, so that the SDK's own defaults and the profile apply. */
function userSettings({ key, parameters, env }: KeyAddress): SharedConfig {
  const flag = (parameter: string, variable: string): boolean | undefined =>
    readSwitch(parameter, parameters.get(parameter)) || readSwitch(variable, env[variable]);
  const attempts = readCount("AWS_MAX_ATTEMPTS", env.AWS_MAX_ATTEMPTS) || undefined;
  const capacity = readCount("rate_limiter_capacity", parameters.get("rate_limiter_capacity"));
  const regionOfKey = /^arn:[^:]+:kms:([^:]+):/.exec(key)?.[1];
  return {
    region: parameters.get("region") || regionOfKey || env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined,
    profile: parameters.get("profile") || env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || undefined,
    useFipsEndpoint: flag("fips", "AWS_USE_FIPS_ENDPOINT"),
    useDualstackEndpoint: flag("dualstack", "AWS_USE_DUALSTACK_ENDPOINT"),
    maxAttempts: capacity ? Math.min(attempts ?? DEFAULT_ATTEMPTS, 1 + Math.floor(capacity / RETRY_COST)) : attempts,
    retryMode: env.AWS_RETRY_MODE || undefined,
  };
}

function endpointOf(service: "KMS" | "STS", env: Environment): string | undefined {
  if (readSwitch("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS)) return undefined;
  return env[`AWS_ENDPOINT_URL_${service}`] || env.AWS_ENDPOINT_URL || undefined;
}

/** Keys in the environment win over its profile, but not over the URL's, as in Go's SDK. */
function credentialsFor({ parameters, env }: KeyAddress, base: SharedConfig): SharedConfig["credentials"] {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (accessKeyId && secretAccessKey && !parameters.get("profile"))
    return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
  // The SDK's own chain. Left to itself, it would sign in to SSO without the proxy and the authorities.
  return createClient({}).config.credentialDefaultProvider({
    profile: base.profile,
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || undefined,
    configFilepath: env.AWS_CONFIG_FILE || undefined,
    clientConfig: { requestHandler: base.requestHandler },
  });
}

function roleOf(parameters: URLSearchParams): string | undefined {
  const role = parameters.get("role") ?? undefined;
  if (role === undefined) return undefined;
  if (!role.startsWith("arn:")) throw invalidSetting("role has to be the ARN of a role");
  assertPeersInstalled(import.meta.url, ["@aws-sdk/client-sts"], "a key with `role`");
  return role;
}

async function assumeRole(
  RoleArn: string,
  shared: SharedConfig,
  env: Environment,
): Promise<{ accessKeyId: string; secretAccessKey: string; sessionToken: string | undefined }> {
  const { AssumeRoleCommand, STSClient } = await import("@aws-sdk/client-sts");
  const client = new STSClient({ ...shared, endpoint: endpointOf("STS", env) });
  const { Credentials } = await client.send(
    new AssumeRoleCommand({ RoleArn, RoleSessionName: `purlin-${Date.now()}` }),
  );
  const { AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey, SessionToken: sessionToken } = Credentials ?? {};
  if (!accessKeyId || !secretAccessKey) throw new Error(`STS gave no credentials for ${RoleArn}`);
  return { accessKeyId, secretAccessKey, sessionToken };
}

/** On Node 20 the SDK warns about its own future releases. Its only switch is a variable, which it reads here. */
function createClient(config: KMSClientConfig): KMSClient {
  const quiet = { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" };
  return withProcessVariables(quiet, () => new KMSClient(config));
}

function explain(error: unknown): Refusal {
  const { name = "", $metadata } = error as { name?: string; $metadata?: { httpStatusCode?: number } };
  const message = messageOf(error);
  const status = $metadata?.httpStatusCode;
  if (message === "Region is missing")
    return { reason: "no region is set", hint: "Add ?region= to the key's URL, or set AWS_REGION." };
  if (/^(Credentials|Token)ProviderError$/.test(name))
    return { reason: message, hint: "Set AWS_PROFILE or AWS_ACCESS_KEY_ID, or sign in with `aws sso login`." };
  if (status === undefined) return { reason: message };
  if (name === "SyntaxError") return { reason: `AWS answered ${status}, and not in JSON`, status };
  const reason = `AWS answered ${status}: ${name}: ${message}`;
  if (/Signature (expired|not yet current)/.test(message)) return { reason, hint: "Set this machine's clock." };
  if (name === "InvalidCiphertextException")
    return { reason, hint: "Check the region and the context_ parameters: they have to be as when the key was made." };
  return { reason, status: STATUSES.find(([pattern]) => pattern.test(name))?.[1] ?? status };
}
