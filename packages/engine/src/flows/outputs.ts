import { mapValues, type PropertyMap, PurlinError, STACK_TYPE, type Urn } from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import { isGiven } from "../decide/object-identity.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { withDeclaredSecrets } from "../secrets/texts.js";
import { runAfterHooks } from "../steps/conclude.js";
import { findDoubt } from "./completeness.js";
import { withLastKnown } from "./known-values.js";

/** Ends the step of a component. The stack's own outputs wait until it is known whether the run has succeeded. */
export async function registerOutputs(run: Run, urn: Urn, given: PropertyMap): Promise<void> {
  const declaration = run.declarations.find(urn);
  if (!declaration)
    throw new PurlinError("RESOURCE_UNKNOWN", `the program gives outputs to ${urn}, which it has not declared`);
  const outcome = await declaration.settled;
  if (outcome.state.custom) return;
  const outputs = withDeclaredSecrets(given, outcome.state);
  run.reporter.redactor.addSecretsIn(outputs, urn);
  for (const [key, value] of outcome.state.type === STACK_TYPE ? Object.entries(outputs) : []) {
    const refusal = run.unreadable.findInOutput(key, value);
    if (refusal && run.settings.operation === Operation.OPERATION_UPDATE) throw refusal;
  }
  const isFirst = !declaration.outputs;
  declaration.outputs = outputs;
  if (outcome.state.type === STACK_TYPE) return;
  record(run, outcome, outputs);
  if (isFirst && outcome.step && outcome.slot) await runAfterHooks(run, { ...outcome.step, new: outcome.slot.state });
}

/** Ends the steps that are still open. If the program may have stopped short, the stack keeps the outputs that it did not get to. */
export function closeComponents(run: Run): void {
  const isPartial = findDoubt(run) !== undefined;
  for (const { outcome, outputs } of run.declarations.all().reverse()) {
    if (!outcome || outcome.state.custom || (outputs && outcome.state.type !== STACK_TYPE)) continue;
    record(
      run,
      outcome,
      outputs && isPartial ? { ...outcome.state.outputs, ...withoutBlanks(outputs, outcome.state.outputs) } : outputs,
    );
  }
}

function record(run: Run, { slot, step }: Outcome, outputs: PropertyMap | undefined): void {
  if (!slot) return;
  if (outputs) run.ledger.edit(slot, { ...slot.state, outputs: withLastKnown(run, outputs, slot.state.outputs) });
  if (step) run.reporter.outputs({ ...step, new: slot.state });
}

/** An SDK that cannot mark an output as unknown gives null, or in Go an empty text. */
function withoutBlanks(outputs: PropertyMap, old: PropertyMap = {}): PropertyMap {
  return mapValues(outputs, (value, key) => (isGiven(value) || !Object.hasOwn(old, key) ? value : undefined));
}
