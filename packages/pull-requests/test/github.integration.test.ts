// Holds our calls against GitHub's published description of its API.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TOOLS } from "../../../e2e/support/tool-paths.js";
import { findPullRequest, postComment } from "../src/index.js";
import { serveComments, TOKEN } from "./host.js";

const DESCRIPTION = join(TOOLS, "github-api/node_modules/@octokit/openapi/generated/api.github.com.json");

test("each call, its parameters and its body are GitHub's, and so are the fields that are read", async () => {
  const { paths, components } = JSON.parse(readFileSync(DESCRIPTION, "utf8"));
  const follow = (node) =>
    node.$ref
      ? node.$ref
          .split("/")
          .slice(2)
          .reduce((part, key) => part[key], components)
      : node;
  const { url, calls } = await serveComments({ id: 1, type: "User" });
  const pullRequest = await findPullRequest({ GITHUB_TOKEN: TOKEN }, `${url}/a/b/pull/7`);
  for (const text of ["first", "second"]) await postComment(pullRequest, "dev", text);

  const operations = calls.map(({ method, url: called, body }) => {
    const { pathname, searchParams } = new URL(called.replace("/api/v3", ""), url);
    const fits = (path: string) =>
      new RegExp(`^${path.replace(/\{\w+_(id|number)\}/g, "\\d+").replace(/\{.*?\}/g, "[^/]+")}$`).test(pathname);
    const operation = paths[Object.keys(paths).find(fits)!][method.toLowerCase()];
    const names = (operation.parameters ?? []).map(follow).map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining([...searchParams.keys()]));
    const schema = operation.requestBody?.content["application/json"].schema;
    expect([Object.keys(body ?? {}), typeof body?.body]).toEqual([
      schema?.required ?? [],
      schema?.properties.body.type ?? "undefined",
    ]);
    return operation.operationId;
  });
  expect(new Set(operations)).toEqual(
    new Set(["users/get-authenticated", "issues/list-comments", "issues/create-comment", "issues/update-comment"]),
  );
  const { id, body, user } = components.schemas["issue-comment"].properties;
  expect([id.type, body.type, follow(user).properties.id.type, follow(user).properties.type.type]).toEqual([
    "integer",
    "string",
    "integer",
    "string",
  ]);
});
