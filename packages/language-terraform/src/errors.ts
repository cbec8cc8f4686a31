import { type Diagnostic, formatDiagnostics, type Range } from "@purlin/hcl";
import { PurlinError } from "@purlin/model";
import type { Reporter } from "@purlin/terraform-config";

/** A fault at one place of a configuration. Its message never quotes a value, which may be a secret. */
export class ConfigurationError extends Error {
  constructor(
    readonly range: Range,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }

  get diagnostic(): Diagnostic {
    return { severity: "error", range: this.range, message: this.message, hint: this.hint };
  }
}

export function refuse(range: Range, message: string, hint?: string): never {
  throw new ConfigurationError(range, message, hint);
}

/** Stops at the errors that have been reported so far. */
export function assertNoErrors({ diagnostics }: Reporter): void {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new PurlinError("SOURCE_INVALID", formatDiagnostics(errors));
}
