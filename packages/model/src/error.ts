/** A failure that a user can act on. Programs and tests match `code`; people read the message and the hint. */
export class PurlinError extends Error {
  override readonly name: string = "PurlinError";
  /** Stable, in SCREAMING_SNAKE_CASE. */
  readonly code: string;
  /** What to do next. */
  readonly hint: string | undefined;

  constructor(code: string, message: string, options: { hint?: string | undefined; cause?: unknown } = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.hint = options.hint;
  }
}

/** Goes by name and not by class, because packages of different versions may each bring their own copy. */
export function isPurlinError(error: unknown, code?: string): error is PurlinError {
  return fieldOf(error, "name") === "PurlinError" && (code === undefined || fieldOf(error, "code") === code);
}

export function messageOf(error: unknown): string {
  const message = fieldOf(error, "message");
  return typeof message === "string" ? message : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function errnoOf(error: unknown): string | undefined {
  const code = fieldOf(error, "code");
  return typeof code === "string" ? code : undefined;
}

function fieldOf(error: unknown, field: string): unknown {
  return typeof error === "object" && error !== null ? (error as Record<string, unknown>)[field] : undefined;
}
