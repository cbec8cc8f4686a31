import {
  containsUnknowns,
  getOwn,
  mapValues,
  type PropertyMap,
  PurlinError,
  STACK_TYPE,
  type Urn,
} from "@purlin/model";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { withDeclaredSecrets } from "../secrets/texts.js";
import { runAfterHooks } from "../steps/conclude.js";

/** Ends the step of a component. The stack's own outputs wait until it is known whether the run has succeeded. */
export async function registerOutputs(run: Run, urn: Urn, given: PropertyMap): Promise<void> {
  const declaration = run.declarations.find(urn);
  if (!declaration)
    throw new PurlinError("RESOURCE_UNKNOWN", `the program gives outputs to ${urn}, which it has not declared`);
  const outcome = await declaration.settled;
  if (outcome.state.custom) return;
  const outputs = withDeclaredSecrets(given, outcome.state);
  run.reporter.redactor.addSecretsIn(outputs, urn);
  const isFirst = !declaration.outputs;
  declaration.outputs = outputs;
  if (outcome.state.type === STACK_TYPE) return;
  record(run, outcome, outputs);
  if (isFirst && outcome.step && outcome.slot) await runAfterHooks(run, { ...outcome.step, new: outcome.slot.state });
}

/** Ends the steps that are still open. After a failure the stack keeps the outputs that the program did not get to. */
export function closeComponents(run: Run): void {
  const failed = run.control.failed || run.control.interrupted;
  for (const { outcome, outputs } of run.declarations.all().reverse()) {
    if (!outcome || outcome.state.custom || (outputs && outcome.state.type !== STACK_TYPE)) continue;
    record(run, outcome, outputs && failed ? { ...outcome.state.outputs, ...withoutNulls(outputs) } : outputs);
  }
}

function record({ ledger, reporter, settings }: Run, { slot, step }: Outcome, outputs: PropertyMap | undefined): void {
  if (!slot) return;
  if (outputs) {
    // An output of a resource that was left out is unknown even now. The last known value serves better.
    const known = mapValues(outputs, (value, key) =>
      settings.dryRun || !containsUnknowns(value) ? value : getOwn(slot.state.outputs, key),
    );
    ledger.edit(slot, { ...slot.state, outputs: known });
  }
  if (step) reporter.outputs({ ...step, new: slot.state });
}

function withoutNulls(outputs: PropertyMap): PropertyMap {
  return mapValues(outputs, (value) => value ?? undefined);
}
