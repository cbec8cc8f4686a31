// One update: why it failed, its steps, its messages and what it changed in the state.
import { ArrowRight, CircleStop } from "lucide-react";
import { type ReactNode, use, useEffect, useState } from "react";
import { Link, Redirect, useParams } from "wouter";
import type { Message, Step, UpdateDetails } from "../../src/api.js";
import { durationText, plural } from "../../src/layout/text.js";
import { escaped } from "../client.js";
import { allows, LIVE, StackContext, updatePath, usePagedView, useParam, useView } from "../context.js";
import { Action } from "../parts/action.js";
import { Badge, Card, Choice, Empty, Facts, Notice, ResultBadge, SearchBox, Time, type Tone } from "../parts/basics.js";
import { Loaded, Paged } from "../parts/lists.js";
import { Counts, titleOf } from "../parts/updates.js";
import { FieldChanges, LongText, Properties, ResourceLink, ResourceList } from "../parts/values.js";
import { Changes } from "./history.js";

const COLORS = new Map<string, Tone>([
  ["green", "good"],
  ["yellow", "warn"],
  ["red", "bad"],
  ["alarm", "bad"],
  ["blue", "info"],
]);
const SEVERITIES = new Map<string, Tone>([
  ["error", "bad"],
  ["mandatory", "bad"],
  ["warning", "warn"],
  ["advisory", "warn"],
]);

export function UpdatePage(): ReactNode {
  const { id = "" } = useParams();
  return <FollowedUpdate key={id} id={id} />;
}

function FollowedUpdate({ id }: { id: string }): ReactNode {
  const stack = use(StackContext).name;
  // An update that ends before it deploys gives its version back, so a running one is followed by its own ID.
  const [runningId, setRunningId] = useState<string>();
  const first = useView("update", { update: id }, { every: false, enabled: runningId === undefined, revision: 0 });
  const [hasEnded, setEnded] = useState(false);
  const followed = useView(
    "update",
    { update: runningId },
    { every: !hasEnded && LIVE, enabled: runningId !== undefined, revision: 0 },
  );
  const query = followed.data ? followed : first;
  const isOpen = query.data && ["running", "not started"].includes(query.data.result);
  useEffect(() => {
    if (isOpen) setRunningId(query.data?.updateId);
    setEnded(!isOpen);
  }, [isOpen]);
  if (query.data && query.data.id !== id) return <Redirect replace to={updatePath(stack, query.data.id)} />;
  return <Loaded query={query}>{(update) => <Update update={update} />}</Loaded>;
}

function Update({ update }: { update: UpdateDetails }): ReactNode {
  const stack = use(StackContext);
  const [chosen] = useParam("tab");
  const { result, started, ended, author, message, counts, steps, hasEvents, hasStates } = update;
  const total = Object.values(steps).reduce((sum, count) => sum + count, 0);
  const isRunning = result === "running";
  const tabs = [
    ...(hasEvents || isRunning
      ? ([
          ["steps", "Steps", total],
          ["messages", "Messages", update.messageCount],
        ] as const)
      : []),
    ...(hasStates && !isRunning ? ([["state", "State changes"]] as const) : []),
    ["details", "Config and origin"] as const,
  ];
  const tab = tabs.find(([key]) => key === chosen)?.[0] ?? tabs[0]?.[0];
  const options = tabs.map(
    ([key, label, count], at) =>
      [
        at === 0 && chosen !== key ? "" : key,
        <>
          {label} {count !== undefined && <span className="count">{count.toLocaleString("en")}</span>}
        </>,
      ] as const,
  );
  return (
    <>
      <div className="card">
        <header>
          <div className="row">
            <h2 className="title">{titleOf(update)}</h2>
            <ResultBadge result={result} />
          </div>
          {isRunning && allows(stack.role, "write") && (
            <Action
              label="Cancel update"
              kind="danger"
              icon={CircleStop}
              change={() => ["POST", `stacks/${escaped(stack.name)}/update/${update.updateId}/cancel`]}
            >
              <p>
                The client loses its lock at once. Operations that it has begun may have no recorded outcome afterwards.
              </p>
            </Action>
          )}
        </header>
        {message && (
          <p className="commit">
            <LongText text={message} />
          </p>
        )}
        <Facts
          facts={{
            By: author,
            Started: <Time at={started} isExact />,
            Duration: ended !== undefined && durationText((ended - started) / 1000),
            Changes: Object.keys(counts).length > 0 && <Counts counts={counts} isPlan={update.isPreview} />,
            Progress: isRunning && `${steps.done} of ${plural(total, "step")} so far`,
          }}
        />
      </div>
      <Explanation update={update} />
      <div className="toolbar">
        <Choice label="Part" param="tab" options={Object.fromEntries(options)} />
      </div>
      {/* The key makes a list ask once more when the update ends. */}
      {tab === "steps" && <Steps key={result} update={update} />}
      {tab === "messages" && <Messages key={result} update={update} />}
      {tab === "state" && <Changes params={{ update: update.id }} />}
      {tab === "details" && (
        <>
          <Card title="Config">
            <Properties entries={update.config} />
          </Card>
          <Card title="Origin">
            <Properties entries={update.origin} />
          </Card>
        </>
      )}
    </>
  );
}

