// The roles that the S3 backend assumes, as requests to STS.
import type { AssumeRoleRequest } from "@aws-sdk/client-sts";
import type { Environment } from "@purlin/plugin-kit";
import type { Settings } from "../settings.js";

const COMMON = ["role_arn", "session_name", "duration", "policy", "policy_arns"];
const SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1 };

/** The settings that `assume_role` has replaced. */
export const FLAT_ROLE_SETTINGS: readonly string[] = [
  ...["role_arn", "session_name", "external_id", "assume_role_duration_seconds", "assume_role_policy"],
  ...["assume_role_policy_arns", "assume_role_tags", "assume_role_transitive_tag_keys"],
];

export interface WebIdentity {
  readonly request: AssumeRoleRequest;
  readonly token: { readonly text: string } | { readonly path: string };
}

export function roleOf(settings: Settings): AssumeRoleRequest | undefined {
  if (!settings.has("assume_role"))
    return settings.text("role_arn")
      ? requestOf(settings, "assume_role_", settings.count("assume_role_duration_seconds"))
      : undefined;
  const flat = FLAT_ROLE_SETTINGS.find((name) => settings.has(name));
  if (flat) throw settings.invalid(flat, 'cannot be used beside "assume_role"');
  const role = settings.group("assume_role", [
    ...COMMON,
    "external_id",
    "source_identity",
    "tags",
    "transitive_tag_keys",
  ]);
  return requestOf(role, "", durationOf(role));
}

/** Variables fill in what the setting leaves out. */
export function webIdentityOf(settings: Settings, env: Environment, pathOf: (path: string) => string): WebIdentity {
  const role = settings.group("assume_role_with_web_identity", [
    ...COMMON,
    "web_identity_token",
    "web_identity_token_file",
  ]);
  const text = role.text("web_identity_token");
  return {
    request: requestOf(role, "", durationOf(role), env),
    token: text
      ? { text }
      : { path: pathOf(role.required("web_identity_token_file", env.AWS_WEB_IDENTITY_TOKEN_FILE)) },
  };
}

function requestOf(
  role: Settings,
  prefix: string,
  seconds: number | undefined,
  env: Environment = {},
): AssumeRoleRequest {
  const unlessEmpty = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);
  return {
    RoleArn: role.required("role_arn", env.AWS_ROLE_ARN),
    RoleSessionName: role.text("session_name") || env.AWS_ROLE_SESSION_NAME || `purlin-${Date.now()}`,
    DurationSeconds: seconds,
    ExternalId: role.text("external_id") || undefined,
    SourceIdentity: role.text("source_identity") || undefined,
    Policy: role.text(`${prefix}policy`) || undefined,
    PolicyArns: unlessEmpty(role.list(`${prefix}policy_arns`).map((arn) => ({ arn }))),
    Tags: unlessEmpty(Object.entries(role.map(`${prefix}tags`)).map(([Key, Value]) => ({ Key, Value }))),
    TransitiveTagKeys: unlessEmpty(role.list(`${prefix}transitive_tag_keys`)),
  };
}

function durationOf(role: Settings): number | undefined {
  const text = role.text("duration");
  if (!text) return undefined;
  if (!/^(\d+(\.\d+)?[hms])+$/.test(text)) throw role.invalid("duration", "has to be a duration such as 1h30m");
  const parts = [...text.matchAll(/([\d.]+)(.)/g)];
  return Math.floor(parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS[unit] ?? 0), 0));
}
