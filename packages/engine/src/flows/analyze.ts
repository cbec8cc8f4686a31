import type { ResourceState } from "@purlin/model";
import type { Subject } from "../policy/wire.js";
import type { Run } from "../run/run.js";

function subjectOf({ providers }: Pick<Run, "providers">, state: ResourceState): Subject {
  return { state, provider: providers.stateOf(state.provider), aliases: state.aliases };
}

function liveEntries({ ledger }: Pick<Run, "ledger">): ResourceState[] {
  return (ledger.snapshot().resources ?? []).filter((state) => !state.delete);
}

/** Shows the stack rules what an update has left, or what a preview expects it to leave. */
export async function analyzeStack(run: Pick<Run, "ledger" | "policies" | "providers">): Promise<void> {
  if (!run.policies.isEmpty) await run.policies.conclude(liveEntries(run).map((state) => subjectOf(run, state)));
}

/** Checks the state as it is against all the rules, with no program and no provider. */
export async function analyzeState(run: Pick<Run, "control" | "ledger" | "policies" | "providers">): Promise<void> {
  const managed = liveEntries(run).filter((state) => !state.external);
  const review = (state: ResourceState): Promise<unknown> =>
    run.control.track(
      run.control.limit(state.urn, () =>
        run.policies.review(subjectOf(run, state), state.inputs ?? {}, { keepsInputs: true }),
      ),
    );
  await Promise.all(managed.map(review));
  await analyzeStack(run);
}
