import { type Diagnostic, EvaluationError, hasErrors, type Range } from "@purlin/hcl";

/** Collects diagnostics, each one once. */
export class Reporter {
  readonly #all = new Map<string, Diagnostic>();

  get diagnostics(): Diagnostic[] {
    return [...this.#all.values()].sort(
      ({ range: a }, { range: b }) => a.file.name.localeCompare(b.file.name) || a.start - b.start,
    );
  }

  get hasErrors(): boolean {
    return hasErrors([...this.#all.values()]);
  }

  add(...diagnostics: readonly Diagnostic[]): void {
    for (const each of diagnostics) this.#all.set(`${each.range.file.name}:${each.range.start}:${each.message}`, each);
  }

  /** Reports something that stops the work. Returns undefined, for the caller to return. */
  error(range: Range, message: string, hint?: string): undefined {
    return void this.add({ severity: "error", range, message, hint });
  }

  warn(range: Range, message: string, hint?: string): void {
    this.add({ severity: "warning", range, message, hint });
  }

  /** Runs `work`. If it throws an `EvaluationError`, reports that as an error and returns undefined. */
  evaluating<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      return void this.add(error.diagnostic);
    }
  }
}
