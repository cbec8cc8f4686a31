import { applyIgnoreChanges, carrySecrets, containsSecrets, present, type Urn } from "@purlin/model";
import { type Change, decideChange, forcedReplacement, needsImport } from "../decide/change.js";
import { carryOver, type Goal, without } from "../decide/goal.js";
import { withSecretOutputs } from "../decide/secret-marks.js";
import type { Slot } from "../ledger/slot.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { create } from "../steps/create.js";
import { refresh } from "../steps/refresh.js";
import { same, update } from "../steps/update.js";
import { Checker } from "./checker.js";
import { type Claim, declare } from "./declare.js";
import { adopt } from "./import.js";
import { withKnownValues } from "./known-values.js";
import { retainOldObjects } from "./protection.js";
import { replace } from "./replace.js";
import { admit, isInScope, leaveAlone } from "./untargeted.js";

/** Brings one resource to what the program asks for. */
export function register(run: Run, goal: Goal): Promise<Outcome> {
  return declare(run, goal, async (claim) => {
    if (!isInScope(run, claim)) return leaveAlone(run, claim);
    admit(run, claim);
    if (goal.wanted.retainOnDelete) {
      const entries = [goal.wanted.urn, ...(goal.aliases ?? [])].flatMap((urn) => run.ledger.entriesOf(urn));
      retainOldObjects(
        run,
        goal.wanted,
        entries.filter(({ state, busy }) => state.delete && !busy),
      );
    }
    const { refresh: refreshFirst, runProgram } = run.settings.options;
    if (claim.old && refreshFirst && runProgram) await refresh(run, claim.old, false);
    try {
      return await converge(run, claim.old?.removed ? { ...claim, old: undefined } : claim);
    } finally {
      markSecretsOfOld(run, claim);
    }
  });
}

/** An old entry that stays, as replaced or after a failure, may have a value that the program has now made secret. */
function markSecretsOfOld({ ledger }: Pick<Run, "ledger">, { goal: { wanted }, old }: Claim): void {
  if (!old || old.removed || !containsSecrets(wanted.inputs)) return;
  ledger.edit(old, withSecretOutputs({ ...old.state, inputs: carrySecrets(old.state.inputs ?? {}, wanted.inputs) }));
}

export async function converge(run: Run, given: Claim): Promise<Outcome> {
  const { old } = given;
  const goal = withKnownValues(run, given.goal, old?.state);
  const claim = { ...given, goal };
  const { wanted } = goal;
  const checker = await Checker.open(run, goal);
  if (goal.importId && needsImport(goal.importId, old?.state)) return adopt(run, claim, checker);
  if (!old) {
    const { inputs, record } = await checker.checkNew();
    return create(
      run,
      checker.lifecycle,
      { op: "create", new: { ...wanted, inputs }, reason: { kind: "new" } },
      { record },
    );
  }
  const forced = await mustReplace(run, goal, old);
  if (forced) return replace(run, claim, old, checker, forced);

  const olds = old.state.inputs ?? {};
  const news = applyIgnoreChanges(wanted.inputs, olds, wanted.ignoreChanges ?? []);
  const inputs = await checker.check(news, olds, old.state.outputs ?? {});
  const next = without(carryOver(old.state, { ...wanted, inputs, ...present({ importID: goal.importId }) }), "taint");
  const change = decideChange(old.state, next, await checker.diff(old.state, next));
  if (change.op === "replace") return replace(run, claim, old, checker, change);
  // A provider's keys with two underscores are its own records, and no change of the object.
  if (change.op === "update" && change.diff?.changedKeys.some((key) => !key.startsWith("__")))
    claim.declaration.changedFrom = old.state;
  return (change.op === "same" ? same : update)(run, checker.lifecycle, { ...change, old: old.state, new: next }, old);
}

async function mustReplace(
  run: Pick<Run, "declarations" | "providers" | "scope">,
  { wanted }: Goal,
  old: Slot,
): Promise<Change | undefined> {
  const reason =
    old.deletedFirstBecause ??
    forcedReplacement({
      old: old.state,
      wanted,
      requested: run.scope.mustReplace(wanted.urn),
      tainted: old.initial.taint === true,
      wasReplaced: (urn: Urn) => run.declarations.find(urn)?.replaced === true,
    });
  if (reason) return { op: "replace", reason };
  if (run.declarations.triggered.has(wanted.urn)) return { op: "replace", reason: { kind: "trigger" } };
  const moved = await run.providers.moveReplaces(old.state.provider, wanted.provider);
  return moved ? { op: "replace", reason: { kind: "provider-changed" } } : undefined;
}
