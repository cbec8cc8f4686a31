import type { EngineEvent } from "@purlin/model";
import { type Ending, Report } from "./report.js";
import type { Style } from "./wording.js";

/** The report of one preview, kept in its parts to be laid out later. */
export class Recorded {
  readonly steps: string[] = [];
  ending: Ending = { result: "failed", counts: "", errors: [], notes: [], outputs: [] };
  readonly #report: Report;

  constructor(style: Style, heading: string) {
    const screen = {
      isLive: false,
      print: (text: string) => void this.steps.push(text),
      setLive: () => undefined,
      end: (ending: Ending) => (this.ending = ending),
    };
    this.#report = new Report(screen, style, heading);
  }

  /** Whether it has more to say than that nothing changes. */
  get hasNews(): boolean {
    const { errors, notes, outputs } = this.ending;
    return this.steps.length > 1 || errors.length + notes.length > 0 || outputs.some(({ kind }) => kind !== "same");
  }

  handle(event: EngineEvent): void {
    this.#report.handle(event);
  }

  close(): void {
    this.#report.close();
  }
}
