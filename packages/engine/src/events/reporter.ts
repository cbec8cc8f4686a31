import {
  present,
  type DiagnosticEvent,
  type EventPayload,
  isProviderType,
  isPurlinError,
  messageOf,
  parseUrn,
  type ResourceState,
  type Severity,
  type StepOp,
  valuesEqual,
} from "@purlin/model";
import type { PluginLaunch } from "../run/ports.js";
import { Redactor } from "./redactor.js";
import { describeStep, isLogical, type Step, subjectOf } from "./step.js";

export interface ReporterOptions {
  readonly dryRun: boolean;
  readonly showSecrets: boolean;
  readonly debug: boolean;
}

type Details = Partial<Pick<DiagnosticEvent, "urn" | "streamID" | "ephemeral" | "code" | "hint">>;

/** Turns what happens into events, and counts the changes. */
export class Reporter {
  readonly redactor = new Redactor();
  /** Programs and plugins that are being shut down complain about that, which would bury the real cause. */
  muted = false;
  readonly changes: Partial<Record<StepOp, number>> = {};

  constructor(
    readonly emit: (payload: EventPayload) => void,
    readonly options: ReporterOptions,
  ) {}

  log(severity: Severity, text: string, details: Details = {}): void {
    if (severity === "debug" && !this.options.debug) return;
    const message = this.redact(text.endsWith("\n") || details.streamID ? text : `${text}\n`);
    const prefix = severity === "warning" || severity === "error" || severity === "debug" ? `${severity}: ` : "";
    this.emit({ diagnosticEvent: { ...present({ prefix, ...details }), message, color: "never", severity } });
  }

  /** For what a program or a plugin says. */
  relay(severity: Severity, text: string, details?: Details): void {
    if (!this.muted) this.log(severity, text, details);
  }

  pluginSinks(): Pick<PluginLaunch, "output" | "warn"> {
    return {
      output: (stream, text) => this.relay(stream === "stdout" ? "info" : "info#err", text),
      warn: (message) => this.log("warning", message),
    };
  }

  error(error: unknown, urn?: string): void {
    this.log("error", messageOf(error), { urn, ...(isPurlinError(error) && { code: error.code, hint: error.hint }) });
  }

  redact(text: string): string {
    return this.options.showSecrets ? text : this.redactor.redact(text);
  }

  begin(step: Step): void {
    if (!isHidden(step)) this.emit({ resourcePreEvent: this.#event(step) });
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
    if (!isHidden(step)) this.emit({ resOutputsEvent: this.#event(step) });
  }

  failed(step: Step): void {
    this.emit({ resOpFailedEvent: { metadata: this.#event(step).metadata, status: 0, steps: 0 } });
  }

  #event(step: Step): NonNullable<EventPayload["resourcePreEvent"]> {
    return { metadata: describeStep(step, this.options.showSecrets), ...present({ planning: this.options.dryRun }) };
  }
}

export function isDefaultProvider({ urn, type }: ResourceState): boolean {
  return isProviderType(type) && /^default(_|$)/.test(parseUrn(urn).name);
}

/** Users never wrote default providers, and those hold the stack's config. */
function isHidden(step: Step): boolean {
  return isDefaultProvider(subjectOf(step));
}
