// The scripts of the GitHub Action and of the GitLab template, with the built CLI and stand-ins for the hosts.
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { YamlFile } from "@purlin/workspace/yaml";
import { serveComments, TOKEN } from "../../packages/pull-requests/test/host.js";
import { type Env, PURLIN, removeSandboxes, REPOSITORY, Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";

afterAll(removeSandboxes);

const read = (path: string) => new YamlFile(path, readFileSync(join(REPOSITORY, "integrations", path), "utf8")).value;

/** A repository whose working tree has a new resource, and a command `stand-in` that answers by its arguments. */
async function pullRequest(standIn: string, answers: (box: Sandbox) => Record<string, string>) {
  const box = await Sandbox.create();
  const { url, comments } = await serveComments({ id: 1, type: "Bot" });
  const cases = Object.entries(answers(box)).map(([pattern, command]) => `${pattern}) ${command};;`);
  box.write(`../bin/${standIn}`, `#!/bin/bash\ncase "$*" in ${cases.join(" ")} *) exit 9;; esac\n`, 0o755);
  const PATH = [join(box.root, "bin"), join(TOOLS, "jq/bin"), dirname(PURLIN), box.env.PATH].join(delimiter);
  const shell = (script: string, env: Env) =>
    box.run(["-eo", "pipefail", "-c", script], { tool: "/bin/bash", env: { PATH, ...env } });
  await shell("git init && git add . && git -c user.name=t -c user.email=t@test commit -m first", {});
  box.program(`new Thing("reviewed");`);
  return { box, url, comments, shell };
}

test.concurrent("GitHub: the plan of the last commit is applied, and that of a fork is not", async () => {
  const { box, url, comments, shell } = await pullRequest("gh", ({ root }) => ({
    "api*": `cat ${root}/artifacts.json`,
    '"run download 5 "*': "true",
  }));
  box.write("../event.json", '{"pull_request": {"number": 7}}');
  const job = {
    GITHUB_API_URL: url,
    GITHUB_REPOSITORY: "a/b",
    GITHUB_EVENT_PATH: "../event.json",
    GITHUB_OUTPUT: "../output",
    RUNNER_TEMP: box.root,
  };
  const context: Record<string, string> = {
    command: "purlin",
    token: TOKEN,
    stack: "dev",
    directory: ".",
    "head.sha": "abc",
    "base.sha": "HEAD",
  };
  async function step(name: string) {
    const { run, env } = read("github/action.yml").runs.steps.find((each) => each.name === name);
    const fill = (text: string) => context[/(?:inputs|outputs|pull_request)\.(\S+)/.exec(text)![1]!];
    return shell(run, {
      ...job,
      ...Object.fromEntries(Object.entries<string>(env).map(([key, text]) => [key, fill(text)])),
    });
  }
  await step("Name the plan");
  for (const [, key, value] of box.read("../output").matchAll(/(\w+)=(.*)/g)) context[key!] = value!;
  expect([(await step("Preview")).code, comments[0]?.body]).toEqual([0, expect.stringContaining("reviewed")]);

  const artifact = (id: number, head_repository_id: number) => ({
    created_at: `${id}`,
    workflow_run: { id, head_sha: "abc", repository_id: 1, head_repository_id },
  });
  box.write("../artifacts.json", JSON.stringify({ artifacts: [artifact(6, 2)] }));
  expect((await step("Apply")).stdout).toContain("has no plan");
  box.write("../artifacts.json", JSON.stringify({ artifacts: [artifact(6, 2), artifact(5, 1)] }));
  expect([(await step("Apply")).code, box.objects()]).toEqual([0, ["reviewed-1"]]);
});

test.concurrent("GitLab: the plan of the merge request is applied, and nothing beyond it", async () => {
  const { box, url, comments, shell } = await pullRequest("curl", ({ root }) => ({
    "*/commits/abc/merge_requests": `echo '[{"state": "merged", "iid": 7}]'`,
    "*/merge_requests/7": `echo '{"head_pipeline": {"id": 8, "project_id": 1}}'`,
    "*/pipelines/8/jobs*": `echo '[{"name": "other", "id": 1}, {"name": "preview", "id": 9}]'`,
    "*/jobs/9/artifacts/purlin-plan.json": `cat ${root}/kept.json`,
  }));
  const env = {
    ...{
      PURLIN: "purlin",
      PURLIN_DIRECTORY: ".",
      PURLIN_STACK: "dev",
      PURLIN_PREVIEW_JOB: "preview",
      GITLAB_TOKEN: TOKEN,
    },
    ...{ CI_API_V4_URL: url, CI_PROJECT_ID: "1", CI_PROJECT_DIR: box.root, CI_COMMIT_SHA: "abc" },
    ...{ CI_MERGE_REQUEST_PROJECT_ID: "1", CI_MERGE_REQUEST_IID: "7", CI_MERGE_REQUEST_DIFF_BASE_SHA: "HEAD" },
  };
  const job = (name: string) => shell(read("gitlab/purlin.yml")[name].script.join("\n"), env);
  expect([(await job(".purlin-preview")).code, comments.length]).toEqual([0, 1]);
  box.write("../kept.json", box.read("../purlin-plan.json"));
  box.program(`new Thing("reviewed"); new Thing("smuggled");`);
  expect([(await job(".purlin-apply")).code, box.objects()]).toEqual([1, []]);
  box.program(`new Thing("reviewed");`);
  expect([(await job(".purlin-apply")).code, box.objects()]).toEqual([0, ["reviewed-1"]]);
});
