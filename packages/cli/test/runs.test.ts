// The commands for managed runs, against a real server. The test plays the runner.
import { setTimeout as sleep } from "node:timers/promises";
import { Shell } from "./session.js";

const URL = "https://git.example.com/infra.git";
const COMMIT = "a".repeat(40);
const REMOTE = `--remote ${URL} --remote-git-branch main`;

let server;
let shell: Shell;
let pool: string;
let stacks = 0;

beforeAll(async () => {
  const { startServer } = await import("../../server/src/server.js");
  shell = new Shell();
  const env = { PURLIN_SERVER_ADMIN_TOKEN: "first" };
  server = await startServer({ cwd: shell.home, data: "data", port: 0, env, log: console.error });
  Object.assign(shell.env, { PULUMI_BACKEND_URL: server.url, PULUMI_ACCESS_TOKEN: "first" });
});
beforeEach(async () => {
  await shell.ok(`stack init s${++stacks}`);
  pool = (await shell.ok(`runner pool add p${stacks}`)).trim();
  await shell.ok(`runner pool default p${stacks}`);
});
afterAll(() => server.close());

async function post(route: string, token: string, body: object) {
  const headers = { authorization: `token ${token}`, "content-type": "application/json" };
  const response = await fetch(`${server.url}/api/runner/${route}`, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
  });
  expect(response.status).toBeLessThan(300);
  return JSON.parse((await response.text()) || "null");
}

/** Does the next job, and returns it. */
async function doJob(result: object = {}, report: object = {}) {
  let taken;
  while (!(taken = await post("take", pool, { runner: "test" }))) await sleep(20);
  const job = await post("start", taken.jobToken, { attempt: "a" });
  const entries = [{ step: "Work", status: "running" }, { text: "one\ntwo \x1b[2J\n" }];
  await post("report", taken.jobToken, { sequence: 1, entries, commit: COMMIT, ...report });
  await post("finish", taken.jobToken, { status: "succeeded", ...result });
  return job;
}

