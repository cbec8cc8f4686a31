import { batchesBySize, type EngineEvent, stepOf, stepWithoutValues, withStep } from "@purlin/model";

const SHORTENED_CHARACTERS = 8192;

/** Splits events into bodies of at most `maxBytes`. An event that is too large by itself loses its values. */
export function eventBodies(eventsJson: readonly string[], maxBytes: number): Buffer[] {
  const room = maxBytes - '{"events":[]}'.length;
  const sizeOf = (json: string): number => Buffer.byteLength(json) + 1;
  const fitting = eventsJson
    .map((json) => (sizeOf(json) <= room ? json : JSON.stringify(shorten(JSON.parse(json) as EngineEvent))))
    .filter((json) => sizeOf(json) <= room);
  return batchesBySize(fitting, sizeOf, room).map((batch) => Buffer.from(`{"events":[${batch.join(",")}]}`));
}

function shorten(event: EngineEvent): EngineEvent {
  const step = stepOf(event);
  if (step) return withStep(event, stepWithoutValues(step));
  const { diagnosticEvent: diagnostic } = event;
  if (!diagnostic) return event;
  return { ...event, diagnosticEvent: { ...diagnostic, message: diagnostic.message.slice(0, SHORTENED_CHARACTERS) } };
}
