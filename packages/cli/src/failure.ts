import { isPurlinError, messageOf } from "@purlin/model";
import { below, usageOf } from "./syntax/tree.js";
import type { Terminal } from "./terminal.js";

/** Pulumi's exit codes, by the code of the error. All others give 1. */
const EXIT_CODES: Readonly<Record<string, number>> = {
  CONFIRMATION_REQUIRED: 2,
  STORE_DENIED: 3,
  STACK_NOT_FOUND: 6,
  UNEXPECTED_CHANGES: 7,
  CANCELLED: 8,
};
const INTERNAL_ERROR = 255;

/** Gives the exit code. */
export function reportFailure(error: unknown, terminal: Terminal, command: string): number {
  if (isPurlinError(error)) {
    const usage =
      error.code === "USAGE" && `Usage: ${usageOf(command)}\n  \`purlin ${below(command, "--help")}\` says more.`;
    terminal.error(error.message, [error.hint, usage].filter(Boolean).join("\n  "));
    return EXIT_CODES[error.code] ?? 1;
  }
  const details = process.env.PURLIN_DEBUG && error instanceof Error ? error.stack : messageOf(error);
  terminal.error(
    `internal error: ${details}`,
    "This is a bug in Purlin. Please report it, with the output of a run under PURLIN_DEBUG=1.",
  );
  return INTERNAL_ERROR;
}
