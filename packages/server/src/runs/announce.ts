// Tells a stack's webhooks about its runs.
import type { RunState, RunStatus } from "@purlin/model";
import type { Locked } from "../stacks/locking.js";
import { queueEvent, type StackEvent } from "../webhooks/queue.js";
import { pathOfRun, type RunRecord } from "./rows.js";

export const STATUSES: Readonly<Record<RunState, RunStatus>> = {
  queued: "not-started",
  taken: "accepted",
  running: "running",
  "awaiting-approval": "running",
  succeeded: "succeeded",
  failed: "failed",
  cancelled: "failed",
  rejected: "failed",
  skipped: "skipped",
};

export function hasFoundDrift({ operation, state, details: { resourceChanges = {} } }: RunRecord): boolean {
  const changed = (resourceChanges.update ?? 0) + (resourceChanges.delete ?? 0);
  return operation === "detect-drift" && state === "succeeded" && changed > 0;
}

export function announce(
  locked: Locked,
  run: RunRecord,
  what: "queued" | "started" | "planned" | "succeeded" | "failed",
): Promise<void> {
  const { version, operation, details } = run;
  const status = STATUSES[run.state];
  const about = { user: details.requestedBy, path: pathOfRun(locked.stack, run) };
  const events: StackEvent[] = [{ ...about, name: `deployment_${what}`, fields: { version, operation, status } }];
  if (what === "succeeded" || what === "failed") {
    const fields = { status, resourceChanges: details.resourceChanges ?? {} };
    if (operation === "remediate-drift") events.push({ ...about, name: `drift_remediation_${what}`, fields });
    if (operation === "detect-drift") {
      const driftDetected = hasFoundDrift(run);
      const name = [...(driftDetected ? (["drift_detected"] as const) : []), `drift_detection_${what}` as const];
      events.push({ ...about, name, fields: { ...fields, driftDetected, driftRunId: run.id } });
    }
  }
  return queueEvent(locked, locked.stack, ...events);
}
