// What Pulumi has and Purlin does not, each with the reason that a user is given.
import { REFUSED_RUN_FLAGS } from "./remote.js";

const CLOUD = "needs Pulumi Cloud";

const KEPT_LOGS = "needs the encrypted logs that Pulumi keeps of every run, and Purlin keeps none";

function each(reason: string, ...names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, reason]));
}

/** Reasons by command. Each also applies to the command's subcommands. */
export const REFUSED_COMMANDS: Readonly<Record<string, string>> = {
  ...each(CLOUD, "api", "insights", "neo", "template", "package publish"),
  ...each(CLOUD, "package remove", "package rm", "package delete"),
  ...each(CLOUD, "stack history events", "logs share"),
  ...each(CLOUD, "policy compliance", "policy issue", "org search", "org usage"),
  ...each("is `purlin admin` here", "org audit-log", "org member", "org role"),
  "org get-default": "is not a command here. `purlin whoami --verbose` lists your organizations",
  "org set-default": "is not a command here. Run `purlin login --default-org NAME`",
  ...each(
    CLOUD,
    ...["open-request", "referrer", "rotate", "schedule", "settings", "webhook"].map((word) => `env ${word}`),
  ),
  "env provider": "writes a provider's call for you. Write it with `purlin env edit`, as docs/environments.md shows",
  "package publish-sdk": "is a wrapper of `npm publish`. Run `purlin package pack-sdk`, and publish what it writes",
  ...each(KEPT_LOGS, "logs decrypt", "logs list", "logs remove"),
  "convert-trace": "is for the traces of Pulumi's own format. Run `purlin view-trace` on one of Purlin's",

  do: "is an experiment of Pulumi's that changes objects with no program",
  logs: "cannot work, because the provider protocol has no call for logs. Use your cloud's own tool",
};

/** Reasons by flag, which may end with `*`. Each applies to every command that does not have the flag. */
export const REFUSED_FLAGS: Readonly<Record<string, string>> = {
  ...REFUSED_RUN_FLAGS,
  ...each(
    CLOUD,
    "remote-config",
    "remote-stack-config",
    "neo*",
    "copilot",
    "draft",
    "ai",
    "language",
    "teams",
    "tracing-header",
    "add-insights-account",
    "remove-insights-account",
    "agent-pool-id",
  ),
  env: "is not a flag here. A command of `purlin env` takes the environment as its first argument",
  pager: "is not needed, since nothing is paged. Pipe the output into one",
  utc: "is not needed, since times are printed in UTC",
  "generate-resources":
    "would write the secrets of the other tool's state to a file. Use --preview-only to see the list",
  memprofilerate: "is a setting of Go's runtime",
  overrides: "is for the generator of Pulumi's own SDKs",
  "secrets-provider":
    "is for a command that creates a stack, which this one does not. Run `purlin new` or `purlin stack init` first",
};

export function reasonAgainstFlag(flag: string): string | undefined {
  const matches = ([name]: [string, string]): boolean =>
    name.endsWith("*") ? flag.startsWith(name.slice(0, -1)) : name === flag;
  return Object.entries(REFUSED_FLAGS).find(matches)?.[1];
}
