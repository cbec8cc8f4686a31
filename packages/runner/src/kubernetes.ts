// Does each job in a Kubernetes Job. Its Pod talks to the server itself, so it goes on if this runner dies.
import { setTimeout as sleep } from "node:timers/promises";
import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import { isPurlinError, type JobResult, messageOf, PurlinError, type TakenJob } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { answerOf, type Cluster, connect, readPodTemplate } from "./cluster.js";
import type { Executor } from "./executor.js";
import type { JobSettings } from "./job.js";
import { CONTAINER, JOB_NAME_LABEL, jobObject, type Progress, progressOf, secretObject } from "./kubernetes-objects.js";
import type { PodOrder } from "./pod-order.js";
import { Reporter } from "./reporter.js";
import { isLost } from "./server-client.js";

export interface KubernetesSettings extends Pick<JobSettings, "server" | "allowFileUrls" | "stopSeconds"> {
  readonly env: Environment;
  readonly namespace?: string | undefined;
  /** For runs that name none. It needs `purlin` with this package beside it, git, and the programs' toolchains. */
  readonly image?: string | undefined;
  /** The path of a Pod's manifest. */
  readonly podTemplate?: string | undefined;
  /** How long a Pod may take to start. */
  readonly startSeconds: number;
}

interface Context extends KubernetesSettings {
  readonly cluster: Cluster;
  readonly template: V1PodTemplateSpec;
  readonly image: string;
}

const POLL_MS = 1000;
const SAMPLE_JOB: TakenJob = { runId: "", version: 0, stack: "", jobToken: "", leaseSeconds: 0 };

export async function openKubernetesExecutor(settings: KubernetesSettings): Promise<Executor> {
  const template = settings.podTemplate === undefined ? {} : await readPodTemplate(settings.podTemplate);
  const image = settings.image ?? template.spec?.containers?.find(({ name }) => name === CONTAINER)?.image;
  if (!image)
    throw new PurlinError(
      "USAGE",
      `--kubernetes needs --image, or a Pod template whose container "${CONTAINER}" has one`,
    );
  const context = { ...settings, cluster: await connect(settings.env, settings.namespace), template, image };
  // A wrong template or a missing permission stops the runner now, and does not fail each run that it takes.
  await createObjects(context, SAMPLE_JOB, () => undefined, { dryRun: "All", fieldValidation: "Strict" });
  await answerOf(context.cluster.core.listNamespacedPod({ namespace: context.cluster.namespace, limit: 1 }));
  return { execute: (job, cancel) => execute(context, job, cancel) };
}

async function execute(context: Context, job: TakenJob, shutdown: AbortSignal): Promise<string> {
  // This keeps the lease while the Pod starts. From then on the Pod keeps it, and it runs out if the Pod's node dies.
  const reporter = new Reporter(context.server, job);
  let name: string | undefined;
  try {
    const result = await createObjects(context, job, (created) => (name = created))
      .then((created) => supervise(context, created, reporter, shutdown))
      .catch((error: unknown): JobResult => ({ status: "failed", reason: messageOf(error) }));
    if (!result) return `has ended in the Job ${name}`;
    return await reporter.finish(result).catch((error: unknown) => {
      if (isLost(error)) return `has ended in the Job ${name}`;
      throw error;
    });
  } finally {
    await reporter.close();
    if (name) await removeObjects(context.cluster, name);
  }
}

/** The Job comes first, so that the Secret never exists without an owner. Returns the name of both. */
async function createObjects(
  { cluster: { batch, core, namespace, verbatim }, server, allowFileUrls, stopSeconds, image, template }: Context,
  job: TakenJob,
  onName: (name: string) => void,
  options = {},
): Promise<string> {
  const order: PodOrder = { servers: server.urls, job, allowFileUrls, stopSeconds };
  const body = jobObject(order, job.image ?? image, template);
  const name = body.metadata?.name ?? "";
  onName(name);
  const created = await answerOf(batch.createNamespacedJob({ namespace, body: {}, ...options }, verbatim(body)));
  await answerOf(core.createNamespacedSecret({ namespace, body: secretObject(order, created), ...options }));
  return name;
}

/** Waits for the Pod's end. Returns the result that the Pod may have been unable to report. */
async function supervise(
  { cluster, startSeconds }: Context,
  name: string,
  reporter: Reporter,
  shutdown: AbortSignal,
): Promise<JobResult | undefined> {
  const deadline = Date.now() + startSeconds * 1000;
  let progress: Progress = { phase: "waiting", detail: "Kubernetes does not answer" };
  for (; ; await sleep(POLL_MS)) {
    const seen = await readProgress(cluster, name);
    // A Pod that has run and is gone is not one that has yet to start.
    if (seen) progress = progress.phase === "running" && seen.phase === "waiting" ? POD_GONE : seen;
    if (progress.phase === "done") return undefined;
    if (progress.phase === "ended") return { status: "failed", reason: `its Pod has ended: ${progress.detail}` };
    // Nothing shows that the Pod is alive, so from here on only its own reports keep the lease.
    if (!seen && Date.now() > deadline) await reporter.close();
    if (progress.phase === "running") {
      await reporter.close();
      // Removing the Job sends SIGTERM to the Pod, which then stops the run and reports that.
      if (shutdown.aborted) return undefined;
    } else if (seen && reporter.cancelled.aborted) return { status: "cancelled" };
    else if (reporter.lost.aborted) return undefined;
    else if (shutdown.aborted) return { status: "failed", reason: "its runner was stopped" };
    else if (seen && Date.now() > deadline)
      return { status: "failed", reason: `its Pod did not start within ${startSeconds} s: ${progress.detail}` };
  }
}

const POD_GONE: Progress = { phase: "ended", detail: "it was removed" };

/** Gives nothing while Kubernetes cannot be asked, since the Pod may well be at work. */
async function readProgress({ batch, core, namespace }: Cluster, name: string): Promise<Progress | undefined> {
  try {
    const { items } = await answerOf(core.listNamespacedPod({ namespace, labelSelector: `${JOB_NAME_LABEL}=${name}` }));
    const ofPods = progressOf({}, items);
    // A Pod whose Job is removed still has its time to stop.
    if (ofPods.phase !== "waiting") return ofPods;
    return progressOf(await answerOf(batch.readNamespacedJob({ namespace, name })), items);
  } catch (error) {
    return isPurlinError(error, "RESOURCE_NOT_FOUND") ? POD_GONE : undefined;
  }
}

/** If this fails, Kubernetes removes both some minutes after the Job has ended. */
async function removeObjects({ batch, core, namespace }: Cluster, name: string): Promise<void> {
  await Promise.allSettled([
    answerOf(batch.deleteNamespacedJob({ namespace, name, propagationPolicy: "Background" })),
    answerOf(core.deleteNamespacedSecret({ namespace, name })),
  ]);
}
