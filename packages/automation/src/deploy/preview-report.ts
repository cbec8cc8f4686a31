import { type EngineEvent, isPurlinError, messageOf } from "@purlin/model";
import { callServer, stackRoute } from "../server-call.js";
import type { Stack } from "../stack.js";

const MAX_CHARACTERS = 1 << 20;

/** Tells Purlin's server how a preview has ended, with its errors and its policy violations, for the stack's webhooks. */
export class PreviewReport {
  readonly #stack: Stack;
  readonly #showsSecrets: boolean;
  readonly #events: EngineEvent[] = [];
  #characters = 0;
  #result: string | undefined;

  /** With `showsSecrets` the messages are not masked, so none is sent. */
  constructor(stack: Stack, showsSecrets: boolean) {
    this.#stack = stack;
    this.#showsSecrets = showsSecrets;
  }

  add(event: EngineEvent): void {
    const { summaryEvent, policyEvent, diagnosticEvent } = event;
    if (summaryEvent) {
      this.#result = summaryEvent.result;
      this.#events.push(event);
    } else if (!this.#showsSecrets && (policyEvent || diagnosticEvent?.severity === "error")) {
      this.#characters += JSON.stringify(event).length;
      if (this.#characters <= MAX_CHARACTERS) this.#events.push(event);
    }
  }

  /** The preview does not fail if this does. One that was cancelled is not reported. */
  async send(): Promise<void> {
    const { workspace, backend, name } = this.#stack;
    const status = this.#result;
    if (!backend.info.keepsEvents || (status !== "succeeded" && status !== "failed")) return;
    const body = { status, events: this.#events };
    await callServer(workspace, "POST", [...stackRoute(name), "previews"], { body }).catch((error: unknown) => {
      if (!isPurlinError(error, "BACKEND_UNSUPPORTED"))
        workspace.notify(`the server has not been told of this preview: ${messageOf(error)}`);
    });
  }
}
