import { type EngineEvent, type JsonObject, present, STACK_TYPE } from "@purlin/model";
import { outputChanges } from "./output-changes.js";

/** What `preview --json` prints, in the shape that Pulumi gives it. */
export class Digest {
  #config: JsonObject = {};
  readonly #steps: object[] = [];
  readonly #diagnostics: object[] = [];
  readonly #reading = new Set<string>();
  #summary: object = {};
  #outputChanges: object[] = [];

  constructor(readonly showSames: boolean) {}

  handle({
    preludeEvent,
    resourcePreEvent,
    resOutputsEvent,
    diagnosticEvent,
    policyEvent,
    summaryEvent,
  }: EngineEvent): void {
    if (preludeEvent) this.#config = preludeEvent.config;
    if (resOutputsEvent?.metadata.type === STACK_TYPE) this.#outputChanges = outputChanges(resOutputsEvent.metadata);
    // What a refresh finds is known only at its end.
    const began = resourcePreEvent?.metadata;
    if (began?.op === "refresh") this.#reading.add(began.urn);
    const step =
      began?.op === "refresh"
        ? undefined
        : (began ??
          (resOutputsEvent && this.#reading.delete(resOutputsEvent.metadata.urn)
            ? resOutputsEvent.metadata
            : undefined));
    if (step && (step.op !== "same" || this.showSames)) {
      const detailedDiff =
        step.detailedDiff &&
        Object.fromEntries(
          Object.entries(step.detailedDiff).map(([path, { diffKind, inputDiff }]) => [
            path,
            { kind: diffKind, inputDiff },
          ]),
        );
      const { op, urn, provider, diffs: diffReasons, keys: replaceReasons, reason, why } = step;
      this.#steps.push({
        op,
        urn,
        provider: provider || undefined,
        oldState: step.old ?? undefined,
        newState: step.new ?? undefined,
        diffReasons,
        replaceReasons,
        detailedDiff,
        reason,
        why,
      });
    }
    if (diagnosticEvent && !diagnosticEvent.ephemeral) {
      const { urn, prefix, message, severity, code, hint } = diagnosticEvent;
      this.#diagnostics.push({ urn, prefix, message, severity, code, hint });
    }
    if (policyEvent) {
      const { resourceUrn: urn, policyPackName, policyName, message, enforcementLevel, exceptions } = policyEvent;
      this.#diagnostics.push({
        urn,
        prefix: `${policyPackName}/${policyName}: `,
        message,
        severity: exceptions ? "info" : enforcementLevel === "mandatory" ? "error" : "warning",
        exceptions,
      });
    }
    if (summaryEvent)
      this.#summary = {
        duration: summaryEvent.durationSeconds * 1e9,
        changeSummary: summaryEvent.resourceChanges,
        withheld: summaryEvent.withheld,
      };
  }

  toJSON(): object {
    return {
      config: this.#config,
      steps: this.#steps,
      diagnostics: this.#diagnostics,
      ...this.#summary,
      ...present({ outputChanges: this.#outputChanges }),
    };
  }
}
