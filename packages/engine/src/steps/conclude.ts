import type { Step } from "../events/step.js";
import type { Slot } from "../ledger/slot.js";
import type { Lifecycle } from "../providers/provider.js";
import type { Outcome } from "../run/declarations.js";
import { persist, type Run } from "../run/run.js";

/** Ends a step whose outcome is on record in `slot`. A component's step stays open until it has its outputs. */
export async function conclude(
  run: Pick<Run, "control" | "hooks" | "ledger" | "reporter">,
  lifecycle: Lifecycle,
  begun: Step,
  slot: Slot,
): Promise<Outcome> {
  const { state } = slot;
  const step = { ...begun, new: state };
  lifecycle.adopt?.(state, begun.old);
  run.reporter.count(step);
  if (!state.custom) return { result: "done", state, slot, step };
  try {
    await runAfterHooks(run, step);
  } catch (error) {
    const isProvisioned = state.resourceHooks?.AfterCreate?.some((name) => run.hooks.provisioners.has(name));
    if (isProvisioned && step.op !== "update") {
      run.ledger.edit(slot, { ...state, taint: true });
      await persist(run);
    }
    throw error;
  }
  run.reporter.outputs(step);
  return { result: "done", state, slot };
}

export async function runAfterHooks({ hooks }: Pick<Run, "hooks">, step: Step & { new: object }): Promise<void> {
  if (step.op === "update") await hooks.run("AfterUpdate", step);
  if (step.op === "create" || step.op === "create-replacement")
    await hooks.run("AfterCreate", { op: step.op, new: step.new });
}
