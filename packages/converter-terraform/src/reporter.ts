import { build, type Diagnostic, EvaluationError, type Expression, hasErrors, type Range } from "@purlin/hcl";

/**
 * Thrown for valid Terraform that cannot be converted. It is caught at the nearest place that can become failing code.
 */
export class Unconvertible extends Error {
  constructor(
    readonly range: Range,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** Returns code that fails when it is evaluated, with the file and line of the configuration. */
export function failureAt({ file, start }: Range, message: string): Expression {
  return build.call("notImplemented", build.literal(`${file.name}:${file.position(start).line}: ${message}`));
}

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

  /** Reports something that Terraform refuses too. No project is written. */
  error(range: Range, message: string, hint?: string): undefined {
    return void this.add({ severity: "error", range, message, hint });
  }

  warn(range: Range, message: string, hint?: string): void {
    this.add({ severity: "warning", range, message, hint });
  }

  /** Warns about something that cannot be converted, and returns failing code to put in its place. */
  unconvertible(range: Range, message: string, hint?: string): Expression {
    this.warn(range, message, `The program fails here until this is written by hand.${hint ? ` ${hint}` : ""}`);
    return failureAt(range, message);
  }

  /** Runs `work`. If it throws `Unconvertible`, warns and passes the failing code to `otherwise`. */
  attempt<T>(work: () => T, otherwise: (failure: Expression) => T): T {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Unconvertible)) throw error;
      return otherwise(this.unconvertible(error.range, error.message, error.hint));
    }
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
