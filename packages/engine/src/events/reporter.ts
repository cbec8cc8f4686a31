import {
  present,
  type DiagnosticEvent,
  type EventPayload,
  isDefaultProviderUrn,
  isProviderType,
  isPurlinError,
  messageOf,
  PurlinError,
  type ResourceState,
  type Severity,
  STACK_TYPE,
  type StepOp,
  valuesEqual,
} from "@purlin/model";
import { LOG_LEVELS } from "@purlin/telemetry";
import type { ErrorDetail } from "@purlin/protocol/purlin/v1/component";
import { isAwaiting } from "../context/control.js";
import type { PluginLaunch, Ports } from "../context/ports.js";
import { ANY_SUBJECT } from "../secrets/message-filter.js";
import { adviseOnAlias } from "./alias-advice.js";
import { Explainer } from "./explainer.js";
import { Redactor } from "./redactor.js";
import { findRenames } from "./renames.js";
import { changedOutputs, describeStep, isLogical, type Step, subjectOf, withoutSecretPaths } from "./step.js";

export interface ReporterOptions {
  readonly dryRun: boolean;
  readonly showSecrets: boolean;
  readonly debug: boolean;
  readonly log?: Ports["log"];
  readonly whenReady?: Ports["whenReady"];
}

type Details = Partial<Pick<DiagnosticEvent, "urn" | "streamID" | "ephemeral" | "code" | "hint">>;

const HIDDEN_STATUSES = "its status messages are hidden, because they may repeat one of its secret outputs";

/** Turns what happens into events, and counts the changes. */
export class Reporter {
  readonly redactor = new Redactor();
  /** Programs and plugins that are being shut down complain about that, which would bury the real cause. */
  muted = false;
  /** A program or a plugin has logged an error. */
  hasRelayedError = false;
  readonly changes: Partial<Record<StepOp, number>> = {};
  /** The entries whose deletion is undecided. */
  readonly undecided: ResourceState[] = [];
  readonly explainer = new Explainer();
  readonly #created: ResourceState[] = [];
  readonly #deleted: ResourceState[] = [];
  /** The resource that each reported error is about. */
  readonly #subjects = new Map<unknown, string | undefined>();
  /** The resources whose status messages are not shown, and whether that has been said. */
  readonly #hiddenStatuses = new Map<string, boolean>();

  constructor(
    readonly emit: (payload: EventPayload) => void,
    readonly options: ReporterOptions,
  ) {}

