// The Job and the Secret of one job, and what their status means.
import { randomBytes } from "node:crypto";
import type { V1Container, V1Job, V1Pod, V1PodTemplateSpec, V1Secret } from "@kubernetes/client-node";
import { JOB_VARIABLE, type PodOrder } from "./pod-order.js";

/** The container that does the job. A template may have others beside it. */
export const CONTAINER = "run";
export const JOB_NAME_LABEL = "batch.kubernetes.io/job-name";
const SECRET_KEY = "job";
/** Kubernetes removes a Job that its runner has not, because the runner died. */
const KEEP_FINISHED_SECONDS = 600;
/** The server cancels a job after 24 hours, so a Pod that is left an hour later is stuck. */
const LONGEST_SECONDS = 25 * 3600;
/** To report the result, after the steps have ended. */
const REPORTING_SECONDS = 30;

export function jobObject(order: PodOrder, image: string, template: V1PodTemplateSpec): V1Job {
  const { runId, version, stack } = order.job;
  // A run has a second job after its approval, and another for each time that it is taken again.
  const name = `purlin-run-${version}-${randomBytes(6).toString("hex")}`;
  const labels = { "app.kubernetes.io/managed-by": "purlin-runner" };
  const annotations = { "purlin/stack": stack, "purlin/run": runId };
  const containers = template.spec?.containers ?? [];
  const own = containers.find((container) => container.name === CONTAINER);
  const container: V1Container = {
    command: ["purlin"],
    ...own,
    name: CONTAINER,
    image,
    args: ["runner", "exec"],
    env: [...(own?.env ?? []), { name: JOB_VARIABLE, valueFrom: { secretKeyRef: { name, key: SECRET_KEY } } }],
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name, labels, annotations },
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: LONGEST_SECONDS,
      ttlSecondsAfterFinished: KEEP_FINISHED_SECONDS,
      template: {
        metadata: {
          labels: { ...template.metadata?.labels, ...labels },
          annotations: { ...template.metadata?.annotations, ...annotations },
        },
        spec: {
          // A program must not get to the cluster's API, unless the template says so.
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          terminationGracePeriodSeconds: Math.ceil(order.stopSeconds) + REPORTING_SECONDS,
          ...template.spec,
          restartPolicy: "Never",
          containers: [container, ...containers.filter((other) => other !== own)],
        },
      },
    },
  };
}

/** The Job owns it, so Kubernetes removes the two together. */
export function secretObject(
  order: PodOrder,
  { metadata: { name = "", uid = "", labels = {} } = {} }: V1Job,
): V1Secret {
  return {
    metadata: { name, labels, ownerReferences: [{ apiVersion: "batch/v1", kind: "Job", name, uid }] },
    immutable: true,
    stringData: { [SECRET_KEY]: JSON.stringify(order) },
  };
}

export interface Progress {
  /** A Pod that is `done` has reported its result, which may be a failure. One that has `ended` may not have. */
  readonly phase: "waiting" | "running" | "done" | "ended";
  /** Why it waits, or how it ended. */
  readonly detail: string;
}

export function progressOf(job: V1Job, pods: readonly V1Pod[]): Progress {
  const status = pods[0]?.status;
  const state = status?.containerStatuses?.find(({ name }) => name === CONTAINER)?.state;
  const describe = (cause?: { reason?: string; message?: string }): string =>
    [cause?.reason, cause?.message].filter(Boolean).join(": ");
  if (status?.phase === "Failed" && status.reason) return { phase: "ended", detail: describe(status) };
  if (state?.terminated?.exitCode === 0) return { phase: "done", detail: "" };
  if (state?.terminated)
    return { phase: "ended", detail: `${describe(state.terminated)}, with exit code ${state.terminated.exitCode}` };
  const end = job.status?.conditions?.find((each) => /^(Complete|Failed)$/.test(each.type) && each.status === "True");
  if (end) return { phase: end.type === "Complete" ? "done" : "ended", detail: describe(end) || end.type };
  if (state?.running) return { phase: "running", detail: "" };
  const obstacle = state?.waiting ?? status?.conditions?.find((each) => each.status === "False");
  return { phase: "waiting", detail: describe(obstacle) || (status ? "it is pending" : "the Job has made no Pod") };
}
