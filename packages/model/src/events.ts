// The JSON of Pulumi's event log. Fields that only Purlin writes say so.
import type { JsonObject } from "./json.js";
import type { Urn } from "./urn.js";

export type StepOp =
  | "same"
  | "create"
  | "update"
  | "delete"
  | "replace"
  | "create-replacement"
  | "delete-replaced"
  | "read"
  | "read-replacement"
  | "refresh"
  | "discard"
  | "discard-replaced"
  | "remove-pending-replace"
  | "import"
  | "import-replacement";

export type DiffKind = "add" | "add-replace" | "delete" | "delete-replace" | "update" | "update-replace";

export interface PropertyDiff {
  readonly diffKind: DiffKind;
  /** Compares old and new inputs, and not old outputs with new inputs. */
  readonly inputDiff: boolean;
}

/** Why a step exists. */
export type StepReason =
  | { readonly kind: "new" | "removed" | "unchanged" | "untargeted" | "requested" | "tainted" | "trigger" }
  | { readonly kind: "provider-changed" | "init-errors" | "pending-delete" | "pending-replacement" | "ownership" }
  /** The object of a create that was cut off has been found. */
  | { readonly kind: "recovered" }
  /** The entry goes and its object stays, because another resource stands for it too. */
  | { readonly kind: "shared-object"; readonly urn: Urn }
  /** The same, because the object is `deletedWith` one that is retained or only read. */
  | { readonly kind: "owner-kept"; readonly urn: Urn }
  | { readonly kind: "properties"; readonly paths: readonly string[] }
  /** Another resource is replaced, and takes this one along. */
  | { readonly kind: "dependency" | "deleted-with" | "replace-with"; readonly urn: Urn };

/** One link of the chain that leads to a step. */
export interface Cause {
  readonly urn: Urn;
  readonly op: StepOp;
  /** The property through which the next link acts, or in the last link the one that has changed. */
  readonly property?: string;
  /** Where the program declares the resource, as `index.ts:12`. */
  readonly source?: string;
}

export interface Why {
  /** A clause, such as "`cidr` changed". */
  readonly text: string;
  /** From the step's own resource to where it all starts. The middle of a long one is left out. */
  readonly chain: readonly Cause[];
}

/** Values are in stored form. A secret is masked, or under `plaintext` when the user asked to see secrets. */
export interface StepState {
  readonly type: string;
  readonly urn: Urn;
  readonly custom?: boolean;
  readonly delete?: boolean;
  readonly id: string;
  readonly parent: string;
  readonly protect?: boolean;
  readonly taint?: boolean;
  readonly external?: boolean;
  readonly retainOnDelete?: boolean;
  readonly inputs: JsonObject;
  readonly outputs: JsonObject;
  readonly provider: string;
  readonly initErrors?: readonly string[];
  /** Paths whose changes a display must name without showing their values. */
  readonly hideDiffs?: readonly string[];
  /** Purlin only, like the next two. */
  readonly dependencies?: readonly Urn[];
  readonly propertyDependencies?: Readonly<Record<string, readonly Urn[] | null>>;
  readonly sourcePosition?: string;
}

export interface StepMetadata {
  /** A refresh begins as `refresh`, and ends as what it found: `same`, `update` or `delete`. */
  readonly op: StepOp;
  readonly urn: Urn;
  readonly type: string;
  readonly old: StepState | null;
  readonly new: StepState | null;
  /** The top-level properties that force a replacement. */
  readonly keys?: readonly string[];
  /** The top-level properties that change. */
  readonly diffs?: readonly string[];
  /** By property path. Null when the provider gave none. */
  readonly detailedDiff: Readonly<Record<string, PropertyDiff>> | null;
  /** False for the parts of a replacement, which its `replace` step stands for. */
  readonly logical?: boolean;
  readonly provider: string;
  /** Purlin only, like the next two. */
  readonly reason?: StepReason;
  readonly why?: Why;
  /** Of a replacement: the old object is deleted before the new one exists. */
  readonly deletesFirst?: boolean;
  /** Purlin only, at the end of the stack's own step: the paths of the outputs that differ. Each ends where a secret starts. */
  readonly outputDiffs?: readonly string[];
}

export type Severity = "debug" | "info" | "info#err" | "warning" | "error";

export interface DiagnosticEvent {
  readonly urn?: string;
  readonly prefix?: string;
  /** Ends with a newline. */
  readonly message: string;
  readonly color: string;
  /** A plugin's or program's stdout is `info`, and its stderr is `info#err`. */
  readonly severity: Severity;
  readonly streamID?: number;
  /** A status message, which the next one about the same resource replaces. */
  readonly ephemeral?: boolean;
  /** Purlin only, like `hint`: those of a coded error. */
  readonly code?: string;
  readonly hint?: string;
}

