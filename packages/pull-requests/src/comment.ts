import { createHash } from "node:crypto";
import { describeNetworkFailure } from "@purlin/http";
import { createDispatcher, type Dispatcher, request } from "@purlin/http/dispatcher";
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { PullRequest } from "./pull-request.js";

interface User {
  readonly id?: number;
  readonly type?: string;
}

interface Comment {
  readonly id: number;
  readonly body?: string;
  readonly user?: User;
  /** GitLab's word for `user`. */
  readonly author?: User;
}

/** In characters. Gitea has no limit of its own, and gets GitLab's. */
const LIMITS = { github: 65_536, gitlab: 1_000_000, gitea: 1_000_000 };
const MARKER_LENGTH = 64;
const PAGE_SIZE = 100;
const MOST_PAGES = 100;
const TIMEOUT_MS = 60_000;
/** The ID of the user as whom Gitea's jobs act. */
const GITEA_ACTIONS = -2;

/** The most characters that `postComment` takes. */
export function roomFor({ host }: PullRequest): number {
  return LIMITS[host] - MARKER_LENGTH;
}

/** Replaces the comment that the token's user has posted under the same key, or else adds one. */
export async function postComment(
  pullRequest: PullRequest,
  key: string,
  markdown: string,
): Promise<"created" | "updated"> {
  const marker = `<!-- purlin ${createHash("sha256").update(key).digest("hex").slice(0, 16)} -->`;
  const body = { body: `${marker}\n${markdown}` };
  const dispatcher = createDispatcher(pullRequest, { headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS });
  const api = new Api(pullRequest, dispatcher);
  try {
    const own = await api.findOwn(marker);
    if (!own) await api.call("POST", api.comments, body);
    else await api.call(pullRequest.host === "gitlab" ? "PUT" : "PATCH", api.pathOf(own), body);
    return own ? "updated" : "created";
  } catch (error) {
    if (isPurlinError(error)) throw error;
    const { reason = messageOf(error), hint } = describeNetworkFailure(error, pullRequest, pullRequest.api) ?? {};
    throw new PurlinError("COMMENT_FAILED", `the comment cannot be posted: ${reason}`, { hint });
  } finally {
    await dispatcher.destroy();
  }
}

class Api {
  readonly comments: string;

  constructor(
    readonly pullRequest: PullRequest,
    readonly dispatcher: Dispatcher,
  ) {
    const { host, repository, number } = pullRequest;
    this.comments =
      host === "gitlab"
        ? `/projects/${encodeURIComponent(repository)}/merge_requests/${number}/notes`
        : `/repos/${repository}/issues/${number}/comments`;
  }

  pathOf({ id }: Comment): string {
    const { host, repository } = this.pullRequest;
    return host === "gitlab" ? `${this.comments}/${id}` : `/repos/${repository}/issues/comments/${id}`;
  }

  /** Anybody can write the marker, and could change a comment of their own after it has been reviewed. */
  async findOwn(marker: string): Promise<Comment | undefined> {
    // The token of a CI job stands for a bot, and may not ask who that is.
    const self = await this.call<User>("GET", "/user").catch((error: unknown) => {
      if (!isPurlinError(error)) throw error;
    });
    const isOwn = ({ user, author = user }: Comment): boolean =>
      self ? author?.id === self.id : author?.type === "Bot" || author?.id === GITEA_ACTIONS;
    for (let page = 1; page <= MOST_PAGES; page++) {
      const comments = await this.call<Comment[]>("GET", `${this.comments}?per_page=${PAGE_SIZE}&page=${page}`);
      const own = comments.find((comment) => comment.body?.startsWith(marker) && isOwn(comment));
      // Gitea gives all comments at once.
      if (own || comments.length < PAGE_SIZE || this.pullRequest.host === "gitea") return own;
    }
    return undefined;
  }

  async call<T>(method: Dispatcher.HttpMethod, path: string, body?: object): Promise<T> {
    const { api, token } = this.pullRequest;
    const url = api.replace(/\/$/, "") + path;
    const response = await request(url, {
      method,
      dispatcher: this.dispatcher,
      body: body ? JSON.stringify(body) : null,
      headers: {
        authorization: `Bearer ${token}`,
        accept: "application/json",
        "content-type": "application/json",
        "user-agent": "purlin",
      },
    });
    const answer = (await response.body.json().catch(() => undefined)) as { message?: unknown } | undefined;
    if (response.statusCode < 300 && answer) return answer as T;
    const message = typeof answer?.message === "string" ? `: ${answer.message.replaceAll(token, "[secret]")}` : "";
    throw new PurlinError("COMMENT_FAILED", `${method} ${url} is answered with ${response.statusCode}${message}`);
  }
}
