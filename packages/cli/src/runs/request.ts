// From flags to the settings of a run.
import { type GitAuth, PurlinError, type RunOperation, type RunRequest, type SettingValue } from "@purlin/model";
import type { FlagsOf } from "@purlin/spec";
import type { Basics } from "../command.js";
import { readUserFile } from "../files.js";
import { usageError } from "../syntax/usage-error.js";

export type RequestFlags = FlagsOf<"deployment run">;
type AuthFlags = Pick<RequestFlags, Extract<keyof RequestFlags, `gitAuth${string}`>>;

/** Messages put `prefix` before each flag's name. */
export async function requestFrom(
  basics: Basics,
  operation: RunOperation,
  url: string | undefined,
  flags: RequestFlags,
  prefix: "--" | "--remote-",
): Promise<RunRequest> {
  const { inheritSettings = false, gitBranch, gitCommit, env = [], envSecret = [], executorImage } = flags;
  if (gitBranch && gitCommit) throw usageError(`${prefix}git-branch and ${prefix}git-commit cannot be used together`);
  // An empty value, as from a script's unset variable, must not mean the stored branch.
  if ([url, gitBranch, gitCommit].includes("")) throw usageError("the URL, the branch or the commit is empty");
  if (!inheritSettings && !(url && (gitBranch ?? gitCommit)))
    throw usageError(
      `give a git URL with ${prefix}git-branch or ${prefix}git-commit, or give ${prefix}inherit-settings`,
    );
  const source = { ...(await repositoryFrom(basics, url, flags, prefix)), branch: gitBranch, commit: gitCommit };
  const variables = variablesFrom([
    [`${prefix}env`, env, (value) => value],
    [`${prefix}env-secret`, envSecret, (secret) => ({ secret })],
  ]);
  return withoutEmptyParts({
    operation,
    inheritSettings,
    sourceContext: { git: { ...source, repoDir: flags.gitRepoDir } },
    operationContext: {
      preRunCommands: flags.preRunCommand,
      environmentVariables: variables,
      options: { skipInstallDependencies: flags.skipInstallDependencies },
    },
    executorContext: { executorImage: { reference: executorImage || undefined } },
    agentPoolID: flags.agentPoolId || undefined,
  }) as RunRequest;
}

/** Credentials in the URL become secrets of their own, since a URL is stored and shown in plain. */
export async function repositoryFrom(
  basics: Basics,
  url: string | undefined,
  flags: AuthFlags,
  prefix: string,
): Promise<{ repoUrl: string | undefined; gitAuth: GitAuth<SettingValue> | undefined }> {
  const gitAuth = await gitAuthFrom(basics, flags, prefix);
  const parsed = url && /^https?:\/\//.test(url) && URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed?.username && !parsed?.password) return { repoUrl: url, gitAuth };
  if (gitAuth && parsed.password) throw usageError("the URL has a password in it, and a flag gives credentials too");
  const { unescape } = await import("node:querystring");
  const basicAuth = { userName: { secret: unescape(parsed.username) }, password: secretOf(unescape(parsed.password)) };
  [parsed.username, parsed.password] = ["", ""];
  return { repoUrl: parsed.href, gitAuth: gitAuth ?? { basicAuth } };
}

function secretOf(secret: string | undefined): SettingValue | undefined {
  return secret ? { secret } : undefined;
}

async function gitAuthFrom(
  basics: Basics,
  flags: AuthFlags,
  prefix: string,
): Promise<GitAuth<SettingValue> | undefined> {
  const { gitAuthAccessToken: token, gitAuthSshPrivateKey: key, gitAuthSshPrivateKeyPath: path } = flags;
  const { gitAuthUsername: user, gitAuthPassword } = flags;
  const ways = Object.entries({
    "access-token": token,
    "ssh-private-key": key,
    "ssh-private-key-path": path,
    username: user,
  })
    .filter(([, value]) => value)
    .map(([name]) => `${prefix}git-auth-${name}`);
  if (ways.length > 1) throw usageError(`${ways.join(" and ")} cannot be used together`);
  if (gitAuthPassword && !(key || path || user))
    throw usageError(`${prefix}git-auth-password needs a user name or an SSH key`);
  const password = secretOf(gitAuthPassword);
  if (token) return { accessToken: { secret: token } };
  if (user) return { basicAuth: { userName: { secret: user }, password } };
  const secret = path ? await readUserFile(basics, path) : key;
  if (path && !secret)
    throw new PurlinError("FILE_INVALID", `${path} is empty`, { hint: "Name a private key's file." });
  return secret ? { sshAuth: { sshPrivateKey: { secret }, password } } : undefined;
}

type VariableFlag<T> = readonly [flag: string, assignments: readonly string[], convert: (value: string) => T];

/** No message quotes an assignment, since it may be a secret whose name was left out. */
export function variablesFrom<T = SettingValue>(flags: readonly VariableFlag<NoInfer<T>>[]): Record<string, T> {
  const variables = new Map<string, T>();
  for (const [flag, assignments, convert] of flags) {
    for (const assignment of assignments) {
      const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
      if (!name) throw usageError(`${flag} needs NAME=VALUE`);
      if (variables.has(name)) throw usageError(`the variable ${name} is given twice`);
      variables.set(name, convert(value));
    }
  }
  return Object.fromEntries(variables);
}

/** Leaves out each member that is undefined, and each object that then has none. */
export function withoutEmptyParts(value: object): object | undefined {
  const members = Object.entries(value).flatMap(([key, member]: [string, unknown]) => {
    const isNested = typeof member === "object" && member !== null && !Array.isArray(member);
    const kept = isNested ? withoutEmptyParts(member) : member;
    return kept === undefined ? [] : [[key, kept] as const];
  });
  return members.length > 0 ? Object.fromEntries(members) : undefined;
}