export interface SummaryEvent {
  readonly maybeCorrupt: boolean;
  readonly durationSeconds: number;
  readonly resourceChanges: Readonly<Partial<Record<StepOp, number>>>;
  readonly PolicyPacks: Readonly<Record<string, string>>;
  readonly isPreview: boolean;
  readonly result: "succeeded" | "failed" | "canceled";
  /** Purlin only, like the next three: resources whose objects are deleted, and have not been created again. */
  readonly gone?: readonly Urn[];
  /** Nothing has failed, and the run is incomplete only because a provider has to wait. */
  readonly awaited?: boolean;
  /** Objects that were to be deleted, and are not. */
  readonly withheld?: readonly { readonly urn: Urn; readonly because: string }[];
  /** Objects that the program has not declared in a preview, but may once the outputs of another stack are known. */
  readonly undecided?: readonly Urn[];
}

export interface StepEvent {
  readonly metadata: StepMetadata;
  readonly planning?: boolean;
}

interface PolicySubject {
  readonly resourceUrn?: Urn;
  readonly color: string;
  readonly policyName: string;
  readonly policyPackName: string;
  readonly policyPackVersion: string;
  readonly policyPackVersionTag: string;
}

export interface PolicyEvent extends PolicySubject {
  readonly message: string;
  readonly enforcementLevel: "advisory" | "mandatory";
  readonly severity?: "low" | "medium" | "high" | "critical";
  /** Purlin only: the exceptions that exempt the violation, which then blocks nothing. */
  readonly exceptions?: readonly { readonly id: string; readonly reason: string }[];
}

/** The inputs are in stored form, with secrets masked. */
export interface PolicyRemediationEvent extends PolicySubject {
  readonly before: JsonObject;
  readonly after: JsonObject;
}

export interface ProgressEvent {
  readonly type: "plugin-download";
  readonly id: string;
  readonly message: string;
  /** Bytes, like `total`, which is 0 when it is not known. */
  readonly received: number;
  readonly total: number;
  readonly done: boolean;
}

/** Exactly one field is set. */
export interface EventPayload {
  readonly preludeEvent?: { readonly config: Readonly<Record<string, string>> };
  readonly diagnosticEvent?: DiagnosticEvent;
  readonly stdoutEvent?: { readonly message: string; readonly color: string };
  /** A step begins. */
  readonly resourcePreEvent?: StepEvent;
  /** A step has finished. For a component, and so for the stack, this comes when its outputs are registered. */
  readonly resOutputsEvent?: StepEvent;
  readonly resOpFailedEvent?: {
    readonly metadata: StepMetadata;
    readonly status: number;
    readonly steps: number;
    /** The step has not failed: its provider has to wait for something. */
    readonly awaited?: boolean;
  };
  readonly policyEvent?: PolicyEvent;
  readonly policyRemediationEvent?: PolicyRemediationEvent;
  readonly progressEvent?: ProgressEvent;
  /** A program or a plugin waits for a debugger. `config` is that of an `attach` request of the Debug Adapter Protocol. */
  readonly startDebuggingEvent?: { readonly config: JsonObject };
  readonly summaryEvent?: SummaryEvent;
  /** The last event of every run, cancelled or not. */
  readonly cancelEvent?: Readonly<Record<string, never>>;
}

export interface EngineEvent extends EventPayload {
  readonly sequence: number;
  /** Unix seconds. */
  readonly timestamp: number;
}

const STEP_EVENTS = ["resourcePreEvent", "resOutputsEvent", "resOpFailedEvent"] as const;

/** The step that begins, finishes or fails with this event. */
export function stepOf(event: EventPayload): StepMetadata | undefined {
  return (event.resourcePreEvent ?? event.resOutputsEvent ?? event.resOpFailedEvent)?.metadata;
}

/** Puts `metadata` in the place of the event's step. An event without a step stays as it is. */
export function withStep(event: EngineEvent, metadata: StepMetadata): EngineEvent {
  const field = STEP_EVENTS.find((name) => event[name]);
  return field ? { ...event, [field]: { ...event[field], metadata } } : event;
}

/** Keeps what says which resource a step is about, since Pulumi's display crashes on a step without its states. */
export function stepWithoutValues(step: StepMetadata): StepMetadata {
  const { op, urn, type, provider, logical = false } = step;
  const bare = (state: StepState | null | undefined): StepState | null => {
    if (!state) return null;
    const { custom = false, protect = false, parent } = state;
    return { urn: state.urn, type: state.type, id: "", parent, custom, protect, provider, inputs: {}, outputs: {} };
  };
  return { op, urn, type, provider, logical, old: bare(step.old), new: bare(step.new), detailedDiff: null };
}
