import { PurlinError, type ResourceState } from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import type { Goal } from "../decide/goal.js";
import { analyzeStack, analyzeState } from "../flows/analyze.js";
import { importResources } from "../flows/import-command.js";
import { importThroughProgram } from "../flows/import-program.js";
import { observe } from "../flows/observe.js";
import { closeComponents } from "../flows/outputs.js";
import { recoverPendingCreates } from "../flows/pending-creates.js";
import { read } from "../flows/read.js";
import { refreshAll } from "../flows/refresh-all.js";
import { register } from "../flows/register.js";
import { sweep } from "../flows/sweep.js";
import { orderLiveEntriesFirst } from "../ledger/live-order.js";
import type { Slot } from "../ledger/slot.js";
import { evaluate } from "../program/evaluate.js";
import type { Language } from "../program/language.js";
import type { LaunchContext } from "../providers/launch.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import type { Settings } from "../context/settings.js";

export interface OperationContext {
  readonly launching: LaunchContext;
  readonly language: Language | undefined;
  readonly isStale: (state: ResourceState) => boolean;
}

export function runsProgram({ operation, options }: Settings): boolean {
  return operation === Operation.OPERATION_UPDATE || options.runProgram;
}

export async function operate(run: Run, context: OperationContext): Promise<void> {
  const { operation } = run.settings;
  run.scope.assertReplacesMatched();
  await recoverPendingCreates(
    run,
    operation === Operation.OPERATION_UPDATE || operation === Operation.OPERATION_DESTROY,
  );
  const ordered = orderLiveEntriesFirst(run.ledger);
  if (ordered) run.ledger.rewrite(run.ledger.pendingCreates, () => ordered);
  switch (operation) {
    case Operation.OPERATION_UPDATE:
      return update(run, context);
    case Operation.OPERATION_DESTROY:
      return overState(run, context, async () => {
        if (run.settings.options.refresh) await refreshAll(run, () => true, false);
        if (!run.control.failed) await sweep(run);
      });
    case Operation.OPERATION_REFRESH:
      return overState(run, context, () => refreshAll(run, () => true, true));
    case Operation.OPERATION_IMPORT:
      return runImport(run, context);
    case Operation.OPERATION_ANALYZE:
      return analyzeState(run);
    default:
      throw new PurlinError("INVALID_REQUEST", "the request names no operation");
  }
}

async function update(run: Run, { launching, language, isStale }: OperationContext): Promise<void> {
  const { refresh, runProgram } = run.settings.options;
  // With --run-program each resource is read when the program declares it, with the program's providers.
  const inline = refresh && runProgram;
  const first = (slot: Slot): boolean => !inline && (refresh || isStale(slot.state));
  if (run.ledger.base.some(first)) {
    await refreshAll(run, first, false);
    if (run.control.failed || run.control.halted) return;
    run.ledger.rebase();
  }
  // What an earlier update has deleted for a replacement is as urgent as what this one deletes.
  for (const { state } of run.settings.dryRun ? [] : run.ledger.base) {
    if (state.pendingReplacement && !state.delete && run.scope.includes(state.urn))
      run.control.expectReplacement(state.urn);
  }
  const declare = (goal: Goal): Promise<Outcome> => (goal.wanted.external ? read : register)(run, goal);
  async function afterwards(): Promise<void> {
    const unmatched = run.control.failed ? undefined : reportUnmatched(run);
    if (inline) await refreshAll(run, (slot) => !slot.claimedBy, false);
    await sweep(run);
    // Only now, so that no replacement is left with both of its objects.
    if (unmatched) throw unmatched;
    if (!run.control.failed && !run.control.halted) await analyzeStack(run);
  }
  if (language) await evaluate(run, { launching, language, declare, afterwards });
}

async function runImport(run: Run, { launching, language }: OperationContext): Promise<void> {
  if (language) return evaluate(run, { launching, language, ...importThroughProgram(run) });
  await importResources(run);
  closeComponents(run);
}

/** An operation on what the state has. A program, if it runs, only brings it up to date on options. */
async function overState(
  run: Run,
  { launching, language }: OperationContext,
  work: () => Promise<void>,
): Promise<void> {
  const afterwards = async (): Promise<void> => {
    const unmatched = reportUnmatched(run);
    if (unmatched) throw unmatched;
    await work();
  };
  return language
    ? evaluate(run, { launching, language, declare: (goal) => observe(run, goal), afterwards })
    : afterwards();
}

/** Warns of the patterns that have matched nothing, and gives the error to end with if one of them calls for that. */
function reportUnmatched({ scope, reporter }: Pick<Run, "scope" | "reporter">): PurlinError | undefined {
  const { error, warnings } = scope.findUnmatched();
  for (const { message, code, hint } of warnings) reporter.log("warning", message, { code, hint });
  return error;
}
