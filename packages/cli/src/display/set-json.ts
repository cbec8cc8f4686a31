import type { Phase, StackResult } from "@purlin/automation";
import type { EngineEvent } from "@purlin/model";
import type { DeployFlags } from "../command.js";
import { withoutStackOutputs } from "../events/filter.js";
import { Summary } from "../events/summary.js";
import type { Terminal } from "../terminal.js";
import type { SetDisplay } from "./set-text.js";
import { firstCauseOf } from "./set-wording.js";

/** Prints one document at the end, with the summary of `--output json` for each stack. */
export class SetJson implements SetDisplay {
  readonly #summaries = new Map<string, Summary>();

  constructor(
    readonly terminal: Terminal,
    readonly flags: DeployFlags,
  ) {}

  handle(event: EngineEvent, phase: Phase, stack: string): void {
    const key = `${phase} ${stack}`;
    if (event.sequence === 0) this.#summaries.set(key, new Summary(this.flags.showSames === true));
    this.#summaries.get(key)?.handle(this.flags.suppressOutputs ? withoutStackOutputs(event) : event);
  }

  finish({ name, result }: StackResult, phase: Phase): void {
    if (result === "deferred") this.#summaries.delete(`${phase} ${name}`);
  }

  conclude(results: readonly StackResult[], phase: Phase): void {
    const stacks = results.map((stack) => {
      const { name, directory, result, because, warnings, drift } = stack;
      const cause = firstCauseOf(stack);
      const error = cause && { code: cause.code, message: cause.message, hint: cause.hint };
      const summary = drift ? undefined : this.#summaries.get(`${phase} ${name}`)?.toJSON();
      return { name, directory, ...summary, result, because, error, warnings, drifted: drift };
    });
    this.terminal.printJson({ isPreview: phase === "preview", stacks });
  }
}
