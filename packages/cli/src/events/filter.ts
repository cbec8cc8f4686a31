import { type EngineEvent, isJsonObject, mapValues, PurlinError, STACK_TYPE, type StepState } from "@purlin/model";

const STEP_EVENTS = ["resourcePreEvent", "resOutputsEvent", "resOpFailedEvent"] as const;

/** Parses one line of an event log. Returns undefined for an empty line. */
export function parseEvent(line: string, location: string): EngineEvent | undefined {
  if (line.trim() === "") return undefined;
  try {
    const event: unknown = JSON.parse(line.trim());
    if (isJsonObject(event)) return event as unknown as EngineEvent;
  } catch {
    // The parser's message quotes the text, which may have secrets in plain.
  }
  throw new PurlinError("FILE_INVALID", `${location}: this is not an event`, {
    hint: "Give a file of --event-log, which has one JSON object on each line.",
  });
}

/** Removes a step's unchanged inputs from its event. Returns undefined if the step changes nothing. */
export function withChangesOnly(event: EngineEvent): EngineEvent | undefined {
  const key = STEP_EVENTS.find((name) => event[name]);
  const step = key && event[key]?.metadata;
  if (!key || !step) return event;
  if (step.op === "same") return undefined;
  const { diffs = [] } = step;
  const narrowed = (state: StepState | null): StepState | null =>
    state && diffs.length > 0
      ? { ...state, inputs: mapValues(state.inputs ?? {}, (value, name) => (diffs.includes(name) ? value : undefined)) }
      : state;
  return {
    ...event,
    [key]: { ...event[key], metadata: { ...step, old: narrowed(step.old), new: narrowed(step.new) } },
  };
}

/** For `--suppress-outputs`. */
export function withoutStackOutputs(event: EngineEvent): EngineEvent {
  const key = STEP_EVENTS.find((name) => event[name]);
  const step = key && event[key]?.metadata;
  if (!key || step?.type !== STACK_TYPE) return event;
  const { outputDiffs, ...rest } = step;
  const [old, next] = [step.old, step.new].map((state) => state && { ...state, outputs: {} });
  return { ...event, [key]: { ...event[key], metadata: { ...rest, old, new: next } } };
}
