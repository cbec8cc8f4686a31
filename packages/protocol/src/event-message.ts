// A step's event has each property up to four times: in the inputs and the outputs, before and after.
import { randomUUID } from "node:crypto";
import {
  type EngineEvent,
  getOwn,
  isPurlinError,
  jsonSize,
  LARGE_TEXT_CHARACTERS,
  shareText,
  stepOf,
  stepWithoutValues,
  withStep,
} from "@purlin/model";
import { toMessageJson } from "./state-stream.js";

export interface EventMessage {
  readonly json: string;
  /** By the keys that stand in their place in `json`. */
  readonly largeTexts: Record<string, string>;
}

/** Each large text travels once, beside the JSON. A step that still does not fit into a message loses its values. */
export function toEventMessage(event: EngineEvent): EventMessage {
  if (jsonSize(event) < LARGE_TEXT_CHARACTERS) return { json: JSON.stringify(event), largeTexts: {} };
  const keys = new Map<string, string>();
  try {
    const json = toMessageJson(event, (_, value) => {
      if (typeof value !== "string" || value.length < LARGE_TEXT_CHARACTERS) return value;
      if (!keys.has(value)) keys.set(value, randomUUID());
      return keys.get(value);
    });
    return { json, largeTexts: Object.fromEntries([...keys].map(([text, key]) => [key, text])) };
  } catch (error) {
    const step = stepOf(event);
    if (!step || !isPurlinError(error, "STATE_TOO_LARGE")) throw error;
    return toEventMessage(withStep(event, stepWithoutValues(step)));
  }
}

export function fromEventMessage({ json, largeTexts }: EventMessage): EngineEvent {
  if (Object.keys(largeTexts).length === 0) return JSON.parse(json) as EngineEvent;
  return JSON.parse(json, (_, value: unknown) =>
    typeof value === "string" ? shareText(getOwn(largeTexts, value) ?? value) : value,
  ) as EngineEvent;
}