test("each flag of --remote reaches the runner, and the log and the events come back", async () => {
  shell.write("key", "the key\n");
  const flags = [
    ...["git-commit=abcdef12", "git-repo-dir=web", "git-auth-ssh-private-key-path=key", "git-auth-password=phrase"],
    ...["env=A=b=c", "env-secret=S=hidden", "pre-run-command=make all", "skip-install-dependencies"],
    ...["executor-image=an/image", `agent-pool-id=p${stacks}`],
  ].map((flag) => `--remote-${flag}`);
  const events = [{ sequence: 0, timestamp: 1, summaryEvent: { resourceChanges: { create: 1 }, result: "succeeded" } }];
  const [stdout, job] = await Promise.all([
    shell.ok([
      "preview",
      "--remote",
      "git@example.com:a.git",
      "--event-log=events",
      "--exec-kind=auto.local",
      ...flags,
    ]),
    doJob({}, { events }),
  ]);
  expect(job.settings).toMatchObject({
    sourceContext: {
      git: {
        commit: "abcdef12",
        repoDir: "web",
        gitAuth: { sshAuth: { sshPrivateKey: "the key\n", password: "phrase" } },
      },
    },
    operationContext: {
      environmentVariables: { A: "b=c", S: "hidden" },
      preRunCommands: ["make all"],
      options: { skipInstallDependencies: true },
    },
    executorContext: { executorImage: { reference: "an/image" } },
  });
  expect(await shell.json("deployment get 1 --output json")).toMatchObject({ initiator: "automation-api" });
  expect(job.secrets).toEqual(expect.arrayContaining(["hidden", "phrase"]));
  expect(stdout).toMatch(/^Queued run 1 of admin\/p\/s\d+: http.*\[Work]\none\ntwo \\x1b\[2J\n$/s);
  expect(JSON.parse(shell.read("events").split("\n")[0])).toMatchObject({ summaryEvent: events[0].summaryEvent });
});

test("a run that fails makes the command fail, and a password in its URL is kept as a secret", async () => {
  const [stderr, job] = await Promise.all([
    shell.fails("destroy --yes --remote https://me:p%40ss@example.com/a --remote-git-branch main"),
    doJob({ status: "failed", reason: "no luck" }),
  ]);
  expect(stderr).toContain("run 1 failed: no luck");
  expect(job.settings.sourceContext.git).toMatchObject({
    repoUrl: "https://example.com/a",
    gitAuth: { basicAuth: { userName: "me", password: "p@ss" } },
  });
});

test("bad flags are refused before anything is queued", async () => {
  for (const [line, message] of [
    [`up ${URL}`, "needs --remote"],
    ["up --remote-env A=b", "--remote-env needs --remote"],
    [`up --yes --remote ${URL}`, "give a git URL with --remote-git-branch"],
    [`up --yes ${REMOTE} --remote-git-commit abcdef1`, "cannot be used together"],
    [`up --yes ${REMOTE} --target urn`, "--target cannot be used with --remote"],
    [`refresh --preview-only ${REMOTE}`, "--preview-only cannot be used with --remote"],
    [`refresh --yes ${REMOTE} more`, "takes one argument"],
    [`preview ${REMOTE} --remote-env-secret hunter2`, /^error: --remote-env-secret needs NAME=VALUE\n/],
    [`preview ${REMOTE} --remote-env A=1 --remote-env-secret A=2`, "A is given twice"],
    [`preview ${REMOTE} --remote-git-auth-password x`, "needs a user name or an SSH key"],
    [`preview ${REMOTE} --remote-git-auth-username x --remote-git-auth-access-token y`, "cannot be used together"],
    [`preview ${REMOTE} --remote-executor-image-username x`, "imagePullSecrets"],
    ["preview --remote --remote-inherit-settings --remote-git-branch=", "is empty"],
    ["deployment run upgrade", "has to be one of"],
    ["deployment get ../settings", "not a valid name or ID"],
    ["deployment settings edit", "at least one setting"],
    ["deployment settings edit --github-repo a/b", "GitHub app"],
    ["stack schedule new --kind drift --once 2099-01-01T00:00:00Z", "--once is not for a drift schedule"],
    ["stack schedule new --kind ttl --once 2099-02-30T00:00:00Z", "has to be a time"],
    ["stack schedule new --kind raw --once 2099-01-01T00:00:00Z", "needs --operation"],
    ["runner --lease 1s", "from 5s to 15m"],
  ])
    expect(await shell.fails(line)).toMatch(message);
  expect(await shell.fails("runner", 3)).toContain("needs its pool's token");
  await shell.fails(`destroy ${REMOTE}`, 2);
  await shell.fails(`destroy ${REMOTE}`, 1, { keys: ["n\r"] });
  expect(await shell.json("deployment list --output json")).toEqual({ deployments: [], count: 0, total: 0 });
  expect(await new Shell().fails(`preview ${REMOTE} --stack dev`)).toContain("managed runs need a server");
});

test("settings are merged, shown without values, and removed", async () => {
  expect(await shell.json("deployment settings get --output json")).toEqual({});
  await shell.ok(
    `deployment settings edit --git-url ${URL} --commit abcdef1 --folder web --git-auth-username me --env A=1 --env B=2`,
  );
  const edit =
    "--branch main --folder= --git-auth-access-token t0ken --remove-env A --secret-env S=hidden --skip-install-deps";
  expect(await shell.ok(`deployment settings edit ${edit}`)).toMatch(
    /Credentials: +an access token\nVariables: +B, S \(secret\)/,
  );
  expect(await shell.json("deployment settings get --output json")).toEqual({
    source: { kind: "git", repository: URL, branch: "main" },
    environmentVariables: ["B", "S"],
    advanced: { skipInstallDependencies: true },
  });
  await shell.ok("deployment settings destroy --yes");
  expect(await shell.ok("deployment settings get")).toContain("has no deployment settings");
});

test("runs are listed, read, paused, cancelled, approved and rejected", async () => {
  await shell.ok(`deployment settings edit --git-url ${URL}`);
  await shell.ok("deployment run detect-drift");
  await doJob({ resourceChanges: { same: 1, update: 2 } });
  expect(await shell.ok("deployment get #1")).toMatch(/State: +succeeded.*Changes: +2 update\n/s);
  expect(await shell.ok("deployment log 1 --job 0 --step 0 --offset 1 --count 1")).toMatch(/^two [^\n]*\n$/);
  expect(await shell.ok("stack drift status")).toMatch(/^Drift detected: +yes/);
  expect(await shell.ok("stack drift list")).toMatch(/yes +succeeded \(2 update\) +-/);

  await shell.ok("deployment pause");
  await shell.ok("deployment run update");
  expect(await post("take", pool, { runner: "test" })).toBeNull();
  expect(await shell.json("deployment cancel 2 --yes --output json")).toMatchObject({ canceled: true });
  await shell.ok("deployment resume");

  expect(await shell.json("deployment approval require --output json")).toEqual({
    required: true,
    approverRole: "admin",
  });
  await shell.ok("deployment run update");
  await doJob({ plan: "{}" });
  expect(await shell.fails("deployment approve 3", 3)).toContain("somebody else");
  expect(await shell.ok("deployment reject 3 -m No")).toMatch(/Rejected by: +admin\nComment: +No/);
  expect(await shell.fails("deployment log 3 --follow", 8)).toContain("run 3 was rejected");
  expect(await shell.ok("deployment approval drop")).toMatch(/no\n$/);
  expect(await shell.run("deployment ls --count 2")).toMatchObject({
    stdout: expect.stringMatching(/\n3 +update +rejected.*\n2 +update +cancelled/),
    stderr: expect.stringContaining("2 of 3"),
  });
});

test("a schedule is made, edited without losing its other settings, paused and removed", async () => {
  await shell.ok(`deployment settings edit --git-url ${URL}`);
  const json = async (...words: string[]) =>
    JSON.parse(await shell.ok(["stack", "schedule", ...words, "--output=json"]));
  const drift = await json("new", "--kind=drift", "--cron=0 * * * *", "--auto-remediate");
  expect(await json("edit", drift.id, "--cron=5 * * * *")).toMatchObject({
    settings: "detect + auto-remediate",
    schedule: "5 * * * *",
  });
  const ttl = await json("new", "--kind=ttl", "--once=2099-01-01T02:00:00+02:00");
  const edited = await json("edit", ttl.id, "--delete-after-destroy");
  expect([edited.settings, Date.parse(edited.nextRun)]).toEqual(["destroy + delete stack", Date.UTC(2099, 0, 1)]);
  const asked = await shell.ok("stack schedule new", { keys: ["raw\r", "refresh\r", "0 0 * * *\r"] });
  const raw = /^ID: +(\S+)/.exec(asked)[1];
  expect(await json("edit", raw, "--once=2099-01-01 00:00:00")).toMatchObject({
    settings: "pulumi refresh",
    schedule: "Once",
  });
  await shell.ok(`stack schedule pause ${raw}`);
  expect(await json("get", raw)).toMatchObject({ paused: true });
  await shell.ok(`stack schedule rm ${drift.id} --yes`);
  expect((await json("list")).schedules.map(({ type }) => type).sort()).toEqual(["raw", "ttl"]);
});

test("a runner stops when its pool's token has been replaced", async () => {
  shell.write("pool.token", `\uFEFF${pool}\r\n`);
  await shell.ok(`runner pool token p${stacks}`);
  expect(await shell.fails("runner --token-file pool.token", 3)).toContain("does not take this token");
  await shell.ok(`runner pool rm p1 --force`);
  expect(await shell.ok("runner pool ls")).not.toMatch(/^p1 /m);
});

test("a destroy keeps to its plan", async () => {
  shell.program({ a: "a" });
  await shell.ok("up --yes --skip-preview");
  const urn = `urn:pulumi:s${stacks}::p::test:index:Thing::a`;
  await shell.ok(`destroy --preview-only --save-plan part --target ${urn}`);
  expect(await shell.fails("destroy --yes --skip-preview --plan part")).toContain("the plan has no delete");
  await shell.ok("destroy --preview-only --save-plan whole");
  await shell.ok("destroy --yes --skip-preview --plan whole");
  expect(await shell.fails("refresh --yes --skip-preview --plan whole")).toContain("has changed since the plan");
});
