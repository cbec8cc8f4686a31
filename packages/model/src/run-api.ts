// The server's routes for managed runs, which Pulumi calls deployments. The server, the CLI and the runner use these.
// S is /api/stacks/ORG/PROJECT/STACK, and D is S/deployments. Times are RFC 3339 unless a field says otherwise.
// What only Purlin has is under `purlin`, or on a route of its own.
import type { JsonObject } from "./json.js";

export const RUN_OPERATIONS = ["update", "preview", "destroy", "refresh", "detect-drift", "remediate-drift"] as const;
export type RunOperation = (typeof RUN_OPERATIONS)[number];

/** Pulumi's statuses. A run that awaits approval is `running`, and one that is cancelled or rejected is `failed`. */
export type RunStatus = "not-started" | "accepted" | "running" | "failed" | "succeeded" | "skipped";

export type RunState =
  "queued" | "taken" | "running" | "awaiting-approval" | "succeeded" | "failed" | "cancelled" | "rejected" | "skipped";

/** A value in a request. `{secret: "[secret]"}` keeps the secret that is stored in that place. */
export type SettingValue = string | { readonly secret: string };

/** A value in an answer. A secret's `value` and `secret` are "[secret]". A request may send it back unchanged. */
export interface ShownValue {
  readonly isSecret: boolean;
  readonly value: string;
  readonly secret: string;
}

export interface GitAuth<Value> {
  readonly accessToken?: Value | undefined;
  readonly sshAuth?: { readonly sshPrivateKey: Value; readonly password?: Value | undefined } | undefined;
  readonly basicAuth?: { readonly userName: Value; readonly password?: Value | undefined } | undefined;
}

/** At most one of `branch`, `commit` and `tag` is set. With none, the repository's default branch is used. */
export interface GitSource<Value> {
  readonly repoUrl?: string | undefined;
  readonly branch?: string | undefined;
  readonly commit?: string | undefined;
  readonly tag?: string | undefined;
  readonly repoDir?: string | undefined;
  readonly gitAuth?: GitAuth<Value> | undefined;
}

export interface RunOptions {
  readonly skipInstallDependencies?: boolean | undefined;
  /** The program that runs each of `preRunCommands`, after `-c`. */
  readonly shell?: string | undefined;
  /** The server acts on this and the next two, so a runner need not. */
  readonly skipIntermediateDeployments?: boolean | undefined;
  readonly deleteAfterDestroy?: boolean | undefined;
  readonly remediateIfDriftDetected?: boolean | undefined;
}

/**
 * `GET D/settings` (404 if there are none), `PUT` to replace, `POST` to merge (null removes), and `DELETE`.
 * The server refuses every other setting of Pulumi's.
 */
export interface RunSettings<Value = SettingValue> {
  readonly sourceContext?: { readonly git?: GitSource<Value> | undefined } | undefined;
  readonly operationContext?:
    | {
        readonly preRunCommands?: readonly string[] | undefined;
        readonly environmentVariables?: Readonly<Record<string, Value>> | undefined;
        readonly options?: RunOptions | undefined;
      }
    | undefined;
  /** A runner that cannot use the image has to fail the run. */
  readonly executorContext?: { readonly executorImage?: { readonly reference: string } | undefined } | undefined;
  /** The pool's ID or name. Only the organization's administrators choose another than its default or the stored one. */
  readonly agentPoolID?: string | undefined;
}

/** `POST D`. With the header `Idempotency-Key`, a repeated request gets the run that the first one made. */
export interface RunRequest<Value = SettingValue> extends RunSettings<Value> {
  readonly operation: RunOperation;
  /** True by default. The request's settings win over the stored ones. */
  readonly inheritSettings?: boolean | undefined;
}

export interface CreatedRun {
  readonly id: string;
  readonly version: number;
  readonly consoleUrl: string;
}

export type RunStepStatus = "running" | "failed" | "succeeded";

export interface RunStep {
  readonly name: string;
  readonly status: RunStepStatus;
  readonly started: string;
  readonly lastUpdated: string;
}

/** What one runner did. A run that needs approval has two jobs: the first plans, and the second applies. */
export interface RunJob {
  readonly status: RunStatus;
  readonly started: string;
  readonly lastUpdated: string;
  readonly steps: readonly RunStep[];
}

/** An update or preview of a run. Its events are at `S/update/UPDATE_ID/events`. Times are Unix seconds. */
export interface RunUpdate {
  readonly id: string;
  readonly updateID: string;
  /** 0 for a preview. */
  readonly version: number;
  readonly kind: string;
  readonly result: "not-started" | "in-progress" | "succeeded" | "failed";
  readonly startTime: number;
  readonly endTime: number;
  readonly message: string;
  readonly environment: Readonly<Record<string, string>>;
}

export interface RunDecision {
  readonly approved: boolean;
  readonly by: string;
  readonly time: string;
  readonly comment: string;
}

