import { present, type ResourceState } from "@purlin/model";
import type { Change } from "../decide/change.js";
import type { Slot } from "../ledger/slot.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { create } from "../steps/create.js";
import { isProtected, protectedError } from "../steps/delete.js";
import { followersOf } from "../steps/succession.js";
import { deleteFirst } from "./chain.js";
import type { Checker } from "./checker.js";
import type { Claim } from "./declare.js";
import { untargetedVictim } from "./untargeted.js";

export async function replace(run: Run, claim: Claim, old: Slot, checker: Checker, change: Change): Promise<Outcome> {
  const { wanted, importId, deleteBeforeReplace } = claim.goal;
  const { pendingReplacement, external } = old.state;
  assertReplaceable(run, old, wanted);
  // Without the old inputs, so that the provider draws a new name.
  const next = { ...wanted, inputs: await checker.check(wanted.inputs), ...present({ importID: importId }) };
  const providerPrefers = change.diff?.deleteBeforeReplace ?? (await checker.lifecycle.deletesFirst?.());
  const step = { ...change, old: old.state, new: next };
  const creation = { ...step, op: "create-replacement" } as const;
  run.plan.permit(step);
  claim.declaration.replaced = true;

  const preferred = providerPrefers || checker.naming?.deleteBeforeReplace === true;
  if (!pendingReplacement && !external && (deleteBeforeReplace ?? preferred))
    await deleteFirst(run, old, change.reason);
  run.reporter.begin(step);
  try {
    const outcome = await create(run, checker.lifecycle, creation, old);
    run.reporter.finish({ ...step, new: outcome.state });
    return outcome;
  } catch (error) {
    run.reporter.failed(step);
    throw error;
  }
}

/** Deleting the old object also ends the objects that are `deletedWith` it, so those have to be ours to replace. */
export function assertReplaceable(run: Run, old: Slot, wanted: ResourceState): void {
  const { urn, pendingReplacement, external } = old.state;
  if (pendingReplacement || external) return;
  if (isProtected(run, old.state) && (wanted.protect || wanted.external))
    throw protectedError(old.state, "this change would replace it");
  for (const { state, busy } of followersOf(run, old)) {
    if (state.deletedWith !== urn || busy) continue;
    if (isProtected(run, state))
      throw protectedError(state, `it would be deleted along with ${urn}, which is being replaced`);
    if (!run.scope.includes(state.urn)) throw untargetedVictim(run, state, old.state);
  }
}
