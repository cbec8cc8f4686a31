// Commands for a stack's managed runs, and for their approval.
import {
  type ApprovalPolicy,
  isPurlinError,
  PurlinError,
  type Run,
  type RunLogLine,
  type RunLogs,
  RUN_OPERATIONS,
} from "@purlin/model";
import type { FlagsOf } from "@purlin/spec";
import { type Handlers, type Session, wantsJson } from "../command.js";
import { followRun, printLogLines, startRun } from "../runs/follow.js";
import { requestFrom } from "../runs/request.js";
import { RunRoutes } from "../runs/routes.js";
import { describeChanges, printFields, printTable } from "../runs/show.js";
import { usageError } from "../syntax/usage-error.js";

const APPROVAL = ["deployments", "approval"];

export const DEPLOYMENTS = {
  async "deployment run"(session, flags, [name, url]) {
    const operation = RUN_OPERATIONS.find((known) => known === name);
    if (!operation) throw usageError(`the operation has to be one of ${RUN_OPERATIONS.join(", ")}`);
    const withDefaults = { inheritSettings: true, suppressStreamLogs: true, ...flags };
    const request = await requestFrom(session, operation, url, withDefaults, "--");
    await startRun(session, await RunRoutes.open(session, flags), request, withDefaults);
  },

  async "deployment list"(session, flags) {
    const routes = await RunRoutes.open(session, flags);
    const query = { sort: flags.sort, asc: flags.asc ? "true" : undefined };
    const { items, total } = await routes.list<"deployments", Run>(["deployments"], "deployments", flags, query);
    const rows = items.map((run) => [
      String(run.version),
      run.pulumiOperation,
      run.purlin.state,
      run.requestedBy.githubLogin,
      run.modified,
      run.id,
    ]);
    const headings = ["RUN", "OPERATION", "STATE", "REQUESTED BY", "MODIFIED", "ID"];
    printTable(session, flags, { deployments: items, count: items.length, total }, [headings, ...rows], total);
  },

  async "deployment get"(session, flags, [reference = ""]) {
    printRun(session, flags, await (await RunRoutes.open(session, flags)).findRun(reference));
  },

  async "deployment log"(session, flags, [reference = ""]) {
    if (flags.step !== undefined && flags.job === undefined) throw usageError("--step needs --job");
    const routes = await RunRoutes.open(session, flags);
    const run = await routes.findRun(reference);
    if (flags.follow) return followRun(session, routes, run);
    const lines = await readLog(routes, run.id, flags);
    if (wantsJson(flags)) session.terminal.printJson({ lines });
    else printLogLines(session, lines);
  },

  async "deployment cancel"(session, flags, [reference = ""]) {
    const { terminal } = session;
    const asks = terminal.needsConfirmation(flags.yes);
    const routes = await RunRoutes.open(session, flags);
    const { id, version, pulumiOperation } = await routes.findRun(reference);
    if (asks) await terminal.confirm(`Cancel run ${version}, the ${pulumiOperation} of ${routes.name}?`);
    await routes.call("POST", ["deployments", id, "cancel"], { query: { force: flags.force ? "true" : undefined } });
    if (wantsJson(flags)) terminal.printJson({ deploymentId: id, stack: routes.stack.name.stack, canceled: true });
    else terminal.print(`Cancelling run ${version}.`);
  },

  "deployment approve": (session, flags, [reference = ""]) => decide(session, flags, reference, "approve"),
  "deployment reject": (session, flags, [reference = ""]) => decide(session, flags, reference, "reject"),

  async "deployment pause"(session, flags) {
    await (await RunRoutes.open(session, flags)).call("POST", ["deployments", "pause"]);
    session.terminal.print("No further run of the stack starts.");
  },

  async "deployment resume"(session, flags) {
    await (await RunRoutes.open(session, flags)).call("POST", ["deployments", "resume"]);
    session.terminal.print("The stack's runs start again.");
  },

  "deployment approval get": (session, flags) => approvalPolicy(session, flags),
  "deployment approval require": (session, flags) =>
    approvalPolicy(session, flags, { required: true, approverRole: flags.role ?? "admin" }),
  "deployment approval drop": (session, flags) =>
    approvalPolicy(session, flags, { required: false, approverRole: "admin" }),
} satisfies Partial<Handlers>;

function printRun(session: Session, flags: FlagsOf<"deployment get">, run: Run): void {
  const { state, reason, source, commit, resourceChanges, decision, runner } = run.purlin;
  printFields(session, flags, run, [
    ["Run", run.version],
    ["ID", run.id],
    ["Operation", run.pulumiOperation],
    ["State", state],
    ["Reason", reason],
    ["Requested by", run.requestedBy.githubLogin],
    ["Created", run.created],
    ["Modified", run.modified],
    ["Repository", source.repoUrl],
    ["Branch", source.branch ?? source.tag],
    ["Commit", commit ?? source.commit],
    ["Folder", source.repoDir],
    ["Changes", describeChanges(resourceChanges)],
    [decision?.approved ? "Approved by" : "Rejected by", decision?.by],
    ["Comment", decision?.comment],
    ["Pool", run.agentPool?.name],
    ["Runner", runner],
  ]);
}

/** Reads what the log has so far, and does not wait for more. */
async function readLog(routes: RunRoutes, id: string, flags: FlagsOf<"deployment log">): Promise<RunLogLine[]> {
  const { job, step, offset = 0 } = flags;
  const end = offset + (flags.count || Infinity);
  const lines: RunLogLine[] = [];
  for (let position = {}; lines.length < end;) {
    const query = { job: job?.toString(), step: step?.toString(), ...position };
    const page = await routes.call<RunLogs>("GET", ["deployments", id, "logs"], { query });
    lines.push(...page.lines);
    if (page.lines.length === 0 || !(page.nextToken ?? page.nextOffset)) break;
    position = page.nextToken ? { continuationToken: page.nextToken } : { offset: String(page.nextOffset) };
  }
  return lines.slice(offset, end);
}

async function decide(
  session: Session,
  flags: FlagsOf<"deployment approve">,
  reference: string,
  decision: "approve" | "reject",
): Promise<void> {
  const routes = await RunRoutes.open(session, flags);
  const { id } = await routes.findRun(reference);
  await routes
    .call("POST", ["deployments", id, decision], { body: { comment: flags.comment } })
    .catch((error: unknown) => {
      const hint = "`purlin deployment approval get` shows the role that an approver needs.";
      throw isPurlinError(error, "STORE_DENIED") ? new PurlinError(error.code, error.message, { hint }) : error;
    });
  printRun(session, flags, await routes.findRun(id));
}

/** Shows the policy, after it has set it to `wanted`. */
async function approvalPolicy(
  session: Session,
  flags: FlagsOf<"deployment approval get">,
  wanted?: ApprovalPolicy,
): Promise<void> {
  const routes = await RunRoutes.open(session, flags);
  if (wanted) await routes.call("PUT", APPROVAL, { body: wanted });
  const policy = await routes.call<ApprovalPolicy>("GET", APPROVAL);
  printFields(session, flags, policy, [
    ["Requires approval", policy.required],
    ["Role of an approver", policy.required ? policy.approverRole : undefined],
  ]);
}
