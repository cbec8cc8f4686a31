// Decides from the S3 backend's settings and the environment which object is read, where, and as whom. No I/O.
import { homedir } from "node:os";
import { join, posix, resolve } from "node:path";
import type { AssumeRoleRequest } from "@aws-sdk/client-sts";
import type { NetworkSettings } from "@purlin/http";
import { type JsonObject, present } from "@purlin/model";
import { type Environment, isEnabled } from "@purlin/plugin-kit";
import { Settings } from "../settings.js";
import { FLAT_ROLE_SETTINGS, roleOf, type WebIdentity, webIdentityOf } from "./roles.js";

const HONOURED = [
  ...["bucket", "key", "workspace_key_prefix", "region", "sts_region", "sse_customer_key"],
  ...["endpoints", "endpoint", "sts_endpoint", "use_path_style", "force_path_style"],
  ...["use_fips_endpoint", "use_dualstack_endpoint", "max_retries", "retry_mode"],
  ...["access_key", "secret_key", "token", "profile", "skip_metadata_api_check"],
  ...["shared_config_files", "shared_credentials_files", "shared_credentials_file"],
  ...["assume_role", "assume_role_with_web_identity", ...FLAT_ROLE_SETTINGS],
  ...["allowed_account_ids", "forbidden_account_ids"],
  ...["http_proxy", "https_proxy", "no_proxy", "custom_ca_bundle", "insecure"],
];

/** These concern writing, locking, or checks that are not made here. */
const WITHOUT_EFFECT = [
  ...["acl", "encrypt", "kms_key_id", "skip_s3_checksum", "state_tags"],
  ...["dynamodb_table", "dynamodb_endpoint", "use_lockfile", "lock_tags", "iam_endpoint"],
  ...["skip_credentials_validation", "skip_region_validation", "skip_requesting_account_id"],
];

const DEFAULT_RETRIES = 5;

export interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string | undefined;
}

/** Where the first credentials come from. `chain` is the default profile, and then the container's or machine's role. */
export type Login =
  | { readonly kind: "keys"; readonly keys: Keys }
  | ({ readonly kind: "webIdentity" } & WebIdentity)
  | { readonly kind: "profile" | "chain" };

export interface S3Options {
  readonly bucket: string;
  readonly key: string;
  /** In base64. */
  readonly customerKey: string | undefined;
  readonly regions: { readonly s3: string; readonly sts: string };
  readonly endpoints: { readonly s3: string | undefined; readonly sts: string | undefined };
  /** Whether the profile may give an endpoint that `endpoints` lacks. */
  readonly usesProfileEndpoints: boolean;
  readonly usesPathStyle: boolean;
  readonly client: {
    readonly useFipsEndpoint: boolean | undefined;
    readonly useDualstackEndpoint: boolean | undefined;
    readonly maxAttempts: number;
    readonly retryMode: string | undefined;
  };
  readonly profile: { readonly profile: string; readonly filepath: string; readonly configFilepath: string };
  readonly login: Login;
  readonly role: AssumeRoleRequest | undefined;
  readonly accounts: { readonly allowed: readonly string[]; readonly forbidden: readonly string[] };
  readonly network: NetworkSettings;
}

type PathOf = (path: string) => string;

