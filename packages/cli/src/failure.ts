import { type ErrorCode, isPurlinError, messageOf } from "@purlin/model";
import { withoutValues, writeFaultReport } from "./diagnosis/fault-report.js";
import { below, usageOf } from "./syntax/tree.js";
import type { Terminal } from "./terminal.js";

/** Pulumi's exit codes, by the code of the error. All others give 1. */
const EXIT_CODES: Readonly<Partial<Record<ErrorCode, number>>> = {
  CONFIRMATION_REQUIRED: 2,
  STORE_DENIED: 3,
  LOGIN_REQUIRED: 3,
  STACK_NOT_FOUND: 6,
  UNEXPECTED_CHANGES: 7,
  CANCELLED: 8,
  RESOURCE_AWAITING: 10,
};
const INTERNAL_ERROR = 255;

/** Prints an error, and returns its exit code. */
export function reportFailure(error: unknown, terminal: Terminal, command: string, version: string): number {
  terminal.setLive(undefined);
  if (!isPurlinError(error))
    return reportBug((error instanceof Error && error.stack) || messageOf(error), terminal, command, version);
  const hasCause = (error.code === "DEPLOYMENT_FAILED" || error.code === "CANCELLED") && isPurlinError(error.cause);
  const cause = hasCause ? (error.cause as typeof error) : undefined;
  if (cause?.code === "INTERNAL") return reportBug(cause.message, terminal, command, version);
  // The display has shown the first cause in full, but it may have scrolled away.
  const next = cause
    ? `The first cause: ${cause.message.split("\n")[0]?.replace(/:$/, "")} [${cause.code}]`
    : `${error.hint ?? ""} [${error.code}]`.trim();
  const usage =
    error.code === "USAGE" ? `\n  Usage: ${usageOf(command)}\n  \`purlin ${below(command, "--help")}\` says more.` : "";
  terminal.error(error.message, next + usage);
  return EXIT_CODES[error.code] ?? 1;
}

function reportBug(stack: string, terminal: Terminal, command: string, version: string): number {
  const report = writeFaultReport(stack, command, version);
  const summary = process.env.PURLIN_DEBUG ? stack : withoutValues(stack.split("\n")[0] ?? "");
  terminal.error(
    `internal error: ${summary}`,
    `This is a bug in Purlin. Please report it${report ? `, with ${report}` : ""}. [INTERNAL]`,
  );
  return INTERNAL_ERROR;
}
