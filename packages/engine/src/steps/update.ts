import { carrySecrets, hasObject, present, type ResourceState } from "@purlin/model";
import type { ViewStep } from "@purlin/protocol/pulumi/resource_status";
import { without } from "../decide/goal.js";
import { withSecretOutputs } from "../decide/secret-marks.js";
import type { Step } from "../events/step.js";
import type { Slot } from "../ledger/slot.js";
import type { Lifecycle } from "../providers/provider.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { conclude } from "./conclude.js";
import { now, observed } from "./observed.js";
import { mutate, perform, persistOutcome, withRetries } from "./perform.js";
import { oldViewsOf, recordViews } from "./views.js";

type Transition = Step & { old: ResourceState; new: ResourceState };

/** No provider call is involved, so this entry needs no flush of its own. */
export function same(
  run: Pick<Run, "control" | "hooks" | "ledger" | "plan" | "reporter">,
  lifecycle: Lifecycle,
  step: Transition,
  old: Slot,
): Promise<Outcome> {
  run.plan.permit(step);
  const state = withSecretOutputs(step.new);
  run.reporter.learnSecrets(state);
  run.reporter.begin(step);
  const slot = run.ledger.add(state, { superseding: old });
  return conclude(run, lifecycle, step, slot);
}

/** One call of the provider's `Update`, with its intent and its outcome. A call that fails halfway has one too. */
export async function updateOnce(
  run: Run,
  lifecycle: Lifecycle,
  step: Pick<Transition, "old" | "new">,
  slots: { readonly first: Slot; latest: Slot },
  freeSlot?: () => void,
): Promise<Slot> {
  // The intent names the entry that the next run would have to read again.
  const intent = {
    ...withSecretOutputs(step.new),
    ...present({ aliases: step.old.urn === step.new.urn ? [] : [step.old.urn] }),
  };
  const views: ViewStep[] = [];
  const { operation, result } = await mutate(run, { type: "updating", resource: intent }, () =>
    run.views.during(oldViewsOf(run, slots.first), views, (context) =>
      lifecycle.update(slots.latest.state, step.new, context),
    ),
  );
  // After a partial failure the old inputs stay, so that the next run still sees what is left to do.
  const base = result.failure
    ? { ...step.new, inputs: carrySecrets(step.old.inputs ?? {}, step.new.inputs) }
    : step.new;
  const state = { ...observed(run, base, { ...result, id: "" }), modified: now() };
  slots.latest = run.ledger.add(state, { operation, superseding: slots.latest });
  recordViews(run, state, slots.first, views);
  if (hasObject(state)) await persistOutcome(run, state, result.failure ? undefined : freeSlot);
  if (result.failure) throw result.failure.error;
  return slots.latest;
}

export function update(run: Run, lifecycle: Lifecycle, step: Transition, old: Slot): Promise<Outcome> {
  const slots = { first: old, latest: old };
  const shown = { ...step, new: without(step.new, "outputs") };
  return perform(run, shown, async (freeSlot) => {
    const attempt = (): Promise<Slot> => updateOnce(run, lifecycle, step, slots, freeSlot);
    await run.hooks.run("BeforeUpdate", step);
    return conclude(run, lifecycle, step, await withRetries(run, step, "update", attempt));
  });
}
