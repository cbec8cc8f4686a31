// `npm run bench:runs -- [--stacks 50] [--runs 200]`: queued runs go through two instances on PostgreSQL, a load
// balancer and three runners, while one instance and one runner are killed. It fails if a run is lost or doubled.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import type { NewRunnerPool, Run, RunList, StoredDeployment } from "@purlin/model";
import { front } from "../e2e/server/support/front.js";
import { ADMIN_TOKEN, sandboxOn, serveOn, startPostgres, stopProcesses } from "../e2e/server/support/processes.js";
import { removeSandboxes, type Sandbox } from "../e2e/support/sandbox.js";

const RUNNERS = ["one", "two", "three"];
const LEASE_SECONDS = 20;
/** How long the load balancer goes on sending calls to the dead instance. */
const HEALTH_CHECK_MS = 1000;
const STALL_MS = 180_000;
/** Notes that the job has begun, and has run N declare N resources, so that every run creates one. */
const PRE_RUN = `echo "$PULUMI_CI_STACK $PULUMI_CI_BUILD_NUMBER" >> "$LEDGER"
for n in $(seq "$PULUMI_CI_BUILD_NUMBER"); do echo "resource r$n \\"test:index:Thing\\" {}"; done > main.pp`;

const { values } = parseArgs({
  options: { stacks: { type: "string", default: "50" }, runs: { type: "string", default: "200" } },
});
const [stackCount, runCount] = [Number(values.stacks), Number(values.runs)];
if (![stackCount, runCount].every(Number.isInteger) || stackCount < RUNNERS.length || runCount < 3 * stackCount)
  throw new Error("--stacks needs a whole number from 3, and --runs at least three times as much");
const STACKS = Array.from({ length: stackCount }, (_, index) => `s${index}`);

type Api = <T>(method: string, path: string, body?: object) => Promise<T>;

