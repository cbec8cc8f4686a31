import { carrySecrets, hasObject, present, type ResourceState } from "@purlin/model";
import type { ViewStep } from "@purlin/protocol/pulumi/resource_status";
import { without } from "../decide/goal.js";
import { withSecretOutputs } from "../decide/secret-marks.js";
import type { Step } from "../events/step.js";
import type { Slot } from "../ledger/slot.js";
import type { Lifecycle } from "../providers/provider.js";
import type { Outcome } from "../run/declarations.js";
import { persist, type Run } from "../run/run.js";
import { conclude } from "./conclude.js";
import { now, observed } from "./observed.js";
import { mutate, perform, withRetries } from "./perform.js";
import { oldViewsOf, recordViews } from "./views.js";

type Transition = Step & { old: ResourceState; new: ResourceState };

/** No provider call is involved, so this entry needs no flush of its own. */
export function same(
  run: Pick<Run, "hooks" | "ledger" | "plan" | "reporter">,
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

export function update(run: Run, lifecycle: Lifecycle, step: Transition, old: Slot): Promise<Outcome> {
  let slot = old;
  // The intent names the entry that the next run would have to read again.
  const intent = {
    ...withSecretOutputs(step.new),
    ...present({ aliases: step.old.urn === step.new.urn ? [] : [step.old.urn] }),
  };

  async function attempt(): Promise<Slot> {
    const views: ViewStep[] = [];
    const { operation, result } = await mutate(run, { type: "updating", resource: intent }, () =>
      run.views.during(oldViewsOf(run, old), views, (context) => lifecycle.update(slot.state, step.new, context)),
    );
    // After a partial failure the old inputs stay, so that the next run still sees what is left to do.
    const base = result.failure
      ? { ...step.new, inputs: carrySecrets(step.old.inputs ?? {}, step.new.inputs) }
      : step.new;
    const state = { ...observed(run, base, { ...result, id: "" }), modified: now() };
    slot = run.ledger.add(state, { operation, superseding: slot });
    recordViews(run, state, old, views);
    if (hasObject(state)) await persist(run);
    if (result.failure) throw result.failure.error;
    return slot;
  }

  const shown = { ...step, new: without(step.new, "outputs") };
  return perform(run, shown, async () => {
    await run.hooks.run("BeforeUpdate", step);
    return conclude(run, lifecycle, step, await withRetries(run, step, "update", attempt));
  });
}
