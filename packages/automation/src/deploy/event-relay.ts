import { type EngineEvent, messageOf, STACK_TYPE, stepOf, stepWithoutValues, withStep } from "@purlin/model";
import type { OpenUpdate } from "../state/update.js";

const DELAY_MS = 200;
const BATCH_CHARACTERS = 1 << 20;

/** Sends an update's events to a backend that shows them. The update does not wait for this, or fail if it fails. */
export class EventRelay {
  readonly #update: OpenUpdate;
  readonly #showsSecrets: boolean;
  #queued: string[] = [];
  #characters = 0;
  #timer: NodeJS.Timeout | undefined;
  #sent: Promise<void> = Promise.resolve();
  #failures = 0;

  /** With `showsSecrets` the events are not masked, so steps are sent without their values, and messages not at all. */
  constructor(update: OpenUpdate, showsSecrets: boolean) {
    this.#update = update;
    this.#showsSecrets = showsSecrets;
  }

  add(event: EngineEvent): void {
    const shareable = shareablePart(event, this.#showsSecrets);
    if (!shareable) return;
    // The mark lets the console say why an update has no values and no messages.
    const json = JSON.stringify(this.#showsSecrets ? { ...shareable, isWithheld: true } : shareable);
    this.#queued.push(json);
    this.#characters += json.length;
    if (this.#characters > BATCH_CHARACTERS) void this.flush();
    else this.#timer ??= setTimeout(() => void this.flush(), DELAY_MS);
  }

  flush(): Promise<void> {
    clearTimeout(this.#timer);
    const eventsJson = this.#queued;
    const failures = this.#failures;
    this.#timer = undefined;
    this.#queued = [];
    this.#characters = 0;
    // Batches that were queued behind a failed one are dropped, so that an outage builds up no backlog.
    this.#sent = this.#sent.then(() => (failures === this.#failures ? this.#send(eventsJson) : undefined));
    return this.#sent;
  }

  async #send(eventsJson: string[]): Promise<void> {
    const { stack, updateId } = this.#update;
    if (eventsJson.length === 0) return;
    await stack.backend.client.recordEvents({ updateId, eventsJson }).catch((error: unknown) => {
      if (this.#failures++ === 0)
        stack.workspace.notify(`the server will not show all steps of this update: ${messageOf(error)}`);
    });
  }
}

/** Sends why the preview before an update has failed, since the update then has no events of its own. */
export class PreviewRelay extends EventRelay {
  readonly #held: EngineEvent[] = [];

  override add(event: EngineEvent): void {
    const { diagnosticEvent, policyEvent, summaryEvent } = event;
    if (diagnosticEvent?.severity === "error" || policyEvent || summaryEvent) this.#held.push(event);
    if (summaryEvent?.result === "failed") for (const held of this.#held.splice(0)) super.add(held);
  }
}

function shareablePart(event: EngineEvent, showsSecrets: boolean): EngineEvent | undefined {
  const step = stepOf(event);
  // Pulumi prints a remote run's outputs from the stack's own step.
  if (step && (showsSecrets || (step.op === "same" && step.type !== STACK_TYPE)))
    return withStep(event, stepWithoutValues(step));
  if (event.progressEvent || event.startDebuggingEvent || event.diagnosticEvent?.severity === "debug") return undefined;
  return !showsSecrets || event.summaryEvent || event.cancelEvent ? event : undefined;
}
