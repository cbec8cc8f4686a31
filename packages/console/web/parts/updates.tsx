// How updates and a stack's condition appear in lists.
import { Clock, GitCompareArrows, UserCheck } from "lucide-react";
import { type ReactNode, use } from "react";
import { Link } from "wouter";
import type { StackFacts, UpdateBrief, UpdateFacts } from "../../src/api.js";
import { durationText, lastResult } from "../../src/layout/text.js";
import { StackContext, updatePath } from "../context.js";
import { Badge, Empty, ResultBadge, Time } from "./basics.js";

const STEPS = new Map([
  ["create", ["created", "good"]],
  ["update", ["updated", "warn"]],
  ["replace", ["replaced", "bad"]],
  ["delete", ["deleted", "bad"]],
  ["import", ["imported", "info"]],
]);

export function titleOf({ kind, id }: UpdateBrief): string {
  const noun = kind.replace("-", " ").replace(/^./, (letter) => letter.toUpperCase());
  return /^\d{1,9}$/.test(id) ? `${noun} #${id}` : noun;
}

export function Counts({ counts, isPlan }: { counts: UpdateFacts["counts"]; isPlan: boolean }): ReactNode {
  const entries = Object.entries(counts).filter(([op, count]) => count > 0 && op !== "same");
  return (
    <span className="counts">
      {entries.map(([op, count]) => (
        <span key={op} className={STEPS.get(op)?.[1]}>
          {count.toLocaleString("en")} {isPlan ? `to ${op}` : (STEPS.get(op)?.[0] ?? op)}
        </span>
      ))}
      {counts.same ? <span className="dim">{counts.same.toLocaleString("en")} unchanged</span> : null}
    </span>
  );
}

export function Condition({ stack }: { stack: StackFacts }): ReactNode {
  const last = lastResult(stack);
  return (
    <span className="row condition">
      {stack.isRunning && <ResultBadge result="running" />}
      {last && !(stack.isRunning && last.result === "succeeded") && <ResultBadge result={last.result} />}
      {!last && !stack.isRunning && <Badge>{stack.role === "outputs" ? "Outputs only" : "No updates"}</Badge>}
      {stack.hasDrifted && (
        <Badge tone="warn" icon={GitCompareArrows}>
          Drifted
        </Badge>
      )}
      {stack.awaitsApproval && (
        <Badge tone="warn" icon={UserCheck}>
          Needs approval
        </Badge>
      )}
      {stack.queuedRuns ? <Badge icon={Clock}>{stack.queuedRuns} queued</Badge> : null}
    </span>
  );
}

export function UpdateList({ updates, empty }: { updates: readonly UpdateFacts[]; empty: string }): ReactNode {
  const { name } = use(StackContext);
  if (updates.length === 0) return <Empty>{empty}</Empty>;
  return (
    <ul className="rows">
      {updates.map((update, at) => (
        <li key={`${update.id} ${at}`} className="update">
          <span className="what">
            <ResultBadge result={update.result} />
          </span>
          <div>
            <div className="message">
              <Link href={updatePath(name, update.id)}>{titleOf(update)}</Link> {update.message.split("\n", 1)[0]}
            </div>
            <small>
              {update.author && `${update.author} · `}
              <Time at={update.started} />
              {update.ended !== undefined && ` · ${durationText((update.ended - update.started) / 1000)}`}
            </small>
          </div>
          <Counts counts={update.counts} isPlan={update.kind === "preview" || update.result === "abandoned"} />
        </li>
      ))}
    </ul>
  );
}
