import { hasObject, type ResourceState, valuesEqual } from "@purlin/model";
import type { ViewStep } from "@purlin/protocol/pulumi/resource_status";
import { type Diff, invertDiff, NO_CHANGE, settleDiff } from "../decide/diff.js";
import type { Slot } from "../ledger/slot.js";
import type { Provider } from "../providers/provider.js";
import type { Run } from "../run/run.js";
import { now, observed } from "./observed.js";
import { perform } from "./perform.js";
import { oldViewsOf, recordViews, removeViews } from "./views.js";

/** Reads an object again and corrects its entry in place. Only a refresh by itself counts what it finds as changes. */
export async function refresh(run: Run, slot: Slot, counted: boolean): Promise<void> {
  const { ledger, reporter } = run;
  const old = slot.state;
  const finish = counted ? reporter.finish.bind(reporter) : reporter.outputs.bind(reporter);
  slot.refreshed = true;
  if (old.viewOf) return;
  if (!hasObject(old) || old.pendingReplacement) {
    if (!counted) return;
    reporter.begin({ op: "refresh", old, new: old });
    return finish({ op: "same", old, new: old });
  }
  const provider = await run.providers.get(slot.actingProvider ?? old.provider, old.extensionRef);
  await perform(run, { op: "refresh", old, new: old }, async () => {
    const views: ViewStep[] = [];
    const known = { ...old, inputs: old.inputs ?? {}, outputs: old.outputs ?? {} };
    const seen = await run.views.during(oldViewsOf(run, slot), views, (context) => provider.read(known, context));
    if (seen.failure && seen.id === "") throw seen.failure.error;
    if (seen.id === "") {
      removeViews(run, slot);
      ledger.vanish(slot);
      return finish({ op: "delete", old });
    }
    if (seen.failure) reporter.log("warning", seen.failure.error.message, { urn: old.urn });
    const read = observed(run, { ...old, inputs: seen.inputs ?? known.inputs }, seen);
    const moved =
      read.id !== old.id || !valuesEqual([read.inputs ?? {}, read.outputs ?? {}], [known.inputs, known.outputs]);
    const state = moved ? { ...read, modified: now() } : read;
    const diff = await drift(provider, old, state);
    ledger.edit(slot, state, "refreshSuccess");
    if (!old.delete) recordViews(run, state, slot, views);
    finish({ op: diff.changed ? "update" : "same", old, new: state, diff });
  });
}

/** Asks whether the object still matches the inputs on record. One that is only read has none to match. */
async function drift(provider: Provider, old: ResourceState, read: ResourceState): Promise<Diff> {
  if (old.external) return settleDiff({ ...NO_CHANGE, changed: undefined }, old.outputs, read.outputs);
  return invertDiff(settleDiff(await provider.diff(read, old), read.inputs, old.inputs));
}
