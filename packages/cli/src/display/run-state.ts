// What the events of one run have said so far.
import { type EngineEvent, type ProgressEvent, STACK_TYPE, type StepMetadata, type StepOp } from "@purlin/model";
import { Statuses } from "./statuses.js";

/** One step. */
export interface Row {
  step: StepMetadata;
  state: "running" | "done" | "failed";
  /** It has not really failed: its provider has to wait for something. */
  isAwaiting?: boolean;
  /** Unix seconds. */
  readonly began: number;
  ended?: number;
  /** Whether the step reports what a refresh found, and not a change that was made. */
  readonly isFinding: boolean;
}

export class RunState {
  readonly running = new Map<string, Row>();
  readonly downloads = new Map<string, ProgressEvent>();
  /** The number of finished steps of each kind. */
  readonly counts: Partial<Record<StepOp | "failed", number>> = {};
  readonly statuses: Statuses = new Statuses();
  /** The end of the stack's own step, which has its outputs. */
  stackStep: StepMetadata | undefined;
  readonly #parents = new Map<string, string>();
  #first: number | undefined;
  #clock = { timestamp: 0, seenAt: 0 };

  /**
   * Returns the row that this event finishes, if any. A component's row finishes when it begins, before its children.
   */
  handle({
    timestamp,
    resourcePreEvent,
    resOutputsEvent,
    resOpFailedEvent,
    progressEvent,
  }: EngineEvent): Row | undefined {
    this.#first ??= timestamp;
    if (timestamp !== this.#clock.timestamp) this.#clock = { timestamp, seenAt: performance.now() };
    if (progressEvent?.done) this.downloads.delete(progressEvent.id);
    else if (progressEvent) this.downloads.set(progressEvent.id, progressEvent);
    if (resourcePreEvent) return this.#begin(resourcePreEvent.metadata, timestamp);
    if (resOutputsEvent?.metadata.type === STACK_TYPE) this.stackStep = resOutputsEvent.metadata;
    const ended = (resOutputsEvent ?? resOpFailedEvent)?.metadata;
    const row = ended && this.#end(ended, resOutputsEvent ? "done" : "failed", timestamp);
    if (row && resOpFailedEvent?.awaited) row.isAwaiting = true;
    return row;
  }

  /** The time of the last event, plus the time since it arrived. */
  get now(): number {
    return this.#clock.timestamp + (performance.now() - this.#clock.seenAt) / 1000;
  }

  get elapsed(): number {
    return this.now - (this.#first ?? 0);
  }

  parentOf(urn: string): string | undefined {
    return this.#parents.get(urn);
  }

  #begin(step: StepMetadata, began: number): Row | undefined {
    const subject = step.new ?? step.old;
    if (subject?.parent) this.#parents.set(step.urn, subject.parent);
    const row: Row = { step, began, state: "running", isFinding: step.op === "refresh" };
    if (!subject?.custom && step.new && !row.isFinding) return this.#settle(row, "done", began);
    this.running.set(keyOf(step), row);
    return undefined;
  }

  #end(step: StepMetadata, state: Row["state"], timestamp: number): Row | undefined {
    const key = [keyOf(step), keyOf({ ...step, op: "refresh" })].find((candidate) => this.running.has(candidate)) ?? "";
    const row = this.running.get(key);
    this.running.delete(key);
    return row && this.#settle(Object.assign(row, { step }), state, timestamp);
  }

  #settle(row: Row, state: Row["state"], ended: number): Row {
    const counted = state === "failed" ? state : row.step.op;
    if (row.step.logical) this.counts[counted] = (this.counts[counted] ?? 0) + 1;
    return Object.assign(row, { state, ended });
  }
}

function keyOf({ op, urn }: StepMetadata): string {
  return `${op} ${urn}`;
}
