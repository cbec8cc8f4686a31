import { isProviderType, PurlinError, type ResourceState, STACK_TYPE, type Urn } from "@purlin/model";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import type { Claim } from "./declare.js";

/** Nothing can be deployed without the stack's root and its providers, so those need no `--target`. */
export function isInScope({ scope }: Pick<Run, "scope">, { goal: { wanted }, missing }: Claim): boolean {
  if (wanted.type === STACK_TYPE || scope.includes(wanted.urn)) return true;
  return isProviderType(wanted.type) && !missing && !scope.excludes(wanted.urn);
}

/** Leaves a resource as it is, in state too. */
export function leaveAlone(run: Pick<Run, "cycles" | "reporter">, { goal, old }: Claim): Outcome {
  if (!old || old.removed) return { result: "absent", state: goal.wanted };
  const { state } = old;
  old.leftBecause = "untargeted";
  run.cycles.keep(state.urn);
  run.reporter.pass({ op: "same", old: state, new: state, reason: { kind: "untargeted" } });
  return { result: state.pendingReplacement ? "absent" : "done", state };
}

/** Checks that a goal may be recorded beside the resources that are left alone. */
export function admit(run: Pick<Run, "cycles" | "plan" | "scope">, { goal: { wanted }, old, missing }: Claim): void {
  if (missing) throw missingDependency(run, wanted.urn, missing);
  run.cycles.admit(wanted, old?.state.urn);
  run.plan.admit(wanted);
}

export function outOfScopeHint({ scope }: Pick<Run, "scope">, urn: Urn): string {
  return scope.excludes(urn) ? `Stop excluding ${urn}.` : `Add --target '${urn}', or --target-dependents.`;
}

function missingDependency({ scope }: Pick<Run, "scope">, urn: Urn, missing: Urn): PurlinError {
  return new PurlinError(
    "TARGET_NEEDS_CREATE",
    `${urn} needs ${missing}, which does not exist and is left out of this update`,
    {
      hint: scope.excludes(missing) ? "Stop excluding it, or add --exclude-dependents." : `Add --target '${missing}'.`,
    },
  );
}

export function untargetedDependent(
  run: Pick<Run, "scope">,
  dependent: ResourceState,
  cause: ResourceState,
): PurlinError {
  return new PurlinError(
    "TARGET_HAS_DEPENDENTS",
    `replacing ${cause.urn} would delete ${dependent.urn}, which is left out of this update`,
    {
      hint: outOfScopeHint(run, dependent.urn),
    },
  );
}
