import { createUrn, parseUrn, PurlinError, type ResourceState, type StepOp, type Urn } from "@purlin/model";
import { fromWireProperties } from "@purlin/protocol";
import { type ViewStep, ViewStep_Status } from "@purlin/protocol/pulumi/resource_status";
import { echoesOf, withSecretsFrom } from "../decide/secret-marks.js";
import type { Slot } from "../ledger/slot.js";
import { fromWireDetails } from "../providers/wire-diff.js";
import type { Run } from "../run/run.js";

/** By their numbers, from 1. */
const VIEW_OPS: readonly StepOp[] = [
  ...["same", "create", "update", "delete", "replace", "create-replacement", "delete-replaced", "read"],
  ...[
    "read-replacement",
    "refresh",
    "discard",
    "discard-replaced",
    "remove-pending-replace",
    "import",
    "import-replacement",
  ],
] as StepOp[];

export function oldViewsOf({ ledger }: Pick<Run, "ledger">, owner: Slot | undefined): ResourceState[] {
  return owner?.age === "Old" ? ledger.viewsOf(owner.initial.urn).map((view) => view.initial) : [];
}

/** Records what a provider did to the views of `owner`, which must be on record itself. */
export function recordViews(
  run: Pick<Run, "control" | "ledger" | "reporter">,
  owner: ResourceState,
  formerOwner: Slot | undefined,
  steps: readonly ViewStep[],
): void {
  const { ledger, reporter } = run;
  const key = (type: string, name: string): string => JSON.stringify([type, name]);
  const known = (formerOwner ? ledger.viewsOf(formerOwner.initial.urn) : []).filter((view) => !view.removed);
  const views = new Map(known.map((view) => [key(view.state.type, parseUrn(view.state.urn).name), view]));

  for (const step of steps) {
    const { type, name } = step;
    const op = VIEW_OPS[step.op - 1] ?? "same";
    const urn = createUrn({ ...parseUrn(owner.urn), type, name, parent: owner.urn });
    // A call that is repeated reports its views again.
    const recorded = ledger.successorOf(urn);
    const slot =
      views.get(key(type, name)) ?? (recorded?.state.viewOf === owner.urn && !recorded.removed ? recorded : undefined);
    const next = step.new && viewState(urn, owner, step);
    if (next) reporter.learnSecrets(next);
    const diff = {
      changed: true,
      changedKeys: step.diffs,
      replaceKeys: step.keys,
      detailed: step.hasDetailedDiff ? fromWireDetails(step.detailedDiff) : undefined,
    };
    const shown = next ? { op, diff, old: slot?.state, new: next } : slot && { op, diff, old: slot.state };
    if (step.status !== ViewStep_Status.OK || step.error) {
      reporter.log("error", step.error || `the ${op} of this view failed`, { urn });
      if (step.status !== ViewStep_Status.PARTIAL_FAILURE) continue;
    }
    if (next && !slot && (ledger.successorOf(urn) ?? ledger.live(urn))?.removed === false) {
      run.control.fail(new PurlinError("DUPLICATE_URN", `the view ${urn} has the URN of another resource`), owner.urn);
      continue;
    }
    if (shown) reporter.pass(op === "refresh" ? { ...shown, op: next ? "same" : "delete" } : shown);
    if (next) {
      views.set(key(type, name), ledger.add(next, { superseding: slot }));
    } else if (slot && (slot.age === "Old" || op !== "delete-replaced")) {
      ledger.remove(slot);
      views.delete(key(type, name));
    }
  }
}

/** Views belong to the live entry of their owner, and go when that does. */
export function removeViews({ ledger, reporter }: Pick<Run, "ledger" | "reporter">, owner: Slot): void {
  const { urn } = owner.initial;
  const hasOtherEntry =
    ledger.successorOf(urn) ?? ledger.graph.entriesOf(urn).find((other) => other !== owner && !other.removed);
  if (owner.age === "New" || (owner.initial.delete && hasOtherEntry)) return;
  for (const view of ledger.viewsOf(urn).toReversed()) {
    if (view.removed) continue;
    reporter.pass({ op: "delete", old: view.state });
    ledger.remove(view);
  }
}

function viewState(urn: Urn, owner: ResourceState, { type, new: view }: ViewStep): ResourceState {
  const ownerSecrets = echoesOf(owner);
  const [inputs = {}, outputs = {}] = [view?.inputs, view?.outputs]
    .map((struct) => fromWireProperties(struct))
    .map((values) => ownerSecrets?.mark(values) ?? values);
  const marked = { inputs, outputs: withSecretsFrom({ urn, inputs }, outputs) };
  return { urn, type, custom: false, parent: owner.urn, viewOf: owner.urn, ...marked };
}
