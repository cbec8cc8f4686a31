// Whether a stack's changes need approval, and the approval itself. What it forbids is in stacks/run-rules.ts.
import type { ApprovalPolicy } from "@purlin/model";
import { type Actor, recordOnStack } from "../access/audit.js";
import { demand, type EffectiveRole } from "../access/rights.js";
import type { Caller } from "../access/tokens.js";
import type { Queries } from "../database/database.js";
import type { StackRow } from "../database/tables.js";
import { conflict, Refusal } from "../refusal.js";
import type { Locked } from "../stacks/locking.js";
import { endRun } from "./ending.js";
import { note } from "./logs.js";
import { changeQueue, findRun, queueOf, runsIn, saveRun, timeOf } from "./rows.js";

export interface Decision {
  readonly approved: boolean;
  readonly comment: string;
}

export async function approvalPolicy(queries: Queries, stack: StackRow): Promise<ApprovalPolicy> {
  const { approver_role: role } = await queueOf(queries, stack);
  return { required: role !== null, approverRole: role ?? "admin" };
}

export async function setApprovalPolicy(locked: Locked, actor: Actor, policy: ApprovalPolicy): Promise<void> {
  const { stack } = locked;
  if (policy.required && !(await approvalPolicy(locked, stack)).required) {
    // These may have settings of their requesters' own, and would not stop for approval.
    for (const run of await runsIn(locked, ["queued", "taken"]))
      await endRun(locked, run, "cancelled", "the stack now requires approval. Start another run.", actor);
  }
  await changeQueue(locked, { approver_role: policy.required ? policy.approverRole : null });
  await recordOnStack(locked, actor, policy.required ? "approval.require" : "approval.lift", stack, { ...policy });
}

export async function decideRun(
  locked: Locked,
  { caller, role }: { readonly caller: Caller; readonly role: EffectiveRole },
  id: string,
  { approved, comment }: Decision,
): Promise<void> {
  const { stack, now } = locked;
  const run = await findRun(locked, stack, id);
  const { details, version } = run;
  demand(role, (await approvalPolicy(locked, stack)).approverRole);
  if (details.decision?.by === caller.name && details.decision.approved === approved) return;
  if (run.state !== "awaiting-approval") throw conflict(`run ${version} does not await approval: it is ${run.state}`);
  if (approved && caller.name === details.requestedBy)
    throw new Refusal(403, "Forbidden: you requested this run, so somebody else has to approve it");
  // Whoever can start a CI job could otherwise approve their own run under the job's name.
  if (approved && caller.scope)
    throw new Refusal(403, "Forbidden: a run is approved by a person, and not with a CI job's token");
  if (approved && run.planned_version !== stack.version)
    throw conflict("the stack has changed since this run was planned. Reject it, and start another run.", "PLAN_STALE");
  details.decision = { approved, by: caller.name, time: timeOf(now), comment };
  const entry = { run: version, commit: details.commit ?? null, requestedBy: details.requestedBy, comment };
  await recordOnStack(locked, caller, approved ? "run.approve" : "run.reject", stack, entry);
  const because = comment && `: ${comment}`;
  if (!approved) return endRun(locked, run, "rejected", `${caller.name} rejected the run${because}`, caller);
  await note(locked, run, `${caller.name} approved the run${because}`);
  await saveRun(locked, run, { state: "queued", phase: "apply", due: null });
}
