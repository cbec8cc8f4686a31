// Pulumi follows a run through its update's events. It stops when they end, and exits as their summary says.
import { isJsonObject, type JsonObject } from "@purlin/model";

export interface JobOutcome {
  readonly status: "succeeded" | "failed" | "cancelled";
  readonly reason?: string | undefined;
}

type Event = JsonObject & { readonly sequence: number };

/** The events that `closingEvents` stands in for. Pulumi would hang on any event after `cancelEvent`. */
export function isClosing({ summaryEvent, cancelEvent }: Event): boolean {
  return summaryEvent !== undefined || cancelEvent !== undefined;
}

/**
 * The last events of a run's update, once its job has ended: a summary with the job's result, even if the CLI died
 * before it sent one. `latest` are the last events that the CLI did send.
 */
export function closingEvents(latest: readonly Event[], { status, reason }: JobOutcome, timestamp: number): Event[] {
  const sent = latest.findLast(({ summaryEvent }) => summaryEvent)?.summaryEvent;
  const summary = isJsonObject(sent)
    ? sent
    : { maybeCorrupt: false, durationSeconds: 0, resourceChanges: {}, PolicyPacks: {} };
  const result = status === "cancelled" ? "canceled" : status;
  const isExplained = reason === undefined || (isJsonObject(sent) && sent.result === "failed");
  const payloads: JsonObject[] = [
    ...(isExplained
      ? []
      : [{ diagnosticEvent: { severity: "error", color: "never", prefix: "error: ", message: `${reason}\n` } }]),
    { summaryEvent: { ...summary, result } },
    { cancelEvent: {} },
  ];
  const first = (latest.findLast((event) => !isClosing(event))?.sequence ?? (latest[0]?.sequence ?? 0) - 1) + 1;
  return payloads.map((payload, index) => ({ sequence: first + index, timestamp, ...payload }));
}
