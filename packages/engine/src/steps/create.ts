import { hasObject, type ResourceState } from "@purlin/model";
import type { ViewStep } from "@purlin/protocol/pulumi/resource_status";
import type { Step } from "../events/step.js";
import type { Slot } from "../ledger/slot.js";
import { InDoubtError, type Lifecycle } from "../providers/provider.js";
import type { Outcome } from "../run/declarations.js";
import { persist, type Run } from "../run/run.js";
import { conclude } from "./conclude.js";
import { now, observed } from "./observed.js";
import { mutate, perform, withRetries } from "./perform.js";
import { succeed } from "./succession.js";
import { recordViews, removeViews } from "./views.js";

/** Creates an object. With `old`, it takes the place of that entry. */
export function create(
  run: Run,
  lifecycle: Lifecycle,
  step: Step & { new: ResourceState },
  old?: Slot,
): Promise<Outcome> {
  const { ledger, settings } = run;
  let slot: Slot | undefined;

  async function attempt(): Promise<Slot> {
    const views: ViewStep[] = [];
    const { operation, result } = await mutate(run, { type: "creating", resource: step.new }, async () => {
      const seen = await run.views.during([], views, (context) => lifecycle.create(step.new, context));
      if (seen.id !== "" || settings.dryRun || !step.new.custom) return seen;
      throw (
        seen.failure?.error ??
        new InDoubtError("PROVIDER_BAD_REPLY", "the provider gave the new object no ID", {
          hint: "The create stays on record as pending.",
        })
      );
    });
    const created = now();
    const state = { ...observed(run, step.new, result), created, modified: created };
    // An earlier attempt may have left an object that never became ready.
    const previous = slot;
    slot = previous ? ledger.add(state, { operation, retiring: previous }) : succeed(run, state, old, operation);
    recordViews(run, state, previous ? undefined : old, views);
    if (old) removeViews(run, old);
    if (hasObject(state)) await persist(run);
    if (result.failure) throw result.failure.error;
    return slot;
  }

  return perform(run, step, async () => {
    await run.hooks.run("BeforeCreate", { op: step.op, new: step.new });
    return conclude(run, lifecycle, step, await withRetries(run, step, "create", attempt));
  });
}
