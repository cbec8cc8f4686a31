import { type ErrorCode, NEXT_STEPS } from "./error-codes.js";
import { getOwn } from "./json.js";

/** A failure that a user can act on. Programs and tests match `code`; people read the message and the hint. */
export class PurlinError extends Error {
  override readonly name: string = "PurlinError";
  /** Stable. A newer component may send one that is not in this list. */
  readonly code: ErrorCode;
  /** What to do next. */
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string, options: { hint?: string | undefined; cause?: unknown } = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.hint = options.hint ?? getOwn(NEXT_STEPS, code);
  }
}

/** Goes by name and not by class, because packages of different versions may each bring their own copy. */
export function isPurlinError(error: unknown, code?: ErrorCode): error is PurlinError {
  return fieldOf(error, "name") === "PurlinError" && (code === undefined || fieldOf(error, "code") === code);
}

/** For an error that has come from another component. */
export function errorFromDetail({ code, message, hint }: { code: string; message: string; hint: string }): PurlinError {
  return new PurlinError(code as ErrorCode, message, { hint: hint || undefined });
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
