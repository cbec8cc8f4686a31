// The commit and the CI job that an update came from. History records them under the same keys as Pulumi.
import { mapValues, present, PULUMI_VERSION } from "@purlin/model";
import { type Environment, isEnabled } from "@purlin/plugin-kit";
import { askGit, describeRepository } from "../git.js";
import type { Workspace } from "../workspace.js";
import type { AnyOptions } from "./options.js";

type Facts = Readonly<Record<string, string | undefined>>;

/** Variables that supply these facts when there is no git repository. */
const FROM_VARIABLES: Facts = {
  "git.head": "PULUMI_GIT_HEAD",
  "git.headName": "PULUMI_GIT_HEAD_NAME",
  "git.author": "PULUMI_GIT_AUTHOR",
  "git.author.email": "PULUMI_GIT_AUTHOR_EMAIL",
  "git.committer": "PULUMI_GIT_COMMITTER",
  "git.committer.email": "PULUMI_GIT_COMMITTER_EMAIL",
  "vcs.owner": "PULUMI_VCS_REPO_OWNER",
  "vcs.repo": "PULUMI_VCS_REPO_NAME",
  "vcs.kind": "PULUMI_VCS_REPO_KIND",
  "vcs.root": "PULUMI_VCS_REPO_ROOT",
};
const CI_SYSTEMS: readonly (readonly [marker: string, name: string | undefined, variables: Facts])[] = [
  [
    "PULUMI_CI_SYSTEM",
    undefined,
    {
      "ci.build.id": "PULUMI_CI_BUILD_ID",
      "ci.build.number": "PULUMI_CI_BUILD_NUMBER",
      "ci.build.type": "PULUMI_CI_BUILD_TYPE",
      "ci.build.url": "PULUMI_CI_BUILD_URL",
      "ci.pr.headSHA": "PULUMI_CI_PULL_REQUEST_SHA",
      "ci.pr.number": "PULUMI_PR_NUMBER",
      "git.headName": "PULUMI_CI_BRANCH_NAME",
    },
  ],
  [
    "GITHUB_ACTIONS",
    "GitHub",
    { "ci.build.id": "GITHUB_RUN_ID", "ci.build.number": "GITHUB_RUN_NUMBER", "ci.build.type": "GITHUB_EVENT_NAME" },
  ],
  [
    "GITLAB_CI",
    "GitLab CI/CD",
    { "ci.build.id": "CI_PIPELINE_ID", "ci.build.url": "CI_JOB_URL", "ci.pr.number": "CI_MERGE_REQUEST_IID" },
  ],
];
const COMMIT_FORMATS = {
  "git.head": "%H",
  "git.author": "%an",
  "git.author.email": "%ae",
  "git.committer": "%cn",
  "git.committer.email": "%ce",
  subject: "%s",
};

export async function describeOrigin(
  workspace: Workspace,
  options: AnyOptions,
): Promise<{ message: string; environment: Record<string, string> }> {
  const { env } = workspace.options;
  const { subject, ...commit } = workspace.options.project
    ? {}
    : await describeCommit(workspace.requireProject().directory, env);
  const facts = {
    ...read(FROM_VARIABLES, env),
    ...describeCi(env),
    ...present(commit),
    "exec.kind": options.execKind ?? (options.program ? "auto.inline" : "auto.local"),
    "exec.agent": options.execAgent,
    "pulumi.version": PULUMI_VERSION,
  };
  const message = options.message || subject || env.PULUMI_GIT_COMMIT_MESSAGE || env.PULUMI_COMMIT_MESSAGE || "";
  return { message, environment: mapValues<string | undefined, string>(facts, (value) => value || undefined) };
}

function read(variables: Facts, env: Environment): Facts {
  return mapValues(variables, (name = "") => env[name] || undefined);
}

function describeCi(env: Environment): Facts {
  const system = CI_SYSTEMS.find(([marker]) => env[marker]);
  if (!system || isEnabled(env, "PULUMI_DISABLE_CI_DETECTION")) return {};
  const [marker, name, variables] = system;
  return { "ci.system": name ?? env[marker], ...read(variables, env) };
}

/** Describes the current commit. The result is empty outside a repository, or if git is not installed. */
async function describeCommit(cwd: string, env: Environment): Promise<Facts> {
  const git = (...args: string[]): Promise<string> => askGit(cwd, env, ...args);
  const values = (
    await git("log", "-1", "--no-show-signature", `--format=${Object.values(COMMIT_FORMATS).join("%x00")}`)
  )
    .trimEnd()
    .split("\0");
  if (values.length === 1) return {};
  const [branch, status, { owner, repo, kind, root }] = await Promise.all([
    git("symbolic-ref", "--quiet", "HEAD"),
    git("status", "--porcelain"),
    describeRepository(cwd, env),
  ]);
  const fields = Object.keys(COMMIT_FORMATS).map((name, index) => [name, values[index]] as const);
  return {
    ...Object.fromEntries(fields),
    "git.headName": branch.trim(),
    "git.dirty": String(status !== ""),
    "vcs.owner": owner,
    "vcs.repo": repo,
    "vcs.kind": kind,
    "vcs.root": root,
  };
}
