// `--run-program` in a refresh or a destroy. The program supplies fresh provider config, options and hooks, and
// nothing else: no entry is added, renamed or moved, so the state cannot lose its shape.
import { randomUUID } from "node:crypto";
import {
  applyIgnoreChanges,
  carrySecrets,
  containsUnknowns,
  hasObject,
  isProviderType,
  isPurlinError,
  messageOf,
} from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import { replacingPaths } from "../decide/diff.js";
import { type Goal, withBehaviourOf } from "../decide/goal.js";
import { withSecretOutputs } from "../decide/secret-marks.js";
import { withoutInternal } from "../providers/package-spec.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { refresh } from "../steps/refresh.js";
import { Checker } from "./checker.js";
import { type Claim, declare } from "./declare.js";
import { readForProgram } from "./read.js";
import { isInScope } from "./untargeted.js";

export function observe(run: Run, goal: Goal): Promise<Outcome> {
  const { type, external } = goal.wanted;
  const act = isProviderType(type) ? observeProvider : external ? observeRead : observeResource;
  return declare(run, goal, (claim) => act(run, claim));
}

/** The program gets what the object is now. One that is gone must not keep the stack from being destroyed or refreshed. */
async function observeRead(run: Run, claim: Claim): Promise<Outcome> {
  await observeResource(run, claim);
  try {
    return await readForProgram(run, claim);
  } catch (error) {
    const { urn } = claim.goal.wanted;
    if (!claim.old && !isPurlinError(error, "RESOURCE_NOT_FOUND")) throw error;
    run.reporter.log("warning", `it cannot be read, so nothing that rests on it is used: ${messageOf(error)}`, { urn });
    return { result: "absent", state: claim.old?.state ?? claim.goal.wanted };
  }
}

async function observeResource(run: Run, claim: Claim): Promise<Outcome> {
  const {
    goal: { wanted },
    old,
  } = claim;
  const { operation, options } = run.settings;
  if (!old) return { result: wanted.custom ? "absent" : "done", state: wanted };
  if (!isInScope(run, claim)) return { result: old.state.pendingReplacement ? "absent" : "done", state: old.state };

  const inputs = carrySecrets(old.state.inputs ?? {}, wanted.inputs);
  run.ledger.edit(old, withSecretOutputs({ ...withBehaviourOf(old.state, wanted), inputs }));
  if (hasObject(old.state) && !old.state.pendingReplacement && wanted.provider && run.providers.has(wanted.provider)) {
    // A provider for another region would report the object as gone.
    if (!(await run.providers.moveReplaces(old.state.provider, wanted.provider))) old.actingProvider = wanted.provider;
  }
  const refreshing = operation === Operation.OPERATION_REFRESH;
  if (refreshing || options.refresh) await refresh(run, old, refreshing);
  if (old.removed || old.state.pendingReplacement) return { result: "absent", state: wanted };
  return { result: "done", state: old.state, ...(refreshing && { slot: old }) };
}

async function observeProvider(run: Run, claim: Claim): Promise<Outcome> {
  const {
    goal: { wanted },
    old,
    missing,
  } = claim;
  const isUnreadable = run.unreadable.findInInputs(wanted, wanted.inputs, old?.state.inputs);
  if (missing || isUnreadable || containsUnknowns(wanted.inputs) || !isInScope(run, claim)) {
    return old ? { result: "done", state: old.state } : { result: "absent", state: wanted };
  }
  const checker = await Checker.open(run, claim.goal);
  const olds = old?.state.inputs;
  const given = olds ? applyIgnoreChanges(wanted.inputs, olds, wanted.ignoreChanges ?? []) : wanted.inputs;
  const inputs = await checker.check(given, olds, old?.state.outputs);
  const config = { inputs, outputs: withoutInternal(inputs) };
  const fits =
    old &&
    old.state.type === wanted.type &&
    replacingPaths(await checker.diff(old.state, { ...wanted, inputs })).length === 0;
  const state = fits
    ? { ...withBehaviourOf(old.state, wanted), ...config }
    : { ...wanted, ...config, id: randomUUID() };
  if (fits) run.ledger.edit(old, state);
  checker.lifecycle.adopt?.(state, undefined);
  return { result: "done", state };
}