/**
 * `GET D/ID` and `GET D/version/N`.
 * `POST D/ID/cancel[?force=true]` cancels it. `POST D/ID/approve` and `POST D/ID/reject` take `{comment?}`.
 */
export interface Run {
  readonly id: string;
  readonly version: number;
  readonly latestVersion: number;
  readonly created: string;
  readonly modified: string;
  readonly status: RunStatus;
  readonly pulumiOperation: RunOperation;
  readonly requestedBy: { readonly name: string; readonly githubLogin: string; readonly avatarUrl: string };
  readonly projectName: string;
  readonly stackName: string;
  readonly initiator: string;
  readonly paused: boolean;
  readonly agentPool?: { readonly id: string; readonly name: string } | undefined;
  readonly jobs: readonly RunJob[];
  readonly updates: readonly RunUpdate[];
  readonly purlin: {
    readonly state: RunState;
    /** Why it did not succeed. */
    readonly reason?: string | undefined;
    readonly source: Omit<GitSource<never>, "gitAuth">;
    /** The commit that was checked out. */
    readonly commit?: string | undefined;
    /** By step: those that were made, or else those that the preview found. */
    readonly resourceChanges?: Readonly<Record<string, number>> | undefined;
    readonly needsApproval: boolean;
    readonly decision?: RunDecision | undefined;
    readonly isCancelling: boolean;
    readonly runner?: string | undefined;
  };
}

/** `GET D?page=&pageSize=&sort=&asc=` and `GET /api/orgs/ORG/deployments`. The newest come first. */
export interface RunList {
  readonly deployments: readonly Run[];
  readonly itemsPerPage: number;
  readonly total: number;
}

/** Has a header or a line. A line ends with its newline. */
export interface RunLogLine {
  /** A step's name. The server adds `pulumi OPERATION` where an update starts, for Pulumi to follow its events. */
  readonly header?: string | undefined;
  readonly line?: string | undefined;
  readonly timestamp: string;
}

/** `GET D/ID/logs?continuationToken=`, or `?job=&step=&offset=&count=` for one step's. */
export interface RunLogs {
  readonly lines: readonly RunLogLine[];
  /** The same token again means that there is nothing new. It is absent once the run has ended and all is read. */
  readonly nextToken?: string | undefined;
  readonly nextOffset?: number | undefined;
}

/** `GET D/metadata`. `POST D/pause` and `POST D/resume` stop and restart the stack's queue. */
export interface RunQueue {
  readonly paused: boolean;
  readonly stackPaused: boolean;
  readonly organizationPaused: boolean;
  readonly hasSchedules: boolean;
  readonly drift: DriftStatus;
}

/**
 * `GET D/approval`, and `PUT` for the stack's administrators. While approval is required, only an approved run changes
 * the stack, a request cannot override the stored settings, and only administrators edit them.
 */
export interface ApprovalPolicy {
  readonly required: boolean;
  /** The role that an approver needs, `admin` by default. Nobody approves a run that they requested. */
  readonly approverRole: "write" | "admin";
}

/**
 * `GET D/schedules` gives `{schedules}`. `D/schedules/ID` has `GET`, `DELETE`, `POST …/pause`, `POST …/resume` and
 * `GET …/history`, which gives `{scheduleHistoryEvents}`. A `POST` creates one, or with `/ID` replaces it:
 *
 * - `D/schedules`: `{scheduleCron or scheduleOnce, request}`
 * - `D/drift/schedules`: `{scheduleCron, autoRemediate?}`
 * - `D/ttl/schedules`: `{timestamp, deleteAfterDestroy?}`
 */
export interface Schedule {
  readonly id: string;
  readonly orgID: string;
  readonly kind: "deployment";
  /** Five fields, in UTC. */
  readonly scheduleCron?: string | undefined;
  readonly scheduleOnce?: string | undefined;
  /** Empty if there is none, like `lastExecuted`. */
  readonly nextExecution: string;
  readonly lastExecuted: string;
  readonly paused: boolean;
  readonly definition: { readonly request: RunRequest<ShownValue> };
  readonly created: string;
  readonly modified: string;
  /** Its runs are requested in the name of `author`, who last wrote it. */
  readonly purlin: { readonly type: "raw" | "drift" | "ttl"; readonly author: string };
}

export interface ScheduleEvent {
  readonly id: string;
  readonly scheduledActionID: string;
  readonly executed: string;
  /** That of the run that it queued, or 0. */
  readonly version: number;
  readonly result: string;
}

/** `GET S/drift/status`. */
export interface DriftStatus {
  readonly driftDetected: boolean;
  /** Empty if there is none. */
  readonly latestDriftRun: string;
  readonly runInProgress: boolean;
}

export interface DriftUpdate {
  readonly updateId: string;
  readonly status: RunStatus;
  readonly modified: string;
  readonly resourceChanges?: Readonly<Record<string, number>> | undefined;
}

