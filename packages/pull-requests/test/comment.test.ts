import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findPullRequest, postComment, roomFor } from "../src/index.js";
import { serveComments, TOKEN } from "./host.js";

const env = { PURLIN_COMMENT_TOKEN: TOKEN };

test.each([
  ["https://github.com/a/b/pull/7/files", "github", "https://api.github.com", "a/b"],
  ["https://git.test/a/b/pull/7", "github", "https://git.test/api/v3", "a/b"],
  ["https://git.test/sub/a/b/pulls/7#top", "gitea", "https://git.test/sub/api/v1", "a/b"],
  ["https://git.test/a/b/c/-/merge_requests/7", "gitlab", "https://git.test/api/v4", "a/b/c"],
])("the URL %s", async (url, host, api, repository) => {
  expect(await findPullRequest(env, url)).toMatchObject({ host, api, repository, number: 7 });
});

test("a CI job names its own pull request, and a token goes only to its own kind of host", async () => {
  const folder = mkdtempSync(join(tmpdir(), "purlin-test-"));
  writeFileSync(join(folder, "event"), '{"pull_request": {"number": 7}}');
  const job = {
    GITHUB_API_URL: "api",
    GITHUB_REPOSITORY: "a/b",
    GITHUB_EVENT_PATH: join(folder, "event"),
    GITHUB_TOKEN: "t",
  };
  expect(await findPullRequest(job)).toMatchObject({ host: "github", number: 7, token: "t" });
  expect(await findPullRequest({ ...job, GITEA_ACTIONS: "true" })).toMatchObject({ host: "gitea", token: "t" });
  await expect(findPullRequest(job, "https://git.test/a/b/pulls/7")).rejects.toThrow("needs a token");
  rmSync(folder, { recursive: true });
  await expect(findPullRequest(job)).rejects.toThrow("not a CI job for a pull request");
  await expect(findPullRequest(env, "https://git.test/a/../pull/7")).rejects.toThrow("takes the URL");
  const gitlab = {
    CI_API_V4_URL: "api",
    CI_MERGE_REQUEST_PROJECT_ID: "5",
    CI_MERGE_REQUEST_IID: "7",
    GITLAB_TOKEN: "t",
  };
  expect(await findPullRequest(gitlab)).toMatchObject({ host: "gitlab", repository: "5", number: 7 });
});

test.each([
  ["pull", "User", "user", "PATCH /api/v3/repos/a/b/issues/comments/152"],
  ["pull", "Bot", "user", "PATCH /api/v3/repos/a/b/issues/comments/152"],
  ["-/merge_requests", "User", "author", "PUT /api/v4/projects/a%2Fb/merge_requests/7/notes/152"],
])("under %s, a %s replaces its own comment and not a copy of it", async (word, type, userKey, last) => {
  const { url, comments, calls } = await serveComments({ id: 1, type }, userKey);
  const pullRequest = await findPullRequest(env, `${url}/a/b/${word}/7`);
  await postComment(pullRequest, "dev", "first");
  const { body } = comments.pop()!;
  for (let id = 1; id <= 150; id++) comments.push({ id, body, [userKey]: { id: 2, type: "User" } });
  const done = [await postComment(pullRequest, "prod", "other"), await postComment(pullRequest, "dev", "second")];
  done.push(await postComment(pullRequest, "dev", "x".repeat(roomFor(pullRequest))));
  expect([done, `${calls.at(-1)!.method} ${calls.at(-1)!.url}`]).toEqual([["created", "created", "updated"], last]);
  expect(comments.at(-1)!.body.length).toBeLessThanOrEqual(word === "pull" ? 65_536 : 1_000_000);
});

test("a refusal names the call, and not the token", async () => {
  const { url } = await serveComments({ id: 1, type: "User" });
  const pullRequest = await findPullRequest({ GITHUB_TOKEN: "hush-hush" }, `${url}/a/b/pull/7`);
  await expect(postComment(pullRequest, "dev", "text")).rejects.toThrow(
    /comments.* 401: Bad credentials: Bearer \[secret\]$/,
  );
});
