import { build, type Expression, type Range } from "@purlin/hcl";
import { Reporter as BaseReporter } from "@purlin/terraform-config";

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

/** After an error, no project is written. */
export class Reporter extends BaseReporter {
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
}
