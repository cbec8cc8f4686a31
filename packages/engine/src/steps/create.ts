import { type CreateRecord, hasObject, present, type ResourceState } from "@purlin/model";
import type { ViewStep } from "@purlin/protocol/pulumi/resource_status";
import type { Step } from "../events/step.js";
import type { Slot } from "../ledger/slot.js";
import { InDoubtError, type Lifecycle } from "../providers/provider.js";
import type { Outcome } from "../run/declarations.js";
import { persist, type Run } from "../run/run.js";
import { conclude } from "./conclude.js";
import { wasDeletedMeanwhile } from "./delete.js";
import { now, observed } from "./observed.js";
import { mutate, perform, withRetries } from "./perform.js";
import { succeed } from "./succession.js";
import { recordViews, removeViews } from "./views.js";

export interface CreateOptions {
  /** The entry that the new one takes the place of. */
  readonly old?: Slot;
  /** What a later run needs in order to find the object, if this create is cut off. */
  readonly record?: CreateRecord | undefined;
}

export function create(
  run: Run,
  lifecycle: Lifecycle,
  step: Step & { new: ResourceState },
  { old, record }: CreateOptions,
): Promise<Outcome> {
  const { ledger, settings } = run;
  const resource = old && old.state.urn !== step.new.urn ? { ...step.new, aliases: [old.state.urn] } : step.new;
  const intent = { type: "creating", resource, ...present({ purlin: record }) } as const;
  let slot: Slot | undefined;

  async function attempt(): Promise<Slot> {
    const views: ViewStep[] = [];
    const since = run.earlyDeletes.clock;
    const { operation, result } = await mutate(run, intent, async () => {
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
    if (!previous) slot = succeed(run, state, old, operation);
    else if (previous.state.pendingReplacement) slot = ledger.add(state, { operation, superseding: previous });
    else slot = ledger.add(state, { operation, retiring: previous });
    recordViews(run, state, previous ? undefined : old, views);
    if (old) removeViews(run, old);
    if (hasObject(state)) await persist(run);
    if (await wasDeletedMeanwhile(run, slot, since)) return attempt();
    if (result.failure) throw result.failure.error;
    return slot;
  }

  return perform(run, step, async () => {
    await run.hooks.run("BeforeCreate", { op: step.op, new: step.new });
    return conclude(run, lifecycle, step, await withRetries(run, step, "create", attempt));
  });
}