/** `GET S/drift/runs/ID`. `GET S/drift/runs?page=&pageSize=` gives `{driftRuns, itemsPerPage, total}`. */
export interface DriftRun {
  readonly id: string;
  readonly created: string;
  readonly status: RunStatus;
  readonly driftDetected: boolean;
  readonly deploymentId: string;
  readonly deploymentVersion: number;
  readonly detectUpdate?: DriftUpdate | undefined;
  readonly remediateUpdate?: DriftUpdate | undefined;
}

/**
 * `GET /api/orgs/ORG/agent-pools` gives `{agentPools}`, and `POST` with `{name, description?}` gives `NewRunnerPool`.
 * `…/ID`, where a name will do too, has `GET`, `PATCH` with `{name?, description?, isDefault?}`, `DELETE[?force=true]`,
 * and `POST …/token`, which replaces the token. An organization's first pool is its default. Times are Unix seconds.
 */
export interface RunnerPool {
  readonly id: string;
  readonly name: string;
  readonly description: string;
  readonly created: number;
  readonly isDefault: boolean;
  readonly lastSeen: number;
  readonly status: "online" | "offline";
}

export interface NewRunnerPool {
  readonly id: string;
  /** The server keeps only its hash. */
  readonly tokenValue: string;
}

// The runner's protocol. Every call is a POST with `Authorization: token T`, and is safe to repeat, on any instance.
// `take` has the pool's token, and the others have the job's. To those, 401 or 409 means that the job is no longer
// this runner's: it has to stop the job's processes, and report nothing more.

/** `POST /api/runner/take` gives `TakenJob`, or 204 at once if there is none. */
export interface TakeRequest {
  /** A name for people to read, such as the host's. */
  readonly runner: string;
  /** How long the job may go without a call: from 5 to 900, and 60 by default. */
  readonly leaseSeconds?: number | undefined;
}

/** Has no secret of the stack's. A job that is not started within its lease is queued again, up to three times. */
export interface TakenJob {
  readonly runId: string;
  readonly version: number;
  /** ORG/PROJECT/STACK. */
  readonly stack: string;
  /** Good for this job's calls alone. The program must not get it. */
  readonly jobToken: string;
  readonly leaseSeconds: number;
  readonly image?: string | undefined;
}

/** `POST /api/runner/start` gives `StartedJob`. A job starts once: another `attempt` gets 409, and must not `finish`. */
export interface StartRequest {
  /** Random, and made by the process that will do the job. */
  readonly attempt: string;
}

export interface StartedJob {
  readonly runId: string;
  readonly version: number;
  readonly stack: string;
  readonly operation: RunOperation;
  /**
   * `whole` does the operation. `plan` only previews it, and finishes with the commit and the saved plan. `apply` does
   * it by that plan. The server refuses its update if the stack has changed since the plan.
   */
  readonly phase: "whole" | "plan" | "apply";
  /** With secrets in plain. To `apply`, the source names the planned commit and no branch or tag. */
  readonly settings: RunSettings<string>;
  /** The values that must not be shown. The server masks them again, within each line. */
  readonly secrets: readonly string[];
  /** For the CLI. It is good for this stack until the job ends, and can write only if the job has to. */
  readonly stackToken: string;
  readonly plan?: string | undefined;
  readonly leaseSeconds: number;
}

export type ReportEntry =
  /** Whole lines of output, each with its newline. They belong to the latest step. */
  | { readonly text: string }
  /** `running` begins a step, and the other statuses end the latest. */
  | { readonly step: string; readonly status: RunStepStatus };

/** `POST /api/runner/report` renews the lease and gives `ReportAnswer`. An empty one is a heartbeat, also before `start`. */
export interface JobReport {
  /** Counts the job's reports that have contents, from 1. One is sent at a time, and a repeated one is dropped. */
  readonly sequence?: number | undefined;
  readonly entries?: readonly ReportEntry[] | undefined;
  /** The engine's events of a preview, as in `--event-log`. An update's reach the server from the CLI itself. */
  readonly events?: readonly JsonObject[] | undefined;
  /** The full hash of what was checked out. */
  readonly commit?: string | undefined;
}

export interface ReportAnswer {
  /** The runner should interrupt the job, let the steps under way end, keep reporting, and then finish. */
  readonly cancel: boolean;
}

/** `POST /api/runner/finish`, once the job's processes have ended. A job that could not be started can fail too. */
export interface JobResult {
  readonly status: "succeeded" | "failed" | "cancelled";
  readonly reason?: string | undefined;
  /** `plan` has to give it, here or in a report. */
  readonly commit?: string | undefined;
  /** The text of the saved plan. `plan` has to give it. */
  readonly plan?: string | undefined;
  /** What a preview found, by step. For `detect-drift`, any `update` or `delete` is drift. */
  readonly resourceChanges?: Readonly<Record<string, number>> | undefined;
}
