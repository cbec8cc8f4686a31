// The events that a webhook can ask for, under Pulumi's names. Only `deployment_planned` is our own.
import type { JsonObject } from "@purlin/model";

/** Each event's kind, which tells a receiver the shape of its payload, and how a chat message words it. */
export const EVENTS = {
  stack_created: { kind: "stack", words: "Stack created" },
  stack_deleted: { kind: "stack", words: "Stack deleted" },
  preview_succeeded: { kind: "stack_preview", words: "Preview succeeded" },
  preview_failed: { kind: "stack_preview", words: "Preview failed" },
  update_succeeded: { kind: "stack_update", words: "Update succeeded" },
  update_failed: { kind: "stack_update", words: "Update failed" },
  destroy_succeeded: { kind: "stack_update", words: "Destroy succeeded" },
  destroy_failed: { kind: "stack_update", words: "Destroy failed" },
  refresh_succeeded: { kind: "stack_update", words: "Refresh succeeded" },
  refresh_failed: { kind: "stack_update", words: "Refresh failed" },
  import_succeeded: { kind: "stack_update", words: "Import succeeded" },
  import_failed: { kind: "stack_update", words: "Import failed" },
  deployment_queued: { kind: "deployment", words: "Run queued" },
  deployment_started: { kind: "deployment", words: "Run started" },
  deployment_planned: { kind: "deployment", words: "Run awaits approval" },
  deployment_succeeded: { kind: "deployment", words: "Run succeeded" },
  deployment_failed: { kind: "deployment", words: "Run failed" },
  drift_detected: { kind: "drift_detection", words: "Drift detected" },
  drift_detection_succeeded: { kind: "drift_detection", words: "Drift detection succeeded" },
  drift_detection_failed: { kind: "drift_detection", words: "Drift detection failed" },
  drift_remediation_succeeded: { kind: "drift_remediation", words: "Drift remediation succeeded" },
  drift_remediation_failed: { kind: "drift_remediation", words: "Drift remediation failed" },
  policy_violation_mandatory: { kind: "policy_violation", words: "Mandatory policy violated" },
  policy_violation_advisory: { kind: "policy_violation", words: "Advisory policy violated" },
} as const;

export type EventName = keyof typeof EVENTS;

export const GROUPS = ["stacks", "deployments", "policies"] as const;
export type Group = (typeof GROUPS)[number];

/** An event as it waits for delivery. It holds no secret. */
export interface StoredEvent {
  readonly name: EventName | "ping";
  readonly organization: string;
  readonly project?: string | undefined;
  readonly stack?: string | undefined;
  readonly user: string;
  /** The fields of the payload that depend on the kind. */
  readonly fields: JsonObject;
  /** The path of the console's page about it. */
  readonly path?: string | undefined;
}

export interface Subscription {
  readonly filters: readonly EventName[];
  readonly groups: readonly Group[];
}

export function kindOf({ name }: StoredEvent): string {
  return name === "ping" ? name : EVENTS[name].kind;
}

/** A webhook with neither filters nor groups gets every event. */
export function isSubscribed({ filters, groups }: Subscription, name: EventName): boolean {
  return filters.length + groups.length === 0 || filters.includes(name) || groups.includes(groupOf(name));
}

/** A stack's own webhooks do not exist yet, or any more, when these happen. */
export function isForOrganizationsOnly(name: EventName): boolean {
  return EVENTS[name].kind === "stack";
}

function groupOf(name: EventName): Group {
  const { kind } = EVENTS[name];
  if (kind === "policy_violation") return "policies";
  return kind.startsWith("stack") ? "stacks" : "deployments";
}
