import { PurlinError, redirectReferences, referencedUrns, type ResourceState, type Urn } from "@purlin/model";
import { isAwaiting } from "../context/control.js";
import type { Goal } from "../decide/goal.js";
import type { Slot } from "../ledger/slot.js";
import type { Declaration, Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";

/** A goal whose place is settled: it has its old entry to itself, and all that it refers to has finished. */
export interface Claim {
  readonly goal: Goal;
  readonly old: Slot | undefined;
  readonly declaration: Declaration;
  /** Something that the goal refers to, and that this operation leaves without an object. */
  readonly missing: Urn | undefined;
}

/** What an operation does with a running program. */
export interface ProgramFlow {
  readonly declare: (goal: Goal) => Promise<Outcome>;
  /** The rest of the operation. It runs only if the program got to its end. */
  readonly afterwards: () => Promise<void>;
}

/** Resolves the identity of a resource, and lets `act` decide the rest. A failure is an outcome, and is reported. */
export function declare(
  run: Pick<Run, "control" | "declarations" | "ledger" | "reporter" | "scope">,
  goal: Goal,
  act: (claim: Claim) => Promise<Outcome>,
): Promise<Outcome> {
  const { control, declarations, ledger } = run;
  const { urn } = goal.wanted;
  const old = ledger.liveOf([urn, ...(goal.aliases ?? [])]);
  const needs = new Map([...referencedUrns(goal.wanted)].map((needed) => [needed, declarations.find(needed)]));
  if (ledger.live(urn)?.state.viewOf)
    throw new PurlinError("DUPLICATE_URN", `${urn} is the URN of a view`, { hint: "Choose another name." });
  const [declaration, settle] = declarations.open(goal.wanted, goal.aliases ?? [], old?.state.urn);
  run.scope.consider(goal.wanted, old?.state.urn);
  run.reporter.redactor.addResource(goal.wanted);

  async function proceed(): Promise<Outcome> {
    const outcomes = new Map<Urn, Outcome>();
    for (const [needed, other] of needs) if (other) outcomes.set(needed, await other.settled);
    while (old?.busy) await old.busy;
    const release = old?.occupy();
    if (old) markClaimed(run, old, urn);
    let outcome: Outcome;
    try {
      control.assertRunning(urn);
      const wanted = withSettledReferences(run, goal.wanted, outcomes);
      const results = [...outcomes.values()];
      const blockers = results.filter(({ result }) => result === "failed" || result === "skipped");
      const missing = results.find(({ result }) => result === "absent")?.state.urn;
      const blocker = blockers.find((other) => !other.isAwaiting) ?? blockers[0];
      outcome = blocker
        ? skip(run, goal.wanted, blocker)
        : await control.spans.resource(wanted, () => act({ goal: { ...goal, wanted }, old, declaration, missing }));
    } catch (error) {
      control.fail(error, urn);
      outcome = { result: "failed", state: goal.wanted, isAwaiting: isAwaiting(error) };
    }
    if (old && (outcome.result === "failed" || outcome.result === "skipped")) old.leftBecause = "failed";
    release?.();
    endReplacement(run, urn, old, outcome);
    settle(outcome);
    return outcome;
  }
  return control.track(proceed());
}

function skip({ reporter }: Pick<Run, "reporter">, state: ResourceState, blocker: Outcome): Outcome {
  const why = blocker.isAwaiting ? "is not ready yet" : "did not succeed";
  reporter.log("warning", `skipped, because ${blocker.state.urn} ${why}`, { urn: state.urn });
  return { result: "skipped", state, isAwaiting: blocker.isAwaiting === true };
}

function markClaimed({ control }: Pick<Run, "control">, old: Slot, urn: Urn): void {
  old.claimedBy = urn;
  if (old.state.urn === urn || !control.awaitsReplacement(old.state.urn)) return;
  control.expectReplacement(urn);
  control.endReplacement(old.state.urn);
}

/** If a deleted object could not be created again, the run does not wait for the deleted objects that rest on it. */
function endReplacement(
  { control, ledger, declarations }: Pick<Run, "control" | "ledger" | "declarations">,
  urn: Urn,
  old: Slot | undefined,
  { result }: Outcome,
): void {
  if (old && result === "failed" && control.awaitsReplacement(urn)) {
    for (const { state } of ledger.graph.allDependents(old))
      if (!declarations.find(state.urn)) control.endReplacement(state.urn);
  }
  control.endReplacement(urn);
}

/** An untargeted resource stays under its old URN, and state cannot refer to what the program never declared. */
function withSettledReferences(
  run: Pick<Run, "reporter">,
  wanted: Goal["wanted"],
  outcomes: ReadonlyMap<Urn, Outcome>,
): Goal["wanted"] {
  const undeclared = new Set<Urn>();
  const redirected: ResourceState = redirectReferences(wanted, (urn, kind) => {
    const outcome = outcomes.get(urn);
    if (outcome) return outcome.state.urn;
    if (kind !== "parent" && kind !== "provider") return void undeclared.add(urn);
    throw new PurlinError("RESOURCE_UNKNOWN", `its ${kind} ${urn} is not declared by this program`, {
      hint: "A parent or a provider has to be a resource of the same stack.",
    });
  });
  for (const urn of undeclared) {
    run.reporter.log("warning", `it depends on ${urn}, which this program has not declared`, { urn: wanted.urn });
  }
  return { ...redirected, inputs: wanted.inputs };
}
