import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { type EngineEvent, errnoOf, isPurlinError, messageOf, PurlinError, getOwn } from "@purlin/model";
import type { Basics, Handlers } from "../command.js";
import { type Occasion, openDisplay } from "../display/open.js";
import { parseEvent } from "../events/filter.js";
import { usageError } from "../syntax/usage-error.js";
import { OPERATION_WORDS } from "./engine-run.js";

export const replayEvents: Handlers<"replay-events", Basics>["replay-events"] = async (
  basics,
  flags,
  [kind = "", file = ""],
) => {
  const words = getOwn<Occasion["words"]>(OPERATION_WORDS, kind);
  if (!words) throw usageError(`the kind has to be one of ${Object.keys(OPERATION_WORDS).join(", ")}`);
  const events = await readEvents(resolve(basics.cwd, file));
  const preview =
    flags.preview || events.some(([event]) => event.summaryEvent?.isPreview || event.resourcePreEvent?.planning);
  const display = await openDisplay(basics, { ...flags, previewOnly: preview }, { words, subject: file });
  await sleep((flags.delay ?? 0) * 1000);
  try {
    for (const [event, location] of events) {
      try {
        display.handle(event, preview ? "preview" : "update");
      } catch (error) {
        if (isPurlinError(error)) throw error;
        throw new PurlinError("FILE_INVALID", `${location}: this event lacks a field, or has one of the wrong type`);
      }
      if (flags.period) await sleep(flags.period * 1000);
    }
  } finally {
    display.close();
  }
};

async function readEvents(path: string): Promise<[EngineEvent, location: string][]> {
  const events: [EngineEvent, string][] = [];
  let number = 0;
  try {
    for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
      const location = `${path}:${++number}`;
      const event = parseEvent(line, location);
      if (event) events.push([event, location]);
    }
  } catch (error) {
    throw errnoOf(error) && !isPurlinError(error)
      ? new PurlinError("FILE_UNREADABLE", `${path} cannot be read: ${messageOf(error)}`)
      : error;
  }
  return events;
}
