import { hasObject, messageOf, type PendingOperation, type PropertyValue, type ResourceState } from "@purlin/model";
import { type Step, subjectOf } from "../events/step.js";
import { InDoubtError } from "../providers/provider.js";
import { Halted, isAwaiting } from "../context/control.js";
import { persist, type Run } from "../run/run.js";

const MAX_RETRIES = 100;

/** Runs a step as one of the parallel operations. `work` reports its own end. */
export function perform<T>(
  run: Pick<Run, "control" | "plan" | "reporter">,
  step: Step,
  work: (freeSlot: () => void) => Promise<T>,
): Promise<T> {
  const { urn } = subjectOf(step);
  return run.control.limit(urn, async (freeSlot) => {
    run.plan.permit(step);
    run.reporter.begin(step);
    try {
      return await run.control.spans.step(urn, step.op, () => work(freeSlot));
    } catch (error) {
      run.reporter.failed(step, error);
      throw error;
    }
  });
}

/** Makes the intent durable, and only then calls the provider. The caller records the outcome under `operation`. */
export async function mutate<T>(
  run: Pick<Run, "control" | "ledger">,
  intent: PendingOperation<PropertyValue>,
  call: () => Promise<T>,
): Promise<{ operation: number | undefined; result: T }> {
  if (!hasObject(intent.resource)) return { operation: undefined, result: await call() };
  const operation = run.ledger.begin(intent);
  await persist(run);
  try {
    run.control.assertRunning(intent.type === "creating" ? intent.resource.urn : undefined);
    return { operation, result: await call() };
  } catch (error) {
    if (!(error instanceof InDoubtError)) {
      run.ledger.abandon(operation);
      await persist(run);
    }
    throw error;
  }
}

/**
 * Waits until the outcome that has just been recorded is durable. `freeSlot` lets the next step begin meanwhile, so that
 * its intent shares the write. That intent is later in the journal, so its call still cannot start before this outcome
 * is durable, and no more than `--parallel` operations are ever in doubt.
 */
export function persistOutcome(
  run: Pick<Run, "control" | "ledger">,
  { resourceHooks }: ResourceState,
  freeSlot: (() => void) | undefined,
): Promise<void> {
  const durable = persist(run);
  // A hook that is still to run counts as part of the operation, and its failure has to stop the next one.
  if (!resourceHooks) freeSlot?.();
  return durable;
}

/** Repeats a failed attempt for as long as the resource's error hooks ask for it. */
export async function withRetries<T>(
  run: Pick<Run, "control" | "hooks" | "reporter" | "settings">,
  step: Step,
  operation: "create" | "update" | "delete",
  attempt: () => Promise<T>,
): Promise<T> {
  const errors: string[] = [];
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      const isFailure = !(error instanceof InDoubtError || error instanceof Halted || isAwaiting(error));
      if (!isFailure || run.control.halted || run.settings.dryRun) throw error;
      errors.unshift(messageOf(error));
      if (errors.length > MAX_RETRIES || !(await run.hooks.wantRetry(step, operation, errors))) throw error;
      run.reporter.log("warning", `trying the ${operation} again after: ${errors[0]}`, { urn: subjectOf(step).urn });
    }
  }
}
