// A note is the little of an event that lists need. It has no property values. A server stores notes beside the events,
// so that a page reads only the events that it shows.
import { isJsonObject, isList, type Json, type JsonObject } from "@purlin/model";
import { withoutColours } from "../layout/text.js";

export interface StepNote {
  readonly sequence: number;
  readonly urn: string;
  readonly op: string;
  readonly status: "running" | "done" | "failed";
  /** Unix seconds. */
  readonly time?: number | undefined;
  readonly isComponent?: true | undefined;
}

export interface MessageNote {
  readonly sequence: number;
  readonly urn: string;
  readonly severity: string;
  readonly message: string;
  /** The event has more of the message. */
  readonly isCut?: true | undefined;
}

export interface SummaryNote {
  readonly sequence: number;
  readonly isPreview: boolean;
  readonly leftovers: readonly (readonly [title: string, urn: string])[];
}

export type Note = (StepNote | MessageNote | SummaryNote) & {
  /** The client shows secrets, and so sends no values and no messages. */
  readonly isWithheld?: true | undefined;
};

const STEP_EVENTS = { resourcePreEvent: "running", resOutputsEvent: "done", resOpFailedEvent: "failed" } as const;
const MAX_MESSAGE_CHARACTERS = 8192;

/** The event comes from a client, and may have any shape. */
export function notesOf(event: JsonObject & { readonly sequence: number }): Note[] {
  const { sequence, timestamp, summaryEvent } = event;
  const isWithheld = event.isWithheld === true || undefined;
  for (const [field, status] of Object.entries(STEP_EVENTS)) {
    const { urn, op, new: next } = objectAt(objectAt(event[field]).metadata);
    if (typeof urn !== "string" || typeof op !== "string" || (op === "same" && status === "running")) continue;
    const time = typeof timestamp === "number" ? timestamp : undefined;
    const isComponent = (isJsonObject(next) && !next.custom && op !== "refresh") || undefined;
    return [{ sequence, urn, op, status, time, isComponent, isWithheld }];
  }
  if (isJsonObject(summaryEvent))
    return [{ sequence, isPreview: summaryEvent.isPreview === true, leftovers: leftoversOf(summaryEvent), isWithheld }];
  const { urn, resourceUrn, severity, enforcementLevel, ephemeral, exceptions } = objectAt(
    event.diagnosticEvent ?? event.policyEvent,
  );
  const text = messageIn(event);
  if (text === "" || severity === "debug" || (ephemeral && severity !== "error")) return [];
  return [
    {
      sequence,
      urn: textOf(urn ?? resourceUrn),
      severity: exceptions ? "exempted" : textOf(enforcementLevel ?? severity),
      message: text.slice(0, MAX_MESSAGE_CHARACTERS),
      isCut: text.length > MAX_MESSAGE_CHARACTERS || undefined,
    },
  ];
}

/** Returns the whole text of a diagnostic or of a policy's violation. */
export function messageIn({ diagnosticEvent, policyEvent }: JsonObject): string {
  const { message, hint, policyPackName, policyName } = objectAt(diagnosticEvent ?? policyEvent);
  const policy = policyEvent ? `${textOf(policyPackName)}/${textOf(policyName)}: ` : "";
  return `${policy}${withoutColours(textOf(message)).trimEnd()}\n${textOf(hint)}`.trimEnd();
}

function leftoversOf({ gone, withheld }: JsonObject): SummaryNote["leftovers"] {
  const kept = (isList(withheld) ? withheld : []).map(objectAt);
  return [
    ...(isList(gone) ? gone : []).map((urn) => ["Deleted, and not created again", textOf(urn)] as const),
    ...kept.map(({ urn, because }) => [`Not deleted, because ${textOf(because)}`, textOf(urn)] as const),
  ];
}

function objectAt(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

function textOf(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}
