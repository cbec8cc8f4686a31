import {
  type DiagnosticEvent,
  type EngineEvent,
  isUrn,
  type JsonObject,
  STACK_TYPE,
  type StepMetadata,
  type StepOp,
  type SummaryEvent,
} from "@purlin/model";
import type { Terminal } from "../terminal.js";
import { LOOKS, nameOf, propertyLines, stepLine } from "./step.js";
import { printable, showValue } from "./values.js";

export interface ProgressOptions {
  readonly heading: string;
  readonly preview: boolean;
  /** Show every input, and long values whole. */
  readonly diff: boolean;
  readonly showSames: boolean;
  readonly suppressOutputs: boolean;
  /** The steps are those of a refresh, so they say what was found and not what was done. */
  readonly refreshing: boolean;
}

/** Draws the events of one run: a line for each step that changes something, as it ends. */
export class Progress {
  readonly #terminal: Terminal;
  readonly #options: ProgressOptions;
  readonly #running = new Map<string, StepMetadata>();
  #outputs: JsonObject = {};

  constructor(terminal: Terminal, options: ProgressOptions) {
    this.#terminal = terminal;
    this.#options = options;
  }

  handle({
    preludeEvent,
    resourcePreEvent,
    resOutputsEvent,
    resOpFailedEvent,
    diagnosticEvent,
    summaryEvent,
  }: EngineEvent): void {
    if (preludeEvent) this.#terminal.print(`${this.#terminal.paint("bold", this.#options.heading)}\n`);
    if (resourcePreEvent) this.#begin(resourcePreEvent.metadata);
    if (resOutputsEvent) this.#end(resOutputsEvent.metadata);
    if (resOpFailedEvent) this.#running.delete(resOpFailedEvent.metadata.urn);
    if (diagnosticEvent) this.#diagnose(diagnosticEvent);
    if (summaryEvent) this.#summarize(summaryEvent);
    const [first] = this.#running.values();
    const others = this.#running.size > 1 ? ` and ${this.#running.size - 1} more` : "";
    this.#terminal.setStatus(first ? `  … ${LOOKS[first.op][2]} ${nameOf(first.urn)}${others}` : "");
  }

  /** A component's step ends only after its children, which would put it in the wrong place. */
  #begin(step: StepMetadata): void {
    if ((step.new ?? step.old)?.custom) this.#running.set(step.urn, step);
    else if (step.op !== "refresh" && step.new) this.#show(step, false);
  }

  #end(step: StepMetadata): void {
    const wasRead = this.#running.get(step.urn)?.op === "refresh";
    this.#running.delete(step.urn);
    if (step.type === STACK_TYPE) this.#outputs = step.new?.outputs ?? {};
    if ((step.new ?? step.old)?.custom || !step.new) this.#show(step, wasRead);
  }

  #show(step: StepMetadata, wasRead: boolean): void {
    const { preview, diff, showSames } = this.#options;
    const { paint } = this.#terminal;
    const isQuiet = step.op === "same" || (step.op === "read" && step.old !== null);
    // `replace` stands for both halves, but in a real run the old object's end is news of its own.
    const isPart = !step.logical && (step.op !== "delete-replaced" || preview);
    if ((isQuiet && !showSames) || isPart) return;
    const line = stepLine(step, !preview, paint);
    const found = step.op === "delete" ? "is gone" : "has changed";
    const hasDetails = !isQuiet && (diff || ((preview || wasRead) && step.old !== null));
    this.#terminal.print(
      [
        wasRead && !isQuiet ? `  ${paint("yellow", `! ${found.padEnd(11)}`)} ${nameOf(step.urn)}` : line,
        ...(hasDetails ? propertyLines(step, paint, { whole: diff, drift: wasRead }) : []),
      ].join("\n"),
    );
  }

  #diagnose({ severity, urn, message, hint, ephemeral }: DiagnosticEvent): void {
    if (ephemeral) return;
    const { paint } = this.#terminal;
    const label = {
      error: paint("red", "error: "),
      warning: paint("yellow", "warning: "),
      debug: paint("dim", "debug: "),
      info: "",
      "info#err": "",
    }[severity];
    const subject =
      urn && isUrn(urn) && !urn.includes(`::${STACK_TYPE}::`)
        ? `${severity === "error" ? printable(urn) : nameOf(urn)}: `
        : "";
    // Colour codes are the one kind of control that programs print on purpose.
    const text = printable(message.trimEnd()).replace(/\\x1b\[[\d;]*m|\\x0d(?=\n|$)/g, "");
    const start = urn && text.includes(urn) ? "" : subject;
    this.#terminal.print(`  ${label}${start}${[text, ...(hint ? [hint] : [])].join("\n").replaceAll("\n", "\n    ")}`);
  }

  #summarize({ resourceChanges, durationSeconds, result }: SummaryEvent): void {
    const { preview, suppressOutputs, refreshing } = this.#options;
    const { paint } = this.#terminal;
    this.#running.clear();
    const outputs = Object.entries(this.#outputs).map(
      ([name, value]) => `  ${printable(name)}: ${showValue(value, true)}`,
    );
    if (outputs.length > 0 && !suppressOutputs)
      this.#terminal.print(`\n${paint("bold", "Outputs:")}\n${outputs.join("\n")}`);
    const counts = (Object.keys(LOOKS) as StepOp[])
      .filter((op) => resourceChanges[op])
      .sort((a, b) => Number(a === "same") - Number(b === "same"))
      .map((op) => {
        const [, color, before, after] = LOOKS[op];
        const found = refreshing && op !== "same" ? (op === "delete" ? "gone" : "changed") : undefined;
        return paint(color, `${resourceChanges[op]} ${found ?? (preview && op !== "same" ? `to ${before}` : after)}`);
      });
    const ending = result === "succeeded" ? "" : ` before it ${result === "failed" ? "failed" : "was cancelled"}`;
    this.#terminal.print(
      `\n${paint("bold", "Resources:")} ${counts.join(", ") || "no changes"}${ending}${preview ? "" : ` (${durationSeconds} s)`}\n`,
    );
  }
}
