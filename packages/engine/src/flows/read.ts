import { containsUnknowns, present, PurlinError, type ResourceState } from "@purlin/model";
import type { Goal } from "../decide/goal.js";
import type { Step } from "../events/step.js";
import { lacksObject, type Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { now, observed } from "../steps/observed.js";
import { perform } from "../steps/perform.js";
import { readByInputs } from "../steps/read-object.js";
import { standsFor } from "../steps/shared-objects.js";
import { succeed } from "../steps/succession.js";
import { removeViews } from "../steps/views.js";
import { type Claim, declare } from "./declare.js";
import { unknownValueError } from "./known-values.js";
import { assertReplaceable } from "./protection.js";
import { admit, isInScope, leaveAlone } from "./untargeted.js";

/** `Resource.get`: records an object that the stack uses and does not own. Its ID is unset while unknown. */
export function read(run: Run, goal: Goal): Promise<Outcome> {
  return declare(run, goal, async (claim) => {
    // A new read changes no object, and a target may well need it.
    if (!isInScope(run, claim) && (claim.old || claim.missing || !isReadable(run, claim.goal.wanted))) {
      leaveAlone(run, claim);
      return readUntargeted(run, claim);
    }
    admit(run, claim);
    if (!run.settings.dryRun && !isReadable(run, claim.goal.wanted))
      throw unknownValueError("its ID or one of its inputs");
    return readAndRecord(run, claim);
  });
}

/**
 * Reads for the program alone, and records nothing. What cannot be read is absent, so nothing that rests on it is
 * deployed. The program then gets the values on record, since an SDK before 3.265 cannot be told that a read is unknown.
 */
export async function readForProgram(
  run: Pick<Run, "providers" | "reporter" | "unreadable" | "views">,
  { goal: { wanted }, old, missing }: Claim,
): Promise<Outcome> {
  const known = old && !old.removed ? old.state : undefined;
  if (!isReadable(run, wanted) || (missing && !known)) return { result: "absent", state: known ?? wanted };
  // Others refer to the entry that the state has, under the URN that it has there.
  return { result: "done", state: { ...(await readObject(run, wanted)), urn: known?.urn ?? wanted.urn } };
}

async function readUntargeted(
  run: Pick<Run, "ledger" | "providers" | "reporter" | "unreadable" | "views">,
  claim: Claim,
): Promise<Outcome> {
  const { old } = claim;
  const outcome = await readForProgram(run, claim);
  const { id, inputs = {}, outputs = {}, provider } = outcome.state;
  // The entry keeps its references and its ownership, and only learns the new values.
  if (outcome.result === "done" && id && old?.state.external && old.state.provider === provider)
    run.ledger.edit(old, { ...old.state, id, inputs, outputs });
  return outcome;
}

function isReadable({ providers }: Pick<Run, "providers">, { id, inputs = {}, provider = "" }: ResourceState): boolean {
  return id !== undefined && !containsUnknowns(inputs) && providers.has(provider);
}

async function readObject(
  run: Pick<Run, "providers" | "reporter" | "unreadable" | "views">,
  wanted: ResourceState,
): Promise<ResourceState> {
  if (!wanted.id) return { ...wanted, outputs: {} };
  const refusal = run.unreadable.findIn("its ID or one of its inputs", [wanted.id, wanted.inputs ?? {}]);
  if (refusal) throw refusal;
  const seen = await readByInputs(run, wanted);
  if (seen.failure) throw seen.failure.error;
  if (seen.id !== "") return observed(run, wanted, seen);
  throw new PurlinError("RESOURCE_NOT_FOUND", `there is no ${wanted.type} with the ID "${wanted.id}"`, {
    hint: "Check the ID, and the account and region that the provider uses.",
  });
}

function readAndRecord(run: Run, { goal: { wanted }, old, declaration }: Claim): Promise<Outcome> {
  // Reading the very object that the stack owned gives it up. Reading another one leaves the old one to delete.
  const owned = old && !old.state.external ? old : undefined;
  const isAnother = (id: string | undefined): boolean => owned !== undefined && owned.state.id !== id;
  if (owned && isAnother(wanted.id)) assertReplaceable(run, owned, wanted);
  const step: Step = {
    op: isAnother(wanted.id) ? "read-replacement" : "read",
    new: wanted,
    ...present({ old: old?.state }),
  };
  const isUnread = run.settings.dryRun && restsOnMissingObject(run, wanted);
  return perform(run, step, async () => {
    const state = {
      ...(isUnread ? { ...wanted, outputs: {} } : await readObject(run, wanted)),
      created: old?.state.created ?? now(),
      modified: old?.state.modified ?? now(),
    };
    // In another region the same ID is another object.
    const isElsewhere = owned && owned.state.provider !== wanted.provider && !(await standsFor(run, owned, state));
    if (isElsewhere) assertReplaceable(run, owned, wanted);
    declaration.replaced = isElsewhere === true || (isAnother(wanted.id) && isAnother(state.id));
    if (old) removeViews(run, old);
    const slot = declaration.replaced ? succeed(run, state, old) : run.ledger.add(state, { superseding: old });
    run.reporter.finish({ ...step, new: state });
    if (declaration.replaced) run.reporter.pass({ ...step, op: "replace", new: state, reason: { kind: "ownership" } });
    return { result: "done", state, slot, isUnread };
  });
}

/** A component stands for its children. Those that are still at work may be waiting for this very read. */
function restsOnMissingObject({ declarations }: Pick<Run, "declarations">, wanted: ResourceState): boolean {
  const reached = new Set((wanted.dependencies ?? []).flatMap((urn) => declarations.find(urn) ?? []));
  for (const { outcome, children } of reached) {
    if (outcome && lacksObject(outcome)) return true;
    if (outcome?.state.custom === false) for (const child of children) reached.add(child);
  }
  return false;
}
