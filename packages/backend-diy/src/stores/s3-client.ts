// The SDK gets only what the URL or the environment sets, and so keeps its own defaults and its config files.
import type { Agent } from "node:http";
import { S3Client, type S3ClientConfig } from "@aws-sdk/client-s3";
import { withProcessVariables } from "@purlin/http";
import type { Environment } from "@purlin/plugin-kit";
import { assertPeersInstalled } from "@purlin/plugin-kit/installation";
import { invalidUrl, isTrue, readChoice, readSwitch } from "./url.js";

type Parameters = Partial<Record<string, string>>;

/** What the clients of S3 and STS have in common. */
type SharedConfig = Pick<
  S3ClientConfig,
  "region" | "profile" | "credentials" | "requestHandler" | "useFipsEndpoint" | "useDualstackEndpoint"
> & { readonly maxAttempts: number | undefined; readonly retryMode: string | undefined };

export const CLIENT_PARAMETERS: readonly string[] = [
  ...["region", "endpoint", "profile", "role", "anonymous", "awssdk", "accelerate", "dualstack", "fips"],
  ...["disableSSL", "disable_https", "s3ForcePathStyle", "use_path_style", "hostname_immutable"],
  ...["request_checksum_calculation", "response_checksum_validation", "rate_limiter_capacity"],
];

const CHECKSUM_MODES = ["WHEN_REQUIRED", "WHEN_SUPPORTED"] as const;
const NO_NODE_WARNING = "AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED";
/** What a retry takes from `rate_limiter_capacity`, as in the SDK for Go. */
const RETRY_COST = 5;

export async function createClient(parameters: Parameters, env: Environment, agent: Agent): Promise<S3Client> {
  const base = userSettings(parameters, env, agent);
  const common = { ...base, credentials: credentialsOf(parameters, env, base) };
  const endpoint = endpointOf(parameters, env);
  const checksums = (name: string): (typeof CHECKSUM_MODES)[number] | undefined =>
    readChoice(name, parameters[name] || env[`AWS_${name.toUpperCase()}`], CHECKSUM_MODES);
  const client = newClient({
    ...common,
    ...(parameters.role !== undefined && { credentials: assumeRole(parameters.role, common, env) }),
    ...(readSwitch(parameters, "anonymous") && {
      credentials: { accessKeyId: "", secretAccessKey: "" },
      signer: { sign: (request) => Promise.resolve(request) },
    }),
    region: common.region ?? (endpoint ? regionOrAny(common) : undefined),
    endpoint,
    // An endpoint is used as it is. The SDK would refuse it beside either of these.
    ...(endpoint && { useFipsEndpoint: false, useDualstackEndpoint: false }),
    forcePathStyle: ["s3ForcePathStyle", "use_path_style", "hostname_immutable"].some((name) =>
      readSwitch(parameters, name),
    ),
    useAccelerateEndpoint: readSwitch(parameters, "accelerate"),
    // Other services than AWS often know no checksums, so Pulumi sends none to them.
    requestChecksumCalculation: checksums("request_checksum_calculation") ?? (endpoint ? "WHEN_REQUIRED" : undefined),
    responseChecksumValidation: checksums("response_checksum_validation"),
    followRegionRedirects: true,
  });
  await limitRetries(client, parameters.rate_limiter_capacity);
  return client;
}

/** The SDK reads the process's variables by itself, but `env` may differ from those. */
function userSettings(parameters: Parameters, env: Environment, agent: Agent): SharedConfig {
  const flag = (name: string, value: string | undefined): boolean | undefined =>
    readSwitch(parameters, name) || (value ? isTrue(value) : undefined);
  return {
    region: parameters.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined,
    profile: parameters.profile || env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || undefined,
    useDualstackEndpoint: flag("dualstack", env.AWS_USE_DUALSTACK_ENDPOINT),
    useFipsEndpoint: flag("fips", env.AWS_USE_FIPS_ENDPOINT),
    maxAttempts: Number(env.AWS_MAX_ATTEMPTS) || undefined,
    retryMode: env.AWS_RETRY_MODE || undefined,
    requestHandler: { httpAgent: agent, httpsAgent: agent },
  };
}

