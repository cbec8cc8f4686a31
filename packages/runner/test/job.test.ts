import { mkdirSync, readdirSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { openLocalExecutor, ServerClient, takeRuns } from "../src/index.js";
import { parseVariables } from "../src/variables.js";
import {
  FakeServer,
  isAlive,
  jsonServer,
  NEVER,
  newFolder,
  newRepository,
  runJob,
  startJob,
  TAKEN,
  until,
} from "./support.js";

const source = {
  repoUrl: newRepository({
    "web/Pulumi.yaml": "name: p\nruntime: nodejs\n",
    "web/Pulumi.dev.yaml": "environment: [a/b]\n",
  }),
};
const FLAGS = "--non-interactive --color=never --show-secrets=false --remote=false --all=false --stack=acme/p/dev";

test("a job goes through its steps in the project's folder", async () => {
  const server = await runJob({
    source: { ...source, repoDir: "web" },
    commands: ['echo "LATER=$GIVEN $(basename $PWD)" >> $PULUMI_ENV', "echo $0 $LATER >&2"],
    variables: { GIVEN: "$(not run)", CLI_DOES: "console.log(process.env.LATER)" },
    options: { skipInstallDependencies: false, shell: "bash" },
  });
  expect(server.entries.filter(({ status }) => status === "succeeded").map(({ step }) => step)).toEqual([
    ...["Get source", "Pre-run command 1", "Pre-run command 2"],
    ...["Install dependencies", "Run update"],
  ]);
  expect(server.log).toContain("\nbash $(not run) web\ncli install --non-interactive\n");
  expect(server.log).toContain(`\ncli up --yes --skip-preview ${FLAGS}\n$(not run) web\n`);
  expect(server.calls).toContainEqual({
    route: "environments",
    token: "token the-stack-token",
    body: { environments: ["a/b"] },
  });
  expect(server.result.status).toBe("succeeded");
});

test("a job gets the stack's token, and of the runner's variables only those that are passed", async () => {
  const env = {
    AWS_REGION: "north",
    AWS_SECRET_ACCESS_KEY: "cloud-key",
    OTHER: "private",
    PURLIN_RUNNER_TOKEN: "pool",
  };
  const server = await runJob({
    source,
    runner: {
      env: { ...env, PULUMI_ACCESS_TOKEN: "admin", HOME: "/runner" },
      passEnv: ["AWS_*", "PURLIN_*", "PULUMI_*"],
    },
    commands: ['env; echo "$PULUMI_ACCESS_TOKEN" | tr a-z A-Z; env | grep -c job-toke[n]'],
  });
  expect(server.log).toMatch(/THE-STACK-TOKEN\n0\n/);
  for (const line of ["AWS_REGION=north", "AWS_SECRET_ACCESS_KEY=[secret]", "PULUMI_ACCESS_TOKEN=[secret]"])
    expect(server.log).toContain(`${line}\n`);
  expect(server.log).not.toMatch(/OTHER|PURLIN_RUNNER|HOME=\/runner/);
});

test("a run cannot point the CLI at another stack", async () => {
  const server = await runJob({ source, commands: ["echo PULUMI_STACK=other >> $PULUMI_ENV"] });
  expect(server.result.reason).toContain("a run cannot set PULUMI_STACK");
  expect(parseVariables('\uFEFF# a\r\n\r\nexport A="b=c"\r\n')).toEqual({ A: "b=c" });
  expect(() => parseVariables("A=1\na secret")).toThrow(/^line 2 of \$PULUMI_ENV is not/);
});

test("secrets are masked across writes, in other encodings, in events and in the reason", async () => {
  const HIDDEN = "pässword/one";
  const server = await runJob({
    source,
    job: { operation: "preview", secrets: [HIDDEN] },
    commands: [
      String.raw`printf 'a p\303'; sleep 0.1; printf '\244ssword/one b\n'; echo "$HIDDEN" | base64; echo p%C3%A4ssword%2Fone`,
    ],
    variables: {
      HIDDEN,
      CLI_DOES: `console.log(process.env.PURLIN_SECRET_VARIABLES);
        console.error("error: it failed\\n  The first cause: " + process.env.HIDDEN + " [PROGRAM_FAILED]"); process.exit(1)`,
    },
  });
  expect(server.log).toMatch(/\na \[secret]( b)\n\[secret]\S{4}\n\[secret]\n.*\nHIDDEN,PULUMI_ACCESS_TOKEN\n/);
  expect(server.bodies("report").flatMap(({ events = [] }) => events)[0]).toEqual({
    sequence: 0,
    diagnosticEvent: { message: "said [secret]", list: ["[secret]"] },
  });
  expect(server.result).toMatchObject({ status: "failed", reason: "it failed. The first cause: [secret]" });
});

test("credentials that a pre-run command passes on are masked in the later steps", async () => {
  const server = await runJob({
    source,
    job: { operation: "preview" },
    commands: [
      "printf 'NPM_TOKEN=%s-one\\nHIDDEN=pg://me:%s-two@db\\nREGION=north\\n' fetched fetched >> $PULUMI_ENV",
      "echo $NPM_TOKEN $HIDDEN $REGION; printf $NPM_TOKEN | base64",
    ],
    variables: { CLI_DOES: "console.log(process.env.NPM_TOKEN, process.env.PURLIN_SECRET_VARIABLES)" },
  });
  expect(server.log).toContain("\n[secret] pg://me:[secret]@db north\n[secret]\n");
  expect(server.log).toContain("\n[secret] PULUMI_ACCESS_TOKEN,NPM_TOKEN,HIDDEN\n");
  expect(JSON.stringify(server.bodies("report"))).not.toMatch(/fetched-(one|two)/);
});

test.each([
  ["detect-drift", "whole", /cli refresh --preview-only /, { resourceChanges: { update: 2 } }],
  ["remediate-drift", "plan", /cli preview --refresh .*--save-plan=/, { plan: "the plan" }],
  ["destroy", "plan", /cli destroy --preview-only .*--save-plan=/, { plan: "the plan" }],
  ["destroy", "apply", /cli destroy --yes .*--plan=.*\nby what was approved/, {}],
])("%s in the phase %s", async (operation, phase, said, result) => {
  const server = await runJob({ source, job: { operation, phase, plan: "what was approved" } });
  expect(server.log).toMatch(said);
  expect(server.result).toMatchObject({ status: "succeeded", ...result });
});

test("an approved run without a plan applies nothing", async () => {
  const server = await runJob({ source, job: { phase: "apply" } });
  expect([server.result.reason, server.log.includes("cli up")]).toEqual([
    "the approved run has no plan. Start a new run.",
    false,
  ]);
});

test("a plan that the server refuses fails the run with that reason", async () => {
  const { server, done } = await startJob({ source, job: { phase: "plan" } });
  server.answers.finish = ({ plan }) => (plan ? [413, { message: "the body is too large" }] : undefined);
  await done;
  expect(server.result).toMatchObject({ status: "failed", reason: expect.stringContaining("the body is too large") });
});

test("an image is refused, and not ignored", async () => {
  const server = await runJob({ source, taken: { image: "an/image" } });
  expect([server.result.reason, server.bodies("start")]).toEqual([expect.stringContaining("--kubernetes"), []]);
});

test("what a command leaves in the background lasts for the job and no longer, like a read-only folder", async () => {
  const server = await runJob({
    source,
    commands: [
      "sleep 600 & echo PID=$! >> $PULUMI_ENV; mkdir -p a/b; chmod 500 a",
      "kill -0 $PID && echo alive $PID; exit 3",
    ],
  });
  expect(server.result.reason).toContain("pre-run command 2 exited with code 3");
  await until(() => !isAlive(/alive (\d+)/.exec(server.log)[1]));
});

describe("a job that has to stop", () => {
  const CLI_DOES = `process.on("SIGINT", () => { console.log("has " + process.env.PURLIN_STOP_TIMEOUT + " s"); process.exit(8); });
    console.log("waiting", process.pid); setInterval(() => {}, 1000)`;
  async function waitingJob(settings = {}) {
    const job = await startJob({ source, variables: { CLI_DOES }, ...settings });
    await until(() => job.server.log.includes("waiting "));
    return { ...job, pid: /waiting (\d+)/.exec(job.server.log)[1] };
  }

  test.each([
    ["is cancelled", { status: "cancelled" }],
    ["loses its runner", { status: "failed", reason: "its runner was stopped" }],
  ])("is interrupted when it %s", async (cause, result) => {
    const shutdown = new AbortController();
    const { server, done, leftovers } = await waitingJob({ shutdown: shutdown.signal });
    if (cause === "is cancelled") server.cancel = true;
    else shutdown.abort();
    await done;
    expect([server.result, server.log, leftovers()]).toMatchObject([result, expect.stringContaining("has 60 s"), []]);
  });

  test.each([
    [409, "this job has ended"],
    [503, "the database is away"],
  ])("reports nothing more once the server has answered %i for a whole lease", async (status, message) => {
    const { server, done, pid, leftovers } = await waitingJob({ taken: { leaseSeconds: 0.1 } });
    server.answers.report = () => [status, { message }];
    expect(await done).toMatch(new RegExp(`^was stopped, because .* answered ${status}: ${message}`));
    expect([server.result, isAlive(pid), leftovers()]).toEqual([undefined, false, []]);
  });
});

(process.env.PURLIN_LONG ? test : test.skip)("a command that ignores its cancellation is killed", async () => {
  const { server, done } = await startJob({ source, commands: ["trap '' INT; sleep 600 & echo waiting $!; wait"] });
  await until(() => /waiting \d+/.test(server.log));
  server.cancel = true;
  expect(await done).toBe("is cancelled");
  await until(() => !isAlive(/waiting (\d+)/.exec(server.log)[1]));
});

test("a report is repeated through an outage, under the same number", async () => {
  const refused = [];
  const before = (server) =>
    (server.answers.report = (body) => (refused.length < 1 ? (refused.push(body), [502]) : undefined));
  const server = await runJob({ source, commands: ["exit 1"], before });
  expect(server.bodies("report")[0]).toEqual(refused[0]);
  expect(server.bodies("report").map(({ sequence }) => sequence)).toEqual(
    server.bodies("report").map((_, at) => at + 1),
  );
});

test("a job that another process has started is left alone", async () => {
  const before = (server) => (server.answers.start = () => [409, { message: "another process has started this job" }]);
  const { server, done } = await startJob({ source, before });
  await expect(done).rejects.toThrow("another process");
  expect(server.calls).toEqual([]);
});

test("a log that does not end is cut off, in reports of a bounded size", async () => {
  const server = await runJob({ source, commands: ["head -c 18000000 /dev/zero | tr '\\0' x; exit 1"] });
  expect(server.log.slice(-60)).toMatch(/The log is over 16 MiB, and the rest is left out.\n$/);
  expect(Math.max(...server.bodies("report").map((body) => JSON.stringify(body).length))).toBeLessThan(300_000);
});

test("the folders of a runner that was killed are removed, and those of a live one are not", async () => {
  const folder = newFolder();
  const names = [process.ppid, 2 ** 22 + 1].map((pid) => `${hostname().slice(0, 16)}-${pid}-abcdef`);
  for (const name of [...names, "other"]) mkdirSync(join(folder, "runs", name), { recursive: true });
  await openLocalExecutor({ folder, env: {}, passEnv: [] });
  expect(readdirSync(join(folder, "runs")).sort()).toEqual([names[0], "other"].sort());
});

describe("the runner", () => {
  const settings = { token: "pool", runner: "one", concurrency: 2, pollSeconds: 0.01, cancel: NEVER, drain: NEVER };

  test("goes on to an instance that answers, keeps to its concurrency, and waits for its jobs", async () => {
    const [alive, lines, ends, drain] = [await FakeServer.start(), [], [], new AbortController()];
    alive.answers.take = () => [200, TAKEN];
    const server = new ServerClient([await jsonServer(() => [502]), alive.client.url], {});
    const executor = { execute: () => new Promise((resolve, reject) => ends.push({ resolve, reject })) };
    const done = takeRuns({ ...settings, server, executor, drain: drain.signal, log: (line) => lines.push(line) });
    await until(() => ends.length === 2);
    drain.abort();
    ends[0].resolve("is done");
    await until(() => lines.length === 5);
    ends[1].reject(new Error("no luck"));
    await done.finally(() => server.close());
    expect(alive.bodies("take")).toEqual([{ runner: "one" }, { runner: "one" }]);
    expect(lines).toEqual([
      expect.stringContaining("answered 502"),
      `Taking runs from ${alive.client.url}.`,
      ...["is taken.", "is taken.", "is done.", "failed: no luck."].map((what) => `Run 7 of acme/p/dev ${what}`),
    ]);
  });

  test("stops if its token is refused", async () => {
    const server = await FakeServer.start();
    server.answers.take = () => [401, { message: "Unauthorized" }];
    await expect(takeRuns({ ...settings, server: server.client })).rejects.toMatchObject({ code: "LOGIN_REQUIRED" });
  });

  test.each(["file:///state", "https://me:secret@example.com", "nowhere"])("does not take %s for a server", (url) => {
    expect(() => new ServerClient([url], {})).toThrow(/^a runner needs the http/);
  });
});
