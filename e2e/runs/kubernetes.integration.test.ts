import { join } from "node:path";
import { textsOf } from "../manual/page.js";
import { newFolder } from "../server/support/processes.js";
import { eventually } from "../support/sandbox.js";
import { type Cluster, startCluster } from "./cluster.js";
import { stopAll, Team } from "./support.js";

const [CORE, BATCH, RBAC] = ["api/v1", "apis/batch/v1", "apis/rbac.authorization.k8s.io/v1"].map(
  (group) => `/${group}/namespaces/runs`,
);
const [ROLE, TEMPLATE] = textsOf("runs.md", "yaml");

let cluster: Cluster;
let team: Team;
let token: string;

const list = async (path: string) => (await cluster.call("GET", path)).items;

function startRunner(...flags: string[]) {
  const [command] = textsOf("runs.md", "console");
  const args = command.replace("https://purlin.example.com", team.url).trim().split(" ").slice(2);
  const env = { PURLIN_RUNNER_TOKEN: token, KUBECONFIG: cluster.kubeconfig };
  return team.start([...args, "--allow-file-urls", "--poll-interval=100ms", ...flags], env);
}

/** Makes the Pod of the one Job, as the Job controller would. */
async function makePod() {
  await eventually(async () => (await list(`${CORE}/secrets`)).length > 0, "the Job has its Secret");
  const [[job], [secret]] = [await list(`${BATCH}/jobs`), await list(`${CORE}/secrets`)];
  const { metadata, spec } = job.spec.template;
  const pod = await cluster.call("POST", `${CORE}/pods`, { metadata: { ...metadata, name: job.metadata.name }, spec });
  const setState = (state: object) =>
    cluster.call("PATCH", `${CORE}/pods/${pod.metadata.name}/status`, {
      status: { containerStatuses: [{ name: "run", image: "", imageID: "", ready: false, restartCount: 0, state }] },
    });
  /** Runs the container's command, as the kubelet would. */
  function startContainer() {
    const [{ command, args, env }] = spec.containers;
    expect(command).toEqual(["purlin"]);
    const variables = env.map(({ name, valueFrom }) => [name, atob(secret.data[valueFrom.secretKeyRef.key])]);
    const bare = { PULUMI_ACCESS_TOKEN: undefined, PULUMI_BACKEND_URL: undefined, TMPDIR: team.box.root };
    return team.start(args, { ...bare, ...Object.fromEntries(variables) });
  }
  return { job, secret, setState, startContainer };
}

function untilRemoved() {
  return eventually(
    async () => [...(await list(`${BATCH}/jobs`)), ...(await list(`${CORE}/secrets`))].length === 0,
    "the Job is removed",
  );
}

beforeAll(async () => {
  [cluster, team] = [await startCluster(newFolder()), await Team.create()];
  token = await team.prepare();
  team.commit('new Thing("a", {});');
  team.box.write("../pod.yaml", TEMPLATE);
  await cluster.call("POST", "/api/v1/namespaces", { metadata: { name: "runs" } });
});
afterAll(async () => {
  await cluster?.stop();
  await stopAll();
});

test("a runner does not start without its role, or with a template that Kubernetes refuses", async () => {
  expect(await startRunner().done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('cannot create resource "jobs"'),
  });
  await cluster.call("POST", `${RBAC}/roles`, ROLE);
  await cluster.call("POST", `${RBAC}/rolebindings`, {
    metadata: { name: "runner" },
    roleRef: { kind: "Role", name: "purlin-runner" },
    subjects: [{ kind: "User", name: "runner" }],
  });
  for (const [spec, said] of [
    ["dnsPolicy: Never", "dnsPolicy"],
    ["securityContext: {runAsNonroot: true}", "runAsNonroot"],
  ]) {
    team.box.write("../wrong.yaml", `spec: {${spec}}`);
    expect(await startRunner("--pod-template=../wrong.yaml").done).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(said),
    });
  }
});

describe("with a runner", () => {
  let runner: ReturnType<typeof startRunner>;
  beforeAll(() => void (runner = startRunner("--pod-template", join(team.box.root, "pod.yaml"))));

  test("a run is done in a Job, by one of its Pods", async () => {
    const version = await team.queue("update", { executorContext: { executorImage: { reference: "other/image:2" } } });
    const { job, secret, setState, startContainer } = await makePod();
    expect(job.spec.template.spec).toMatchObject({
      imagePullSecrets: [{ name: "registry" }],
      containers: [{ image: "other/image:2", resources: { requests: { memory: "2Gi" } } }],
    });
    expect(secret.metadata.ownerReferences).toMatchObject([{ uid: job.metadata.uid }]);
    expect(JSON.stringify(job) + atob(secret.data.job)).not.toContain(token);
    await setState({ running: {} });
    const codes = await Promise.all([startContainer(), startContainer()].map(async ({ done }) => (await done).code));
    expect([codes.sort(), team.box.mutations()]).toEqual([[0, 1], ["Create a"]]);
    await setState({ terminated: { exitCode: 0 } });
    await untilRemoved();
    expect((await team.settled(version)).status).toBe("succeeded");
  });

  test("a run fails with the reason that its Pod died of", async () => {
    const version = await team.queue("update");
    await (await makePod()).setState({ terminated: { exitCode: 137, reason: "OOMKilled" } });
    expect((await team.settled(version)).purlin).toMatchObject({
      state: "failed",
      reason: expect.stringContaining("OOMKilled"),
    });
    await untilRemoved();
  });

  test("a run can be cancelled while its Pod waits", async () => {
    const version = await team.queue("update");
    await (await makePod()).setState({ waiting: { reason: "ImagePullBackOff" } });
    await team.runs("POST", `/${(await team.settled(version, "taken")).id}/cancel`);
    expect((await team.settled(version)).purlin.state).toBe("cancelled");
    await untilRemoved();
  });

  test("a Pod finishes its run although the runner has died", async () => {
    const version = await team.queue("destroy");
    const { startContainer } = await makePod();
    runner.child.kill("SIGKILL");
    await startContainer().done;
    expect([(await team.settled(version)).status, team.box.objects()]).toEqual(["succeeded", []]);
  });
});
