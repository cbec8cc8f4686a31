// Outside a preview, an unknown value decides no step and is never stored.
import { containsUnknowns, getOwn, mapValues, type PropertyMap, PurlinError, type ResourceState } from "@purlin/model";
import type { Goal } from "../decide/goal.js";
import type { Run } from "../run/run.js";

type Needs = Pick<Run, "settings" | "unreadable">;

export function unknownValueError(subject: string): PurlinError {
  return new PurlinError("UNKNOWN_INPUT", `${subject} is still unknown, which only a preview allows`, {
    hint: "The value comes from a resource that this update leaves out. Target that one too.",
  });
}

/** For values that are only recorded: each one that is not known now keeps what it was, or is left out. */
export function withLastKnown(
  { settings, unreadable }: Needs,
  values: PropertyMap,
  last: PropertyMap | undefined,
): PropertyMap {
  return mapValues(values, (value, key) =>
    (!settings.dryRun && containsUnknowns(value)) || unreadable.findIn(key, value) ? getOwn(last, key) : value,
  );
}

/** Refuses a trigger that is not known. The inputs of a custom resource are tested when they are checked. */
export function withKnownValues(run: Needs, goal: Goal, old: ResourceState | undefined): Goal {
  const { replacementTrigger = null, custom, inputs } = goal.wanted;
  if (!run.settings.dryRun && containsUnknowns(replacementTrigger)) throw unknownValueError("its replacementTrigger");
  const refusal = run.unreadable.findIn("its replacementTrigger", replacementTrigger);
  if (refusal) throw refusal;
  return custom ? goal : { ...goal, wanted: { ...goal.wanted, inputs: withLastKnown(run, inputs, old?.inputs) } };
}