function endpointOf(parameters: Parameters, env: Environment): string | undefined {
  const endpoint = parameters.endpoint || configuredEndpoint("S3", env);
  const isPlain = readSwitch(parameters, "disableSSL") || readSwitch(parameters, "disable_https");
  if (!endpoint) return undefined;
  const whole = endpoint.includes("://") ? endpoint : `${isPlain ? "http" : "https"}://${endpoint}`;
  if (!URL.canParse(whole)) throw invalidUrl(`the endpoint "${endpoint}" is not a URL`);
  return whole;
}

function configuredEndpoint(service: string, env: Environment): string | undefined {
  if (isTrue(env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS)) return undefined;
  return env[`AWS_ENDPOINT_URL_${service}`] || env.AWS_ENDPOINT_URL || undefined;
}

/** Most other services than AWS need no region, but a request cannot be signed without one. */
function regionOrAny({ profile }: S3ClientConfig): () => Promise<string> {
  let region: Promise<string> | undefined;
  return () =>
    (region ??= newClient({ profile })
      .config.region()
      .catch(() => "us-east-1"));
}

/** Keys in the environment win over its profile, but not over the URL's, as with Pulumi. */
function credentialsOf(parameters: Parameters, env: Environment, base: SharedConfig): SharedConfig["credentials"] {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (accessKeyId && secretAccessKey && !parameters.profile)
    return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
  // The SDK's own chain. Left to itself, it would reach SSO without the proxy and the authorities.
  return newClient({}).config.credentialDefaultProvider({
    profile: base.profile,
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || undefined,
    configFilepath: env.AWS_CONFIG_FILE || undefined,
    clientConfig: { requestHandler: base.requestHandler },
  });
}

/** The SDK asks again before the credentials expire. */
function assumeRole(RoleArn: string, shared: SharedConfig, env: Environment): SharedConfig["credentials"] {
  if (!RoleArn.startsWith("arn:")) throw invalidUrl(`the role "${RoleArn}" is not an ARN`);
  assertPeersInstalled(import.meta.url, ["@aws-sdk/client-sts"], "state in s3:// with `role`");
  return async () => {
    const { AssumeRoleCommand, STSClient } = await import("@aws-sdk/client-sts");
    const client = new STSClient({ ...shared, endpoint: configuredEndpoint("STS", env) });
    const command = new AssumeRoleCommand({ RoleArn, RoleSessionName: `purlin-${Date.now()}` });
    const { AccessKeyId, SecretAccessKey, SessionToken, Expiration } = (await client.send(command)).Credentials ?? {};
    if (!AccessKeyId || !SecretAccessKey) throw new Error(`STS gave no credentials for ${RoleArn}`);
    return {
      accessKeyId: AccessKeyId,
      secretAccessKey: SecretAccessKey,
      sessionToken: SessionToken,
      expiration: Expiration,
    };
  };
}

/** Stops the SDK's retries while they have used up the capacity. Each call that succeeds gives some of it back. */
async function limitRetries(client: S3Client, setting: string | undefined): Promise<void> {
  if (setting === undefined) return;
  if (!/^-?\d+$/.test(setting)) throw invalidUrl(`rate_limiter_capacity has to be a whole number, not "${setting}"`);
  const capacity = Number(setting);
  const strategy = await client.config.retryStrategy();
  if (capacity <= 0 || !("recordSuccess" in strategy)) return;
  let left = capacity;
  const limited: typeof strategy = {
    acquireInitialRetryToken: (scope) => strategy.acquireInitialRetryToken(scope),
    refreshRetryTokenForRetry(token, failure) {
      if (left < RETRY_COST) return Promise.reject(new Error("rate_limiter_capacity is used up"));
      return strategy.refreshRetryTokenForRetry(token, failure).then((next) => ((left -= RETRY_COST), next));
    },
    recordSuccess(token) {
      left = Math.min(capacity, left + (token.getRetryCount() > 0 ? RETRY_COST : 1));
      strategy.recordSuccess(token);
    },
  };
  client.config.retryStrategy = () => Promise.resolve(limited);
}

/** On Node 20 the first client prints advice about later SDKs. The process's variable is the only way to stop that. */
function newClient(config: S3ClientConfig): S3Client {
  return withProcessVariables({ [NO_NODE_WARNING]: "true" }, () => new S3Client(config));
}
