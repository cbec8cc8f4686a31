import { present } from "@purlin/model";
import type { Change } from "../decide/change.js";
import type { Slot } from "../ledger/slot.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { create } from "../steps/create.js";
import { deleteFirst } from "./chain.js";
import type { Checker } from "./checker.js";
import type { Claim } from "./declare.js";
import { assertNotDeletedUnawares, assertNotImported, assertReplaceable, retainOldObjects } from "./protection.js";

export async function replace(run: Run, claim: Claim, old: Slot, checker: Checker, change: Change): Promise<Outcome> {
  const { goal } = claim;
  const { wanted, importId, deleteBeforeReplace } = goal;
  const { pendingReplacement, external } = old.state;
  assertReplaceable(run, old, wanted);
  assertNotImported(run, goal, old);
  assertNotDeletedUnawares(run, goal, old);
  const { inputs, record } = await checker.checkNew();
  const next = { ...wanted, inputs, ...present({ importID: importId }) };
  const providerPrefers = change.diff?.deleteBeforeReplace ?? (await checker.lifecycle.deletesFirst?.());
  const preferred = providerPrefers || checker.naming?.deleteBeforeReplace === true;
  const deletesFirst = !pendingReplacement && !external && (deleteBeforeReplace ?? preferred);
  run.plan.permit({ ...change, old: old.state, new: next });
  retainOldObjects(run, wanted, [old]);
  const step = {
    ...change,
    old: old.state,
    new: next,
    deletesFirst: deletesFirst || old.deletedFirstBecause !== undefined,
  };
  claim.declaration.replaced = true;
  claim.declaration.changedFrom = old.state;

  if (deletesFirst) await deleteFirst(run, old, next, change.reason);
  run.reporter.begin(step);
  try {
    const outcome = await create(run, checker.lifecycle, { ...step, op: "create-replacement" }, { old, record });
    run.reporter.finish({ ...step, new: outcome.state });
    return outcome;
  } catch (error) {
    run.reporter.failed(step, error);
    throw error;
  }
}
