// The display of a set of stacks. A preview is printed whole once it has ended, and an update line by line.
import type { Phase, StackResult } from "@purlin/automation";
import type { EngineEvent } from "@purlin/model";
import type { Terminal } from "../terminal.js";
import { outputLines } from "./outputs.js";
import { Recorded } from "./recorded.js";
import { Report } from "./report.js";
import { verdictText } from "./set-wording.js";
import { oneLine } from "./values.js";
import type { Style } from "./wording.js";

export interface SetDisplay {
  handle(event: EngineEvent, phase: Phase, stack: string): void;
  finish(result: StackResult, phase: Phase): void;
  /** Sums up the previews before a question, or the whole run at its end. */
  conclude(results: readonly StackResult[], phase: Phase): void;
}

export class SetText implements SetDisplay {
  readonly #previews = new Map<string, Recorded>();
  readonly #updates = new Map<string, Report>();
  /** What the previews delete or leave open, by stack. */
  readonly #notes = new Map<string, readonly string[]>();

  constructor(
    readonly terminal: Terminal,
    readonly styleOf: (phase: Phase) => Style,
    readonly gerund: string,
  ) {}

  handle(event: EngineEvent, phase: Phase, stack: string): void {
    if (event.sequence === 0) this.#begin(phase, stack);
    (phase === "preview" ? this.#previews : this.#updates).get(stack)?.handle(event);
  }

  finish(stack: StackResult, phase: Phase): void {
    const { name, result, error } = stack;
    const { paint, showFullOutput = false } = this.styleOf(phase);
    const preview = this.#previews.get(name);
    this.#previews.delete(name);
    this.#updates.get(name)?.close();
    preview?.close();
    if (preview?.hasNews && result !== "deferred" && result !== "skipped") {
      const { errors, notes, outputs } = preview.ending;
      const changed = outputs.filter(({ kind }) => kind !== "same");
      this.terminal.print([...preview.steps, ...errors, "", ...outputLines(changed, paint, showFullOutput)].join("\n"));
      this.#notes.set(name, notes);
    }
    // The engine has reported its own failures.
    if (error && error.code !== "DEPLOYMENT_FAILED") this.terminal.error(`${name}: ${error.message}`, error.hint);
  }

  conclude(results: readonly StackResult[], phase: Phase): void {
    const style = this.styleOf(phase);
    const { paint } = style;
    const width = Math.max(0, ...results.map(({ name }) => name.length));
    const rows = results.map((stack) => `  ${oneLine(stack.name).padEnd(width)}  ${verdictText(stack, style)}`);
    const remarks = results.flatMap(({ name, warnings }) => {
      const notes = phase === "preview" ? (this.#notes.get(name) ?? []).filter(Boolean) : [];
      const lines = [...notes, ...warnings.map((warning) => `${paint("yellow", "warning:")} ${oneLine(warning)}`)];
      return lines.length > 0 ? [paint("bold", `In ${oneLine(name)}:`), ...lines.map((line) => `  ${line}`), ""] : [];
    });
    this.terminal.print(
      [results.length > 0 ? paint("bold", "Stacks:") : "No stack is selected.", ...rows, "", ...remarks].join("\n"),
    );
  }

  #begin(phase: Phase, stack: string): void {
    const style = this.styleOf(phase);
    if (phase === "preview")
      return void this.#previews.set(stack, new Recorded(style, `Previewing ${style.noun} of ${stack}`));
    const prefix = style.paint("dim", `${oneLine(stack)} |`);
    const print = (text: string): void => {
      for (const line of text.split("\n")) if (line !== "") this.terminal.print(`${prefix} ${line}`);
    };
    this.#updates.get(stack)?.close();
    this.#updates.set(stack, new Report({ isLive: false, print, setLive: () => undefined }, style, this.gerund));
  }
}
