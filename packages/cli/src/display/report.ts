import type { EngineEvent, PolicyEvent, SummaryEvent } from "@purlin/model";
import { exemptionLines } from "./exemptions.js";
import { leftoverLines } from "./leftovers.js";
import { liveLines } from "./live.js";
import { duration, lookOf, nameOf, status } from "./looks.js";
import { type Row, RunState } from "./run-state.js";
import { arrange } from "./tree.js";
import { oneLine } from "./values.js";
import {
  destructiveLines,
  detailLines,
  diagnosticText,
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
  setLive(draw: ((rows: number) => readonly string[]) | undefined): void;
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
  /** On a live screen, what would be lost above a long tree. */
  readonly #closingWords: string[] = [];
  readonly #exempted: PolicyEvent[] = [];
  #reminder: NodeJS.Timeout | undefined;

  constructor(screen: Screen, style: Style, heading: string) {
    this.#screen = screen;
    this.#style = style;
    screen.print(`${style.paint("bold", oneLine(heading))}\n`);
    if (style.suppressProgress) return;
    if (screen.isLive) screen.setLive((rows) => liveLines(this.#state, this.#rows, style, rows));
    else this.#reminder = setInterval(() => this.#remind(), REMINDER_MS).unref();
  }

  handle(event: EngineEvent): void {
    const { preludeEvent, diagnosticEvent, policyEvent, policyRemediationEvent, progressEvent, summaryEvent } = event;
    const style = this.#style;
    const { isLive } = this.#screen;
    if (progressEvent && !progressEvent.done && !isLive && !this.#state.downloads.has(progressEvent.id))
      this.#print([`  ${oneLine(progressEvent.message)}`]);
    const row = this.#state.handle(event);
    if (row && isShown(row, style)) {
      this.#rows.push(row);
      if (!isLive) this.#print([rowLine(row, style), ...detailLines(row, style)]);
    }
    if (preludeEvent && style.showConfig) this.#print(section("Config", preludeEvent.config, style));
    if (diagnosticEvent && !diagnosticEvent.ephemeral && (diagnosticEvent.severity !== "debug" || style.debug))
      this.#say(diagnosticText(diagnosticEvent, style), ["error", "warning"].includes(diagnosticEvent.severity));
    if (policyEvent?.exceptions && !style.showPolicyExceptions) this.#exempted.push(policyEvent);
    else if (policyEvent) this.#say(violationText(policyEvent, style), true);
    if (policyRemediationEvent) this.#say(remediationText(policyRemediationEvent, style), true);
    if (summaryEvent) this.close(summaryEvent);
  }

  /** Without a summary, the run has broken off. It may be called again. */
  close(summary?: SummaryEvent): void {
    const style = this.#style;
    const rows = this.#rows.splice(0);
    clearInterval(this.#reminder);
    this.#screen.setLive(undefined);
    if (this.#screen.isLive) this.#print(this.#treeOf(rows));
    if (this.#closingWords.length > 0) this.#print([...(rows.length > 0 ? [""] : []), ...this.#closingWords.splice(0)]);
    this.#print(exemptionLines(this.#exempted.splice(0), style.paint));
    if (!summary) return;
    const outputs = style.suppressOutputs ? [] : section("Outputs", this.#state.outputs, style);
    this.#print([
      "",
      ...outputs,
      summaryLine(summary, style, rows),
      "",
      ...destructiveLines(rows, style),
      ...leftoverLines(summary, style),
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

  #say(text: string, matters: boolean): void {
    if (matters && this.#screen.isLive) this.#closingWords.push(text);
    else this.#print([text]);
  }

  #remind(): void {
    const { running, now } = this.#state;
    const slow = [...running.values()].filter(({ step }) => step.logical || step.op === "delete-replaced");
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