/** Says what went wrong, and why anything is missing from the page. */
function Explanation({ update }: { update: UpdateDetails }): ReactNode {
  const stack = use(StackContext).name;
  const { result, errors, errorCount, isPreview, isWithheld, hasEvents, steps, ended, leftovers } = update;
  const hasFailed = result === "failed" || (result === "abandoned" && hasEvents);
  return (
    <>
      {(errorCount > 0 || hasFailed) && (
        <Notice
          tone="bad"
          title={!hasFailed ? "Errors" : isPreview ? "The preview failed, so nothing was deployed" : "Why it failed"}
        >
          {errors.map(({ sequence, resource, text }) => (
            <div key={sequence} className="error">
              {resource && <ResourceLink resource={resource} />}
              <pre>
                <LongText text={text} />
              </pre>
            </div>
          ))}
          {errorCount > errors.length && (
            <p>
              <Link href={`${updatePath(stack, update.id)}?tab=messages&only=errors`}>All {errorCount} errors</Link>
            </p>
          )}
          {errorCount === 0 && (
            <p>
              No error was recorded here, so the output of its client has the cause.{" "}
              {hasEvents
                ? "A client that runs with --show-secrets sends no messages."
                : "There are no steps or messages for this update."}
            </p>
          )}
        </Notice>
      )}
      {result === "lost" && (
        <Notice tone="bad" title="The client stopped answering">
          <p>
            It was killed or lost its network, and its lock ran out at{" "}
            {ended !== undefined && <Time at={ended} isExact />}. The state has every step that it reported.
          </p>
          {steps["no outcome"] > 0 && (
            <p>
              {plural(steps["no outcome"], "step")} had begun and has no outcome. <code>purlin refresh</code> finds out
              what became of the objects.
            </p>
          )}
        </Notice>
      )}
      {result === "cancelled" && (
        <Notice tone="warn" title="It was cancelled">
          <p>The state has every step that was reported until then.</p>
        </Notice>
      )}
      {result === "abandoned" && !hasFailed && (
        <Notice tone="warn" title="Nothing was deployed">
          <p>It ended before its first step, as when the answer to the question is no.</p>
        </Notice>
      )}
      {isWithheld && (
        <Notice title="Values and messages are withheld">
          <p>
            The client ran with <code>--show-secrets</code>, so it sent only the names of its steps. The state changes
            are complete.
          </p>
        </Notice>
      )}
      {leftovers.map(({ title, resources }) => (
        <Notice key={title} tone="warn" title={title}>
          <ResourceList resources={resources} />
        </Notice>
      ))}
    </>
  );
}

