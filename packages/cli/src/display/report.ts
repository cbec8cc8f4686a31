import { duration, lookOf, nameOf } from "@purlin/display";
import type { DiagnosticEvent, EngineEvent, PolicyEvent, SummaryEvent } from "@purlin/model";
import { compareOutputs, type Output } from "../events/output-changes.js";
import { exemptionLines } from "./exemptions.js";
import { leftoverLines } from "./leftovers.js";
import { isWatched, liveLines, type ScreenSize } from "./live.js";
import { status } from "./status-column.js";
import { outputLines } from "./outputs.js";
import { type Row, RunState } from "./run-state.js";
import { statusText } from "./statuses.js";
import { arrange } from "./tree.js";
import { oneLine } from "./values.js";
import {
  destructiveLines,
  detailLines,
  diagnosticText,
  finalCounts,
  isShown,
  remediationText,
  rowLine,
  section,
  type Style,
  summaryLine,
  violationText,
} from "./wording.js";

export interface Screen {
  /** Someone watches it, and it can be redrawn. */
  readonly isLive: boolean;
  print(text: string): void;
  setLive(draw: ((size: ScreenSize) => readonly string[]) | undefined): void;
  /** Takes the end of the run, in order to lay it out itself. Such a screen is read later, so it gets no progress. */
  readonly end?: (ending: Ending) => void;
}

export interface Ending {
  readonly result: SummaryEvent["result"];
  readonly counts: string;
  readonly errors: readonly string[];
  /** What is deleted, and what is left behind. */
  readonly notes: readonly string[];
  readonly outputs: readonly Output[];
}

/** CI systems end a job that has been silent for some minutes. */
const REMINDER_MS = 30_000;
const MOST_REMINDED = 3;

/**
 * Draws one run from its events alone. On a live screen, what is running is redrawn in place, and the end has the whole
 * tree. Elsewhere each step gets its lines as it ends.
 */
export class Report {
  readonly #screen: Screen;
  readonly #style: Style;
  readonly #state = new RunState();
  readonly #rows: Row[] = [];
  /** The errors and warnings that would be lost in a long report. */
  readonly #closingWords: string[] = [];
  readonly #exempted: PolicyEvent[] = [];
  #reminder: NodeJS.Timeout | undefined;

  constructor(screen: Screen, style: Style, heading: string) {
    this.#screen = screen;
    this.#style = style;
    screen.print(`${style.paint("bold", oneLine(heading))}\n`);
    if (style.suppressProgress || screen.end) return;
    if (screen.isLive) screen.setLive((size) => liveLines(this.#state, this.#rows, style, size));
    else this.#reminder = setInterval(() => this.#remind(), REMINDER_MS).unref();
  }

  handle(event: EngineEvent): void {
    const { preludeEvent, diagnosticEvent, policyEvent, policyRemediationEvent, progressEvent, summaryEvent } = event;
    const style = this.#style;
    const { isLive } = this.#screen;
    if (progressEvent && !progressEvent.done && !isLive && !this.#state.downloads.has(progressEvent.id))
      this.#print([`  ${oneLine(progressEvent.message)}`]);
    const row = this.#state.handle(event);
    if (isLive) this.#state.statuses.follow(event);
    if (row && isShown(row, style)) {
      this.#rows.push(row);
      if (!isLive) this.#print([rowLine(row, style), ...detailLines(row, style)]);
    }
    if (preludeEvent && style.showConfig) this.#print(section("Config", preludeEvent.config, style));
    if (diagnosticEvent && (diagnosticEvent.severity !== "debug" || style.debug)) {
      if (diagnosticEvent.ephemeral) this.#showStatus(diagnosticEvent);
      else this.#say(diagnosticText(diagnosticEvent, style), diagnosticEvent.severity);
    }
    if (policyEvent?.exceptions && !style.showPolicyExceptions) this.#exempted.push(policyEvent);
    else if (policyEvent)
      this.#say(violationText(policyEvent, style), policyEvent.enforcementLevel === "mandatory" ? "error" : "warning");
    if (policyRemediationEvent) this.#say(remediationText(policyRemediationEvent, style), "warning");
    if (summaryEvent) this.close(summaryEvent);
  }

  /** Without a summary, the run has broken off. It may be called again. */
  close(summary?: SummaryEvent): void {
    const style = this.#style;
    const rows = this.#rows.splice(0);
    clearInterval(this.#reminder);
    this.#screen.setLive(undefined);
    if (this.#screen.isLive) this.#print(this.#treeOf(rows));
    const warnings = this.#state.statuses.takeWarnings().map((warning) => diagnosticText(warning, style));
    const words = [...warnings, ...this.#closingWords.splice(0)];
    if (words.length > 0 && !(summary && this.#screen.end)) this.#print([...(rows.length > 0 ? [""] : []), ...words]);
    this.#print(exemptionLines(this.#exempted.splice(0), style.paint));
    if (!summary) return;
    const outputs = style.suppressOutputs ? [] : compareOutputs(this.#state.stackStep);
    const counts = finalCounts(summary, style, rows);
    const notes = [...destructiveLines(rows, style), ...leftoverLines(summary, style)];
    if (this.#screen.end)
      return this.#screen.end({ result: summary.result ?? "succeeded", counts, errors: words, notes, outputs });
    this.#print([
      "",
      ...outputLines(outputs, style.paint, style.showFullOutput === true),
      summaryLine(summary, style, counts),
      "",
      ...notes,
    ]);
  }

  #treeOf(rows: readonly Row[]): string[] {
    const style = this.#style;
    const { paint, urns } = style;
    return arrange(rows, (urn) => this.#state.parentOf(urn)).flatMap(({ urn, prefix, row }) =>
      row
        ? [rowLine(row, style, prefix), ...detailLines(row, style)]
        : `  ${status(paint, "dim", " ", "")} ${paint("dim", prefix + nameOf(urn, urns))}`,
    );
  }

  /** A live screen has the latest status beside its step. A log gets each as it comes. */
  #showStatus(event: DiagnosticEvent): void {
    const { severity } = event;
    const message = statusText(event.message);
    const isRedrawn = this.#screen.isLive && !this.#style.suppressProgress;
    if (isRedrawn) this.#state.statuses.add(event);
    const isSaid = severity === "error" || (!isRedrawn && (severity === "warning" || !this.#screen.end));
    if (isSaid && message !== "") this.#say(diagnosticText({ ...event, message }, this.#style), severity);
  }

  #say(text: string, severity: DiagnosticEvent["severity"]): void {
    const { isLive, end } = this.#screen;
    const isHeld = severity === "error" ? isLive || end : severity === "warning" && isLive;
    if (isHeld) this.#closingWords.push(text);
    else this.#print([text]);
  }

  #remind(): void {
    const { running, now } = this.#state;
    const slow = [...running.values()].filter(isWatched);
    const named = slow
      .slice(0, MOST_REMINDED)
      .map(({ step, began }) => `${lookOf(step.op).words[1]} ${nameOf(step.urn)} (${duration(now - began)})`);
    const rest = slow.length > MOST_REMINDED ? `, and ${slow.length - MOST_REMINDED} more` : "";
    this.#print([this.#style.paint("dim", `  … still ${named.join(", ") || "running"}${rest}`)]);
  }

  #print(lines: readonly string[]): void {
    if (lines.length > 0) this.#screen.print(lines.join("\n"));
  }
}
