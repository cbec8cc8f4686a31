import { isPurlinError, PurlinError } from "@purlin/model";
import type { Session } from "../command.js";
import { fenced } from "../display/markdown.js";

export interface Comment {
  /** In characters. */
  readonly room: number;
  /** Runs a preview that hands its markdown to `take`, and posts that. A failure is posted too, and then thrown. */
  post<T>(key: string, preview: (take: (markdown: string) => void) => Promise<T>): Promise<T>;
}

/** `where` is the value of `--comment`. It fails at once if there is no pull request or no token. */
export async function openComment({ env, terminal }: Session, where: string): Promise<Comment> {
  const { findPullRequest, postComment, roomFor } = await import("@purlin/pull-requests");
  const pullRequest = await findPullRequest(env, where === "job" ? undefined : where);
  return {
    room: roomFor(pullRequest),
    async post(key, preview) {
      let markdown: string | undefined;
      const [outcome] = await Promise.allSettled([preview((text) => (markdown = text))]);
      const failure: unknown = outcome.status === "rejected" ? outcome.reason : undefined;
      // The comment of an earlier commit must not stand for this one.
      const { message } = isPurlinError(failure)
        ? failure
        : new PurlinError("INTERNAL", "The job's log has the cause.");
      const done = await postComment(
        pullRequest,
        key,
        markdown ?? `### The preview failed\n\n${fenced([message], 10_000)}`,
      );
      terminal.note(`The comment on #${pullRequest.number} is ${done}.`);
      if (outcome.status === "rejected") throw failure;
      return outcome.value;
    },
  };
}
