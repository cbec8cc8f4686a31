// Managed runs: starting one, following it, deciding on it and cancelling it.
import type { CreatedRun, Run, RunList, RunLogLine, RunLogs, RunOperation, RunState } from "@purlin/model";
import { Check, CircleStop, Play, X } from "lucide-react";
import { type ReactNode, use, useEffect, useState } from "react";
import { Link, useLocation, useParams } from "wouter";
import { withoutColours } from "../../src/layout/text.js";
import { escaped, isOutage, request, useGet, usePages, withParams } from "../client.js";
import { allows, LIVE, SessionContext, StackContext, stackPath, updatePath } from "../context.js";
import { Action, Field, Select } from "../parts/action.js";
import { Badge, Card, Empty, Facts, Notice, Table, Time, type Tone } from "../parts/basics.js";
import { Loaded, Paged } from "../parts/lists.js";
import { Counts } from "../parts/updates.js";
import { Steps } from "./update.js";

export const OPERATIONS: Readonly<Record<RunOperation, string>> = {
  preview: "Preview",
  update: "Update",
  refresh: "Refresh",
  "detect-drift": "Detect drift",
  "remediate-drift": "Remediate drift",
  destroy: "Destroy",
};
const STATES: Readonly<Record<RunState, readonly [Tone, string]>> = {
  queued: ["plain", "Queued"],
  taken: ["info", "Starting"],
  running: ["info", "Running"],
  "awaiting-approval": ["warn", "Needs approval"],
  succeeded: ["good", "Succeeded"],
  failed: ["bad", "Failed"],
  cancelled: ["warn", "Cancelled"],
  rejected: ["bad", "Rejected"],
  skipped: ["plain", "Skipped"],
};
const OPEN: readonly RunState[] = ["queued", "taken", "running", "awaiting-approval"];
const PAGE_SIZE = 25;
const LINES_SHOWN = 500;

export function useRunsPath(): string {
  return `stacks/${escaped(use(StackContext).name)}/deployments`;
}

export function StartRun(): ReactNode {
  const { name } = use(StackContext);
  const path = useRunsPath();
  const [, navigate] = useLocation();
  const [operation, setOperation] = useState("preview");
  const short = name.split("/")[2] ?? "";
  return (
    <Action<CreatedRun>
      label="Start a run"
      confirm="Start"
      icon={Play}
      kind="primary"
      change={() => ["POST", `${path}?initiator=console`, { operation }]}
      onDone={({ version }) => (setOperation("preview"), navigate(stackPath(name, `/deployments/${version}`)))}
    >
      <p>A runner clones the repository of this stack's stored settings, and runs the operation there.</p>
      <Select label="Operation" value={operation} onChange={setOperation} options={OPERATIONS} />
      {operation === "destroy" && (
        <Field
          label={`This deletes every resource. Type ${short} to confirm`}
          required
          pattern={short.replaceAll(".", "\\.")}
        />
      )}
    </Action>
  );
}

/** Its counts are those of a preview, unless it has started an update. */
function isPlan({ updates }: Run): boolean {
  return updates.every(({ version }) => version === 0);
}

function StateBadge({ run }: { run: Run }): ReactNode {
  const { state, isCancelling } = run.purlin;
  const [tone, label] = STATES[state];
  return <Badge tone={tone}>{isCancelling && OPEN.includes(state) ? "Cancelling" : label}</Badge>;
}

export function RunsPage(): ReactNode {
  const { name } = use(StackContext);
  const query = usePages<RunList>(
    useRunsPath(),
    { pageSize: PAGE_SIZE },
    ({ total }, count) => (count * PAGE_SIZE < total ? { page: count + 1 } : undefined),
    { every: 2 * LIVE },
  );
  return (
    <Card title="Runs" count={query.data?.[0]?.total}>
      <Paged query={query} read={({ deployments, total }) => ({ items: deployments, total })}>
        {(runs) => (
          <Table
            columns={["Run", "State", "Requested by", "Changes", "When"]}
            empty="No run has been requested. Runs need a runner, and the settings that purlin deployment settings stores."
            rows={runs.map((run, at) => [
              `${at}`,
              <Link href={stackPath(name, `/deployments/${run.version}`)}>
                {OPERATIONS[run.pulumiOperation]} run #{run.version}
              </Link>,
              <StateBadge run={run} />,
              run.requestedBy.name,
              <Counts counts={run.purlin.resourceChanges ?? {}} isPlan={isPlan(run)} />,
              <Time at={run.created} />,
            ])}
          />
        )}
      </Paged>
    </Card>
  );
}

export function RunPage(): ReactNode {
  const { id = "" } = useParams();
  const query = useGet<Run>(`${useRunsPath()}/version/${encodeURIComponent(id)}`, { every: LIVE });
  return <Loaded query={query}>{(run) => <RunDetails key={run.id} run={run} />}</Loaded>;
}