  log(severity: Severity, text: string, details: Details = {}): void {
    const subject = subjectOfMessage(severity, details);
    this.#note(
      LOG_LEVELS.messages,
      () => `${severity}: ${details.urn ? `${details.urn}: ` : ""}${this.redactor.redact(text, subject)}`,
    );
    this.#emitDiagnostic(severity, text, details);
  }

  #emitDiagnostic(severity: Severity, text: string, details: Details): void {
    if (severity === "debug" && !this.options.debug) return;
    const subject = subjectOfMessage(severity, details);
    const message = this.redact(text.endsWith("\n") || details.streamID ? text : `${text}\n`, subject);
    const prefix = severity === "warning" || severity === "error" || severity === "debug" ? `${severity}: ` : "";
    const hint = details.hint && this.redact(details.hint);
    this.emit({ diagnosticEvent: { ...present({ prefix, ...details, hint }), message, color: "never", severity } });
  }

  /** For what a program or a plugin says. */
  relay(severity: Severity, text: string, details?: Details): void {
    this.hasRelayedError ||= severity === "error";
    if (this.muted) return;
    const { urn = "", ephemeral } = details ?? {};
    const hasSaidWhy = ephemeral ? this.#hiddenStatuses.get(urn) : undefined;
    if (hasSaidWhy === undefined || text.trim() === "") return this.log(severity, text, details);
    // They would be in the log too, which `showSecrets` does not apply to.
    if (this.options.showSecrets) return this.#emitDiagnostic(severity, text, { ...details });
    if (!hasSaidWhy) this.log("info", HIDDEN_STATUSES, { urn, ephemeral: true });
    this.#hiddenStatuses.set(urn, true);
  }

  pluginSinks(): Pick<PluginLaunch, "output" | "warn"> {
    const output: PluginLaunch["output"] = (stream, text) =>
      this.relay(stream === "stdout" ? "info" : "info#err", text);
    return {
      output: Object.assign(output, { whenReady: this.options.whenReady }),
      warn: (message) => this.log("warning", message),
    };
  }

  error(error: unknown, urn?: string): void {
    this.#subjects.set(error, urn);
    const { code, hint } = this.describeError(error);
    this.log(isAwaiting(error) ? "warning" : "error", messageOf(error), { urn, code, hint });
  }

  /** The message of a bug of ours is its stack, for the report. */
  describeError(error: unknown): ErrorDetail {
    const isBug = error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;
    const {
      code,
      message,
      hint = "",
    } = isPurlinError(error)
      ? error
      : new PurlinError(isBug ? "INTERNAL" : "DEPLOYMENT_FAILED", (isBug && error.stack) || messageOf(error));
    return {
      code,
      message: this.redactor.redact(message, this.#subjects.get(error)),
      hint: this.redactor.redact(hint),
    };
  }

  suggestAliases(runtime: string): void {
    for (const rename of findRenames(this.#deleted, this.#created)) {
      const { message, hint } = adviseOnAlias(rename, runtime);
      this.log("warning", message, { urn: rename.next.urn, hint });
    }
  }

  /** `subject` is the URN of the resource, or the token of the function, that the text is about. */
  redact(text: string, subject?: string): string {
    return this.options.showSecrets ? text : this.redactor.redact(text, subject);
  }

  /** Learns the secrets of an entry that is about to be recorded, and warns the first time that its ID holds one. */
  learnSecrets(state: ResourceState): void {
    if (!this.redactor.addResource(state)) return;
    this.log("warning", "its ID is secret, but the state stores every ID in plain", {
      urn: state.urn,
      code: "SECRET_ID",
      hint: "Purlin masks the ID where it shows it. Anyone who can read the state can still read it.",
    });
  }

  begin(step: Step): void {
    this.#note(
      LOG_LEVELS.decisions,
      () => `${step.op} ${subjectOf(step).urn} ${JSON.stringify(withoutSecretPaths(step).reason ?? {})}`,
    );
    if (step.isUndecided) this.undecided.push(subjectOf(step));
    if (isHidden(step)) return;
    if (makesSecrets(subjectOf(step))) this.#hiddenStatuses.set(subjectOf(step).urn, false);
    if (this.options.dryRun && step.op === "create" && step.new) this.#created.push(step.new);
    if (this.options.dryRun && step.op === "delete" && step.old) this.#deleted.push(step.old);
    this.emit({ resourcePreEvent: this.#event(step) });
  }

  finish(step: Step): void {
    this.count(step);
    this.outputs(step);
  }

  /** For a step that takes no time. */
  pass(step: Step): void {
    this.begin(step);
    this.finish(step);
  }

  count(step: Step): void {
    if (isHidden(step) || !isLogical(step)) return;
    if (step.op === "read" && (!step.old || valuesEqual(step.old.outputs ?? {}, step.new?.outputs ?? {}))) return;
    const op = step.reason?.kind === "pending-delete" ? "delete" : step.op;
    this.changes[op] = (this.changes[op] ?? 0) + 1;
  }

  outputs(step: Step): void {
    if (isHidden(step)) return;
    const event = this.#event(step);
    const outputDiffs = subjectOf(step).type === STACK_TYPE && step.old ? changedOutputs(step) : [];
    this.emit({
      resOutputsEvent: outputDiffs.length > 0 ? { ...event, metadata: { ...event.metadata, outputDiffs } } : event,
    });
  }

  failed(step: Step, error: unknown): void {
    const awaited = present({ awaited: isAwaiting(error) });
    this.emit({ resOpFailedEvent: { metadata: this.#event(step).metadata, status: 0, steps: 0, ...awaited } });
  }

  #event(given: Step): NonNullable<EventPayload["resourcePreEvent"]> {
    const { showSecrets, dryRun: planning } = this.options;
    const step = showSecrets ? given : withoutSecretPaths(given);
    const metadata = {
      ...describeStep(step, showSecrets ? undefined : this.redactor),
      ...present({ why: this.explainer.explain(step) }),
    };
    return { metadata, ...present({ planning }) };
  }

  /** A log never has a secret, whatever the display may show. */
  #note(level: number, text: () => string): void {
    this.options.log?.(level, this.redactor.redact(text()));
  }
}

/** SDKs and providers dump whole requests in debug messages, and do not say whose. */
function subjectOfMessage(severity: Severity, { urn }: Details): string | undefined {
  return severity === "debug" ? ANY_SUBJECT : urn;
}

/** Whether a resource has a secret output that is known only after its step, such as the output of a command. */
function makesSecrets({ additionalSecretOutputs = [], inputs = {} }: ResourceState): boolean {
  return additionalSecretOutputs.some((name) => name !== "id" && !Object.hasOwn(inputs, name));
}

export function isDefaultProvider({ urn, type }: ResourceState): boolean {
  return isProviderType(type) && isDefaultProviderUrn(urn);
}

/** Users never wrote default providers, and those hold the stack's config. */
function isHidden(step: Step): boolean {
  return isDefaultProvider(subjectOf(step)) || step.isUndecided === true;
}