export function s3OptionsOf(values: JsonObject, workspace: string, directory: string, env: Environment): S3Options {
  const settings = new Settings(values, [...HONOURED, ...WITHOUT_EFFECT]);
  const pathOf: PathOf = (path) =>
    path.startsWith("~/") ? join(env.HOME || homedir(), path.slice(2)) : resolve(directory, path);
  const switchOf = (name: string, variable = `AWS_${name.toUpperCase()}`): boolean | undefined =>
    settings.flag(name) ?? (env[variable] ? isEnabled(env, variable) : undefined);
  const bucket = settings.required("bucket");
  const key = settings.required("key");
  const region = settings.required("region", env.AWS_REGION || env.AWS_DEFAULT_REGION);
  const retries = settings.count("max_retries");
  return {
    bucket,
    key: workspace === "default" ? key : posix.join(settings.text("workspace_key_prefix") ?? "env:", workspace, key),
    customerKey: customerKeyOf(settings, env),
    regions: { s3: region, sts: settings.text("sts_region") || region },
    endpoints: {
      s3: endpointOf(settings, "s3", "endpoint", env),
      sts: endpointOf(settings, "sts", "sts_endpoint", env),
    },
    usesProfileEndpoints: !isEnabled(env, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"),
    usesPathStyle: settings.flag("use_path_style") ?? settings.flag("force_path_style") ?? false,
    client: {
      useFipsEndpoint: switchOf("use_fips_endpoint"),
      useDualstackEndpoint: switchOf("use_dualstack_endpoint"),
      maxAttempts: retries === undefined ? Number(env.AWS_MAX_ATTEMPTS) || DEFAULT_RETRIES + 1 : retries + 1,
      retryMode: settings.text("retry_mode") || env.AWS_RETRY_MODE || undefined,
    },
    profile: profileOf(settings, env, pathOf),
    login: loginOf(settings, env, pathOf),
    role: roleOf(settings),
    accounts: { allowed: settings.list("allowed_account_ids"), forbidden: settings.list("forbidden_account_ids") },
    network: networkOf(settings, env, pathOf),
  };
}

function customerKeyOf(settings: Settings, env: Environment): string | undefined {
  const key = settings.text("sse_customer_key") || env.AWS_SSE_CUSTOMER_KEY || undefined;
  if (key && !/^[A-Za-z\d+/]{43}=$/.test(key))
    throw settings.invalid("sse_customer_key", "has to be 32 bytes in base64");
  return key;
}

/** `flat` is the setting that `endpoints` has replaced. */
function endpointOf(settings: Settings, service: string, flat: string, env: Environment): string | undefined {
  const name = service.toUpperCase();
  const endpoint =
    settings.group("endpoints", ["s3", "sts", "iam", "dynamodb"]).text(service) ||
    settings.text(flat) ||
    env[`AWS_ENDPOINT_URL_${name}`] ||
    env[`AWS_${name}_ENDPOINT`] ||
    (!isEnabled(env, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS") && env.AWS_ENDPOINT_URL);
  if (!endpoint) return undefined;
  const url = endpoint.includes("://") ? endpoint : `https://${endpoint}`;
  if (!/^https?:/i.test(url) || !URL.canParse(url))
    throw settings.invalid(`endpoints.${service}`, "is not an HTTP URL");
  return url;
}

function profileOf(settings: Settings, env: Environment, pathOf: PathOf): S3Options["profile"] {
  function onlyFile(name: string): string | undefined {
    const [path, other] = settings.list(name);
    if (other !== undefined) throw settings.invalid(name, "can name only one file");
    return path;
  }
  const credentials = onlyFile("shared_credentials_files") || settings.text("shared_credentials_file");
  const config = onlyFile("shared_config_files") || env.AWS_SHARED_CONFIG_FILE;
  return {
    profile: settings.text("profile") || env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || "default",
    filepath: pathOf(credentials || env.AWS_SHARED_CREDENTIALS_FILE || "~/.aws/credentials"),
    configFilepath: pathOf(config || env.AWS_CONFIG_FILE || "~/.aws/config"),
  };
}

/** Settings win over variables, and among variables keys win over a profile. */
function loginOf(settings: Settings, env: Environment, pathOf: PathOf): Login {
  const webIdentity = (): Login => ({ kind: "webIdentity", ...webIdentityOf(settings, env, pathOf) });
  const keys = (accessKeyId: string, secretAccessKey: string, token: string | undefined): Login => ({
    kind: "keys",
    keys: { accessKeyId, secretAccessKey, sessionToken: token || undefined },
  });
  if (settings.has("assume_role_with_web_identity")) return webIdentity();
  if (settings.text("access_key") || settings.text("secret_key"))
    return keys(settings.required("access_key"), settings.required("secret_key"), settings.text("token"));
  if (settings.text("profile")) return { kind: "profile" };
  if (env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY)
    return keys(env.AWS_ACCESS_KEY_ID, env.AWS_SECRET_ACCESS_KEY, env.AWS_SESSION_TOKEN);
  if (env.AWS_WEB_IDENTITY_TOKEN_FILE) return webIdentity();
  if (env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE) return { kind: "profile" };
  const isInContainer = env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  const skipsMetadata = settings.flag("skip_metadata_api_check") || isEnabled(env, "AWS_EC2_METADATA_DISABLED");
  return { kind: skipsMetadata && !isInContainer ? "profile" : "chain" };
}

function networkOf(settings: Settings, env: Environment, pathOf: PathOf): NetworkSettings {
  const bundle = settings.text("custom_ca_bundle");
  const proxies = {
    HTTP_PROXY: settings.text("http_proxy"),
    HTTPS_PROXY: settings.text("https_proxy"),
    NO_PROXY: settings.text("no_proxy"),
  };
  return {
    env: { ...env, ...present(proxies) },
    authorities: bundle
      ? { setting: "custom_ca_bundle", path: pathOf(bundle) }
      : { setting: "AWS_CA_BUNDLE", path: env.AWS_CA_BUNDLE },
    insecure: settings.flag("insecure"),
  };
}
