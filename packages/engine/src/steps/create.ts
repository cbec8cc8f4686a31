import { type CreateRecord, hasObject, present, type ResourceState } from "@purlin/model";
import type { ViewStep } from "@purlin/protocol/pulumi/resource_status";
import { isAwaiting } from "../context/control.js";
import { hasSameNames } from "../decide/pending-creates.js";
import type { Step } from "../events/step.js";
import type { Slot } from "../ledger/slot.js";
import { InDoubtError, type Lifecycle } from "../providers/provider.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { conclude } from "./conclude.js";
import { wasDeletedMeanwhile } from "./delete.js";
import { now, observed } from "./observed.js";
import { mutate, perform, persistOutcome, withRetries } from "./perform.js";
import { succeed } from "./succession.js";
import { updateOnce } from "./update.js";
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
  /** The object of an earlier attempt, which exists and never became ready. */
  let unready: { readonly first: Slot; latest: Slot } | undefined;

  async function attempt(freeSlot: () => void): Promise<Slot> {
    if (unready) return updateOnce(run, lifecycle, { old: unready.latest.state, new: unready.latest.state }, unready);
    const views: ViewStep[] = [];
    const since = run.earlyDeletes.clock;
    const { operation, result } = await mutate(run, intent, async () => {
      const seen = await run.views
        .during([], views, (context) => lifecycle.create(step.new, context))
        .catch((error: unknown) => {
          if (isAwaiting(error) && record) keepNames(run, resource, record);
          throw error;
        });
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
    // The object of an earlier attempt has been deleted by another resource's replacement.
    const previous = slot;
    slot = previous ? ledger.add(state, { operation, superseding: previous }) : succeed(run, state, old, operation);
    recordViews(run, state, previous ? undefined : old, views);
    if (old) removeViews(run, old);
    // A delete that begins from here on finds this entry, and spares its object.
    const isFinal = !result.failure && !run.earlyDeletes.overlaps(state, since);
    if (hasObject(state)) await persistOutcome(run, state, isFinal ? freeSlot : undefined);
    if (!isFinal && (await wasDeletedMeanwhile(run, slot, since))) return attempt(freeSlot);
    if (!result.failure) return slot;
    unready = { first: slot, latest: slot };
    throw result.failure.error;
  }

  return perform(run, step, async (freeSlot) => {
    await run.hooks.run("BeforeCreate", { op: step.op, new: step.new });
    return conclude(run, lifecycle, step, await withRetries(run, step, "create", () => attempt(freeSlot)));
  });
}

/** A provider that has to wait may have begun an object, which a create under another name would leave behind. */
function keepNames({ ledger }: Pick<Run, "ledger">, resource: ResourceState, record: CreateRecord): void {
  const earlier = ledger.pendingCreateOf(resource.urn);
  const isKept =
    earlier?.purlin?.awaited && earlier.resource.provider === resource.provider && hasSameNames(earlier, resource);
  if (!isKept) ledger.begin({ type: "creating", resource, purlin: { ...record, awaited: true } });
}