function apiOf(url: string): Api {
  return async <T>(method: string, path: string, body?: object) => {
    const headers = { authorization: `token ${ADMIN_TOKEN}` };
    const response = await fetch(`${url}/api/${path}`, {
      method,
      headers,
      ...(body && { body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return (await response.json()) as T;
  };
}

/** The program is PCL, which needs no process of its own. Each stack has its own simulated cloud. */
async function queueRuns(api: Api, box: Sandbox, ledger: string): Promise<void> {
  box.writeProject("pcl");
  for (const args of [["init"], ["add", "Pulumi.yaml"], ["commit", "-m", "Add the project"]])
    execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.com", ...args], {
      cwd: box.project,
      env: box.env,
      stdio: "pipe",
    });
  appendFileSync(ledger, "");
  for (const stack of STACKS) {
    const cloud = join(box.cloud, stack);
    mkdirSync(cloud);
    await api("POST", "stacks/admin/p", { stackName: stack });
    await api("PUT", `stacks/admin/p/${stack}/deployments/settings`, {
      sourceContext: { git: { repoUrl: pathToFileURL(box.project).href } },
      operationContext: {
        preRunCommands: [PRE_RUN],
        environmentVariables: { LEDGER: ledger, TEST_CLOUD: cloud, PURLIN_LEASE_SECONDS: String(LEASE_SECONDS) },
        options: { skipInstallDependencies: true },
      },
    });
  }
  for (let index = 0; index < runCount; index++)
    await api("POST", `stacks/admin/p/${STACKS[index % stackCount]}/deployments`, { operation: "update" });
}

async function allRuns(api: Api): Promise<Run[]> {
  const runs: Run[] = [];
  for (let page = 1; runs.length < runCount; page++) {
    const { deployments } = await api<RunList>("GET", `orgs/admin/deployments?asc=true&pageSize=100&page=${page}`);
    if (deployments.length === 0) break;
    runs.push(...deployments);
  }
  return runs;
}

function hasEnded({ status }: Run): boolean {
  return status === "succeeded" || status === "failed";
}

/** Waits until `count` runs have ended. */
async function untilEnded(api: Api, count: number): Promise<void> {
  for (let ended = 0, progressed = Date.now(); ended < count; await sleep(1000)) {
    const now = (await allRuns(api)).filter(hasEnded).length;
    if (now > ended) [ended, progressed] = [now, Date.now()];
    if (Date.now() - progressed > STALL_MS) throw new Error(`the queue is stuck after ${ended} runs`);
  }
}

/** Waits for a runner to be in the middle of an update, and gives its name. */
async function untilUpdating(api: Api): Promise<string> {
  for (; ; await sleep(20)) {
    const { deployments } = await api<RunList>("GET", "orgs/admin/deployments?sort=modified&pageSize=6");
    const busy = deployments.find(({ updates }) => updates[0]?.result === "in-progress");
    if (busy?.purlin.runner) return busy.purlin.runner;
    if (deployments.every(hasEnded) && (await allRuns(api)).every(hasEnded))
      throw new Error("no update was seen under way");
  }
}

/** Compares the server's records of one stack with what its jobs and its provider have really done. */
async function problemsOf(
  api: Api,
  box: Sandbox,
  stack: string,
  runs: readonly Run[],
  begun: readonly string[],
): Promise<string[]> {
  const { deployment } = await api<{ deployment: StoredDeployment }>("GET", `stacks/admin/p/${stack}/export`);
  const { updates } = await api<{ updates: { updateID: string }[] }>("GET", `stacks/admin/p/${stack}/updates`);
  const objects = readdirSync(join(box.cloud, stack)).flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []);
  const recorded = (deployment.resources ?? []).flatMap(({ type, id }) =>
    type === "test:index:Thing" && id ? [id] : [],
  );
  const pending = (deployment.pending_operations ?? []).map(({ resource }) => resource.urn.split("::").at(-1));
  const order = begun.flatMap((line) => (line.startsWith(`${stack} `) ? [Number(line.split(" ")[1])] : []));
  const ofRuns = runs.flatMap((run) => run.updates);
  const succeeded = runs.filter(({ status }) => status === "succeeded");
  const checks = {
    "a job began twice, or out of order": order.some((version, index) => version <= (order[index - 1] ?? 0)),
    "a run has two jobs or two updates": runs.some((run) => run.jobs.length > 1 || run.updates.length > 1),
    "an update belongs to no run": updates.some(({ updateID }) => !ofRuns.some(({ id }) => id === updateID)),
    "a run succeeded without its job or its resource": succeeded.some(
      ({ version }) => !order.includes(version) || !recorded.some((id) => id.startsWith(`r${version}-`)),
    ),
    "a run failed without a reason": runs.some(({ status, purlin }) => status === "failed" && !purlin.reason),
    "the state has an object that does not exist": recorded.some((id) => !objects.includes(id)),
    "an object is neither in the state nor pending": objects.some(
      (id) => !recorded.includes(id) && !pending.includes(id.split("-")[0]),
    ),
  };
  return Object.entries(checks).flatMap(([problem, isFound]) => (isFound ? [`${stack}: ${problem}`] : []));
}

async function measure(): Promise<string[]> {
  const database = await (await startPostgres()).createDatabase();
  const [survivor, victim] = [await serveOn(database), await serveOn(database)];
  const ports = [survivor.port, victim.port];
  const balancer = await front(ports);
  const api = apiOf(survivor.url);
  const box = sandboxOn(balancer.url, { PULUMI_ACCESS_TOKEN: undefined, TEST_CLOUD: undefined });
  const ledger = join(box.root, "ledger");
  const { tokenValue } = await api<NewRunnerPool>("POST", "orgs/admin/agent-pools", { name: "default" });
  await queueRuns(api, box, ledger);

  const started = performance.now();
  const flags = ["--concurrency=1", `--lease=${LEASE_SECONDS}s`, "--poll-interval=250ms", "--allow-file-urls"];
  const runners = RUNNERS.map((name) =>
    box.start(["runner", `--name=${name}`, `--dir=${join(box.root, name)}`, ...flags], {
      env: { PURLIN_RUNNER_TOKEN: tokenValue },
    }),
  );
  try {
    await untilEnded(api, runCount / 5);
    await untilUpdating(api);
    await victim.stop("SIGKILL");
    await sleep(HEALTH_CHECK_MS);
    ports.pop();
    await untilEnded(api, (2 * runCount) / 5);
    const killed = await untilUpdating(api);
    runners[RUNNERS.indexOf(killed)]?.child.kill("SIGKILL");
    await untilEnded(api, runCount);
    const seconds = (performance.now() - started) / 1000;

    const runs = await allRuns(api);
    const failed = runs.filter(({ status }) => status === "failed");
    const begun = readFileSync(ledger, "utf8").split("\n");
    console.log(
      `${runs.length} runs of ${stackCount} stacks in ${seconds.toFixed(0)} s: ${runs.length - failed.length} succeeded, ${failed.length} failed`,
    );
    for (const { stackName, version, purlin } of failed)
      console.log(`  ${stackName}, run ${version}: ${purlin.reason}`);
    const problems =
      failed.length > 1 || failed.some(({ purlin }) => purlin.runner !== killed)
        ? ["a run failed that the killed runner did not have"]
        : [];
    for (const stack of STACKS)
      problems.push(
        ...(await problemsOf(
          api,
          box,
          stack,
          runs.filter(({ stackName }) => stackName === stack),
          begun,
        )),
      );
    return problems;
  } finally {
    for (const { child } of runners) child.kill("SIGKILL");
    balancer.close();
  }
}

try {
  const problems = await measure();
  console.log(problems.length > 0 ? problems.join("\n") : "No run was lost or doubled, and every object is recorded.");
  process.exitCode = problems.length > 0 ? 1 : 0;
} finally {
  await stopProcesses();
  removeSandboxes();
}
