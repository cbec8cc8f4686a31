// e2e/runs/kubernetes.integration.test.ts has a real API server. These are the cases that need none.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { executePodOrder, openKubernetesExecutor } from "../src/index.js";
import { jobObject, progressOf } from "../src/kubernetes-objects.js";
import { CLI, FakeServer, jsonServer, NEVER, newFolder, newRepository, TAKEN } from "./support.js";

const ORDER = { servers: [], job: TAKEN, allowFileUrls: true, stopSeconds: 60 };
const podIn = (state, rest = {}) => ({ status: { containerStatuses: [{ name: "run", state }], ...rest } });

function file(content: object | string) {
  const path = join(newFolder(), "file");
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

async function openOn(pods: object[], settings = {}, refusal?: string) {
  const calls = [];
  const url = await jsonServer(({ method, url }, body) => {
    calls.push(`${method} ${/namespaces\/(\w+\/\w+)/.exec(url)[1]}${url.includes("dryRun") ? " dry" : ""}`);
    if (refusal) return [403, { kind: "Status", message: refusal }];
    return [200, url.includes("/pods") ? { items: pods } : body];
  });
  const KUBECONFIG = file({
    clusters: [{ name: "c", cluster: { server: url, "insecure-skip-tls-verify": true } }],
    users: [{ name: "u", user: { token: "t" } }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u", namespace: "runs" } }],
    "current-context": "x",
  });
  const server = await FakeServer.start();
  const defaults = { ...ORDER, server: server.client, env: { KUBECONFIG }, image: "purlin", startSeconds: 0 };
  return { server, calls, executor: await openKubernetesExecutor({ ...defaults, ...settings }) };
}

test("a template cannot make a job run twice, and the Job has no token", () => {
  const own = { name: "run", image: "old", env: [{ name: "A", value: "b" }], args: ["other"] };
  const job = jobObject(ORDER, "new", { spec: { restartPolicy: "OnFailure", containers: [{ name: "proxy" }, own] } });
  expect(job.spec.backoffLimit).toBe(0);
  expect(job.spec.template.spec).toMatchObject({
    restartPolicy: "Never",
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: 90,
    containers: [
      { image: "new", args: ["runner", "exec"], env: [{ name: "A" }, { name: "PURLIN_RUNNER_JOB" }] },
      { name: "proxy" },
    ],
  });
  expect(JSON.stringify(job)).not.toContain(TAKEN.jobToken);
});

test.each([
  [{}, [], "waiting", "the Job has made no Pod"],
  [{}, [{ status: { conditions: [{ status: "False", reason: "Unschedulable" }] } }], "waiting", "Unschedulable"],
  [{}, [podIn({ running: {} })], "running", ""],
  [
    {},
    [podIn({ running: {} }, { phase: "Failed", reason: "Evicted", message: "no disk" })],
    "ended",
    "Evicted: no disk",
  ],
  [
    { status: { conditions: [{ type: "Failed", status: "True", reason: "DeadlineExceeded" }] } },
    [],
    "ended",
    "DeadlineExceeded",
  ],
])("the progress of %j with the Pods %j", (job, pods, phase, detail) => {
  expect(progressOf(job, pods)).toEqual({ phase, detail });
});

test.each([
  [{ terminated: { exitCode: 0 } }, undefined],
  [{ terminated: { exitCode: 137, reason: "OOMKilled" } }, "its Pod has ended: OOMKilled, with exit code 137"],
  [{ waiting: { reason: "ErrImagePull" } }, "its Pod did not start within 0 s: ErrImagePull"],
])("after a Pod that is %j, the Job and its Secret are removed", async (state, reason) => {
  const { server, calls, executor } = await openOn([podIn(state)]);
  await executor.execute(TAKEN, NEVER);
  expect(server.result?.reason).toBe(reason);
  expect(calls.slice(0, 5)).toEqual([
    "POST runs/jobs dry",
    "POST runs/secrets dry",
    "GET runs/pods",
    "POST runs/jobs",
    "POST runs/secrets",
  ]);
  expect(calls.slice(-2).sort()).toEqual(["DELETE runs/jobs", "DELETE runs/secrets"]);
});

test.each([
  [{ image: undefined }, "needs --image"],
  [{ env: { HOME: newFolder() } }, "no kubeconfig"],
  [{ env: { KUBECONFIG: file("token: [a-secret") } }, /file is not a valid kubeconfig$/],
  [{ podTemplate: file("kind: Pod") }, "it needs a `spec`"],
  [{ podTemplate: join(newFolder(), "none") }, "does not exist"],
  [{}, /^Kubernetes: jobs are forbidden$/],
])("the runner does not start with %j", async (settings, message) => {
  await expect(openOn([], settings, "jobs are forbidden")).rejects.toThrow(message);
});

test("in a Pod, a job gets the Pod's variables but not its order", async () => {
  const operationContext = { preRunCommands: ["env; exit 1"] };
  const server = await FakeServer.start({
    settings: { sourceContext: { git: { repoUrl: newRepository() } }, operationContext },
  });
  const PURLIN_RUNNER_JOB = JSON.stringify({ ...ORDER, servers: server.client.urls });
  const settings = {
    cli: CLI,
    folder: newFolder(),
    env: { PATH: process.env.PATH, AWS_ROLE_ARN: "role", PURLIN_RUNNER_JOB },
  };
  expect(await executePodOrder(settings, NEVER)).toContain("failed: pre-run command 1 exited with code 1");
  expect(server.log).toContain("AWS_ROLE_ARN=role");
  expect(server.log).not.toContain("PURLIN_RUNNER_JOB");
  await expect(executePodOrder({ ...settings, env: { PURLIN_RUNNER_JOB: "{" } }, NEVER)).rejects.toThrow(
    "does not hold a job",
  );
});