function RunDetails({ run }: { run: Run }): ReactNode {
  const stack = use(StackContext);
  const { user } = use(SessionContext);
  const path = `${useRunsPath()}/${run.id}`;
  const { state, reason, source, commit, resourceChanges, decision, runner, isCancelling } = run.purlin;
  const isWaiting = state === "awaiting-approval";
  const policy = useGet<{ approverRole: "write" | "admin" }>(`${useRunsPath()}/approval`, { enabled: isWaiting }).data;
  const isOwn = run.requestedBy.name === user;
  const plan = run.updates.findLast(({ version }) => version === 0);
  const comment = <Field label="Comment" name="comment" />;
  return (
    <>
      <div className="card">
        <header>
          <div className="row">
            <h2 className="title">
              {OPERATIONS[run.pulumiOperation]} run #{run.version}
            </h2>
            <StateBadge run={run} />
          </div>
          <div className="row">
            {isWaiting && !isOwn && allows(stack.role, policy?.approverRole ?? "admin") && (
              <>
                <Action
                  label="Approve"
                  kind="primary"
                  icon={Check}
                  change={(fields) => ["POST", `${path}/approve`, { comment: fields.text("comment") }]}
                >
                  <p>Exactly the plan on this page is applied.</p>
                  {comment}
                </Action>
                <Action
                  label="Reject"
                  icon={X}
                  change={(fields) => ["POST", `${path}/reject`, { comment: fields.text("comment") }]}
                >
                  {comment}
                </Action>
              </>
            )}
            {OPEN.includes(state) && allows(stack.role, "write") && (
              <Action
                label={isCancelling ? "Force the run to end" : "Cancel run"}
                kind="danger"
                icon={CircleStop}
                change={() => ["POST", withParams(`${path}/cancel`, { force: isCancelling ? "true" : undefined })]}
              >
                <p>
                  {isCancelling
                    ? "The server stops waiting for the runner. Operations that have begun may have no recorded outcome."
                    : "Steps that have begun are finished, and no others start."}
                </p>
              </Action>
            )}
          </div>
        </header>
        <Facts
          facts={{
            "Requested by": run.requestedBy.name,
            Requested: <Time at={run.created} isExact />,
            Source: source.repoUrl && (
              <code>{[source.repoUrl, source.branch ?? source.tag, source.repoDir].filter(Boolean).join(" · ")}</code>
            ),
            Commit: commit && <code title={commit}>{commit.slice(0, 12)}</code>,
            Runner: runner,
            Changes: resourceChanges && <Counts counts={resourceChanges} isPlan={isPlan(run)} />,
            [decision?.approved ? "Approved by" : "Rejected by"]:
              decision && [decision.by, decision.comment].filter(Boolean).join(": "),
            Updates: run.updates.length > 0 && (
              <span className="row">
                {run.updates.map(({ updateID, version }) => (
                  <Link key={updateID} href={updatePath(stack.name, `${version || updateID}`)}>
                    {version ? `Update #${version}` : "Preview"}
                  </Link>
                ))}
              </span>
            ),
          }}
        />
      </div>
      {reason && (
        <Notice tone={state === "failed" ? "bad" : "warn"} title="Why it did not succeed">
          <pre>{reason}</pre>
        </Notice>
      )}
      {isWaiting && (
        <Notice tone="warn" title="This run waits for approval">
          <p>
            Someone with the role {policy?.approverRole} has to approve it, other than{" "}
            {isOwn ? "you" : run.requestedBy.name}.
          </p>
        </Notice>
      )}
      {isWaiting && plan && <Steps update={{ id: plan.updateID, result: "succeeded" }} />}
      {allows(stack.role, "read") ? <Log path={`${path}/logs`} /> : <Empty>The log needs the role read.</Empty>}
    </>
  );
}

function Log({ path }: { path: string }): ReactNode {
  const [lines, setLines] = useState<readonly RunLogLine[]>([]);
  const [problem, setProblem] = useState("");
  const [shown, setShown] = useState(LINES_SHOWN);
  useEffect(() => {
    let isWanted = true;
    async function follow(token?: string): Promise<void> {
      const page = await request<RunLogs>("GET", withParams(path, { continuationToken: token })).catch(
        (error: Error) => error,
      );
      if (!isWanted) return;
      if (page instanceof Error)
        return isOutage(page) ? void setTimeout(() => void follow(token), LIVE) : setProblem(page.message);
      if (page.lines.length > 0) setLines((earlier) => [...earlier, ...page.lines]);
      if (page.nextToken) setTimeout(() => void follow(page.nextToken), page.nextToken === token ? LIVE : 0);
    }
    void follow();
    return () => void (isWanted = false);
  }, [path]);
  return (
    <Card title="Log">
      {lines.length > shown && (
        <div className="more">
          <span className="dim">
            The last {shown} of {lines.length} lines
          </span>
          <button type="button" onClick={() => setShown(shown * 5)}>
            Show earlier lines
          </button>
        </div>
      )}
      {lines.length === 0 ? (
        <Empty>{problem || "Nothing has been logged yet."}</Empty>
      ) : (
        <pre className="log">
          {lines.slice(-shown).map(({ header, line = "" }, at) =>
            header ? (
              <b key={at}>
                {header}
                {"\n"}
              </b>
            ) : (
              withoutColours(line)
            ),
          )}
          {problem}
        </pre>
      )}
    </Card>
  );
}