export function Steps({ update }: { update: Pick<UpdateDetails, "id" | "result"> }): ReactNode {
  const [find] = useParam("find");
  const [sort] = useParam("sort");
  const isRunning = update.result === "running";
  const query = usePagedView(
    "steps",
    { update: update.id, find, sort, result: update.result },
    { every: isRunning && LIVE },
  );
  return (
    <Card
      title="Steps"
      tools={
        <>
          <SearchBox label="Search steps" />
          <Choice label="Order" param="sort" options={{ "": "In order", slowest: "Slowest first" }} />
        </>
      }
    >
      <Paged query={query} read={(page) => page}>
        {(steps) => {
          const longest = Math.max(1, ...steps.map(({ seconds = 0 }) => seconds));
          if (steps.length === 0)
            return (
              <Empty>
                {find
                  ? "No step matches."
                  : isRunning
                    ? "No step has begun. The client may be in its preview."
                    : "No step has changed anything."}
              </Empty>
            );
          return (
            <ul className="rows">
              {steps.map((step, at) => (
                <li key={`${step.sequence} ${at}`}>
                  <StepRow step={step} longest={longest} />
                </li>
              ))}
            </ul>
          );
        }}
      </Paged>
    </Card>
  );
}

function StepRow({ step, longest }: { step: Step; longest: number }): ReactNode {
  const { status, mark, word, color, seconds, cause, chain } = step;
  const tone =
    status === "failed" ? "bad" : status === "running" ? "info" : status === "done" ? COLORS.get(color) : "warn";
  return (
    <div className="step">
      <div className="summary">
        <span className="what">
          <Badge tone={tone}>
            {status === "failed" ? `✗ failed ${word}` : status === "no outcome" ? `? no outcome` : `${mark} ${word}`}
          </Badge>
        </span>
        <ResourceLink resource={step} />
        {seconds !== undefined && (
          <span className="took">
            <i style={{ width: `${(seconds / longest) * 80}px` }} />
            {durationText(seconds)}
          </span>
        )}
      </div>
      {cause && (
        <p className="cause">{cause.split("`").map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</p>
      )}
      {chain.length > 0 && (
        <ol className="chain" aria-label="Cause chain">
          {chain.toReversed().map((link, at) => (
            <li key={at}>
              {at > 0 && <ArrowRight />}
              <ResourceLink resource={{ ...link, type: [link.word, link.property].filter(Boolean).join(": ") }} />
            </li>
          ))}
        </ol>
      )}
      <FieldChanges fields={step.fields} />
    </div>
  );
}

function Messages({ update }: { update: UpdateDetails }): ReactNode {
  const [find] = useParam("text");
  const [only] = useParam("only");
  const query = usePagedView(
    "messages",
    { update: update.id, find, only, result: update.result },
    { every: update.result === "running" && LIVE },
  );
  const row = ({ sequence, severity, resource, text }: Message, at: number): ReactNode => (
    <li key={`${sequence} ${at}`} className="summary">
      <span className="what">
        <Badge tone={SEVERITIES.get(severity)}>{severity === "info#err" ? "stderr" : severity}</Badge>
      </span>
      <div>
        {resource && resource.type !== "pulumi:pulumi:Stack" && <ResourceLink resource={resource} />}
        <pre>
          <LongText text={text} />
        </pre>
      </div>
    </li>
  );
  return (
    <Card
      title="Messages"
      tools={
        <>
          <SearchBox label="Search messages" param="text" />
          <Choice label="Level" param="only" options={{ "": "All", errors: "Errors" }} />
        </>
      }
    >
      <Paged query={query} read={(page) => page}>
        {(messages) =>
          messages.length === 0 ? (
            <Empty>There are no such messages.</Empty>
          ) : (
            <ul className="rows">{messages.map(row)}</ul>
          )
        }
      </Paged>
    </Card>
  );
}
