import {
  type EngineEvent,
  isJsonObject,
  mapValues,
  PurlinError,
  STACK_TYPE,
  stepOf,
  type StepState,
  withStep,
} from "@purlin/model";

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
  const step = stepOf(event);
  if (!step) return event;
  if (step.op === "same") return undefined;
  const { diffs = [] } = step;
  const narrowed = (state: StepState | null): StepState | null =>
    state && diffs.length > 0
      ? { ...state, inputs: mapValues(state.inputs ?? {}, (value, name) => (diffs.includes(name) ? value : undefined)) }
      : state;
  return withStep(event, { ...step, old: narrowed(step.old), new: narrowed(step.new) });
}

/** For `--suppress-outputs`. */
export function withoutStackOutputs(event: EngineEvent): EngineEvent {
  const step = stepOf(event);
  if (step?.type !== STACK_TYPE) return event;
  const { outputDiffs, ...rest } = step;
  const emptied = (state: StepState | null): StepState | null => state && { ...state, outputs: {} };
  return withStep(event, { ...rest, old: emptied(step.old), new: emptied(step.new) });
}
