// The options that describe a managed run. `deployment run` has them as they are, and `up` with `remote-` in front.
import { commandLine, flagOf, list, type Option, text, toggle } from "./option.js";

export const GIT_AUTH = commandLine({
  gitAuthAccessToken: text("A token for the repository"),
  gitAuthSshPrivateKey: text("A private SSH key for the repository"),
  gitAuthSshPrivateKeyPath: text("The file of that key, instead"),
  gitAuthUsername: text("A user name for the repository"),
  gitAuthPassword: text("The user's password, or the key's passphrase"),
});

export const RUN_REQUEST = commandLine({
  inheritSettings: toggle("Start from the stack's deployment settings"),
  gitBranch: text("The branch to deploy"),
  gitCommit: text("The commit to deploy"),
  gitRepoDir: text("The project's folder in the repository"),
  ...GIT_AUTH,
  env: list("NAME=VALUE: a variable for the run"),
  envSecret: list("NAME=VALUE: a variable that is stored encrypted, and masked in the log"),
  preRunCommand: list("A shell command to run before the dependencies are installed"),
  skipInstallDependencies: toggle("Do not install the project's dependencies"),
  executorImage: text("The container image, for a runner on Kubernetes"),
  agentPoolId: text("The runner pool, by its name or ID"),
});

type Prefixed<O> = { [Name in keyof O & string as `remote${Capitalize<Name>}`]: O[Name] };

/** The name that an option of `RUN_REQUEST` has beside `--remote`. */
export function remoteName(name: string): string {
  return `remote${name.charAt(0).toUpperCase()}${name.slice(1)}`;
}

const prefixed = Object.entries<Option>(RUN_REQUEST).map(([name, option]) => [
  remoteName(name),
  { ...option, flag: `remote-${flagOf(name, option)}` },
]);
const WITH_REMOTE = {
  ...(Object.fromEntries(prefixed) as Prefixed<typeof RUN_REQUEST>),
  ...commandLine({ suppressStreamLogs: toggle("Only queue the run, and do not wait for it") }),
};

export const REMOTE = {
  ...commandLine({ remote: toggle("Have a runner of the server do it, from the git repository at the URL") }),
  ...WITH_REMOTE,
};
export const NEEDS_REMOTE: Readonly<Record<string, string>> = Object.fromEntries(
  Object.keys(WITH_REMOTE).map((name) => [name, "remote"]),
);

const PULL_SECRETS = "is not supported. Put `imagePullSecrets` into the runner's --pod-template";
const TRIGGERS = "is for Pulumi Cloud's GitHub app. Give --git-url, and have your CI run `purlin up --remote`";
const CLOUD_LOGIN = "is not supported. Have the stack import an environment that logs in by OIDC";

/** Pulumi's flags for runs that Purlin does not have, each with the reason. */
export const REFUSED_RUN_FLAGS: Readonly<Record<string, string>> = {
  "remote-executor-image-*": PULL_SECRETS,
  "executor-image-*": PULL_SECRETS,
  "executor-root-path": "is not supported. Set TMPDIR in the runner's --pod-template",
  "github-repo": TRIGGERS,
  "preview-prs": TRIGGERS,
  "push-to-deploy": TRIGGERS,
  "pr-template": TRIGGERS,
  "path-filter": TRIGGERS,
  "oidc-aws-*": CLOUD_LOGIN,
  "oidc-azure-*": CLOUD_LOGIN,
  "oidc-gcp-*": CLOUD_LOGIN,
};
