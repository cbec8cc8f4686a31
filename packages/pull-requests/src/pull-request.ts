import { readFile } from "node:fs/promises";
import { PurlinError } from "@purlin/model";

type Environment = Readonly<Record<string, string | undefined>>;

export interface PullRequest {
  readonly host: "github" | "gitlab" | "gitea";
  /** The root of the host's API. */
  readonly api: string;
  /** `owner/name`. On GitLab, a project's path or its ID. */
  readonly repository: string;
  readonly number: number;
  readonly token: string;
  readonly env: Environment;
}

type Place = Pick<PullRequest, "host" | "api" | "repository" | "number">;

const TOKENS = {
  github: ["GITHUB_TOKEN", "GH_TOKEN"],
  gitlab: ["GITLAB_TOKEN"],
  gitea: ["GITEA_TOKEN", "GITHUB_TOKEN"],
};

/** Without a URL, it is the one that the CI job runs for. */
export async function findPullRequest(env: Environment, url?: string): Promise<PullRequest> {
  const place = url === undefined ? await placeOfJob(env) : placeAt(url);
  // GitHub's token must not go to a Gitea that a URL names.
  const names = ["PURLIN_COMMENT_TOKEN", ...TOKENS[place.host].slice(0, url && place.host === "gitea" ? 1 : undefined)];
  const token = names.map((name) => env[name]?.trim()).find(Boolean);
  if (token) return { ...place, token, env };
  throw new PurlinError("COMMENT_FAILED", "a comment needs a token", { hint: `Set ${names.join(" or ")}.` });
}

async function placeOfJob(env: Environment): Promise<Place> {
  const { CI_API_V4_URL, CI_MERGE_REQUEST_PROJECT_ID, CI_MERGE_REQUEST_IID } = env;
  if (CI_API_V4_URL && CI_MERGE_REQUEST_PROJECT_ID && CI_MERGE_REQUEST_IID)
    return {
      host: "gitlab",
      api: CI_API_V4_URL,
      repository: CI_MERGE_REQUEST_PROJECT_ID,
      number: Number(CI_MERGE_REQUEST_IID),
    };
  const { GITHUB_API_URL: api, GITHUB_REPOSITORY: repository, GITHUB_EVENT_PATH: path = "" } = env;
  const event = await readFile(path, "utf8")
    .then((text) => JSON.parse(text) as { pull_request?: { number?: number } })
    .catch(() => undefined);
  const number = event?.pull_request?.number;
  if (api && repository && number) return { host: env.GITEA_ACTIONS ? "gitea" : "github", api, repository, number };
  throw new PurlinError("COMMENT_FAILED", "this is not a CI job for a pull request", {
    hint: "Name one with --comment=URL.",
  });
}

/** Each host has its own word before the number. */
function placeAt(url: string): Place {
  const [, origin = "", path = "", word, number] =
    /^(https?:\/\/[^/@]+)\/([\w./-]+?)\/(pull|pulls|-\/merge_requests)\/(\d+)(?:[/?#].*)?$/.exec(url) ?? [];
  const parts = path.split("/");
  if (!word || parts.length < 2 || parts.includes(".."))
    throw new PurlinError("USAGE", "--comment takes the URL of a pull request on GitHub, GitLab or Gitea");
  if (word === "-/merge_requests")
    return { host: "gitlab", api: `${origin}/api/v4`, repository: path, number: Number(number) };
  const root = [origin, ...parts.slice(0, -2)].join("/");
  const github = origin === "https://github.com" ? "https://api.github.com" : `${root}/api/v3`;
  const [host, api] = word === "pull" ? (["github", github] as const) : (["gitea", `${root}/api/v1`] as const);
  return { host, api, repository: parts.slice(-2).join("/"), number: Number(number) };
}
