// What is said of each stack of a set.
import type { StackResult } from "@purlin/automation";
import { isPurlinError, type PurlinError } from "@purlin/model";
import { countsText, type Style } from "./wording.js";

export function firstCauseOf({ error }: StackResult): PurlinError | undefined {
  return error?.code === "DEPLOYMENT_FAILED" && isPurlinError(error.cause) ? error.cause : error;
}

export function hasChanges({ resourceChanges }: StackResult): boolean {
  return Object.keys(resourceChanges).some((op) => op !== "same");
}

/** One line: its counts, or why it has not succeeded. */
export function verdictText(stack: StackResult, style: Style): string {
  const { result, because, resourceChanges, drift } = stack;
  const { paint } = style;
  if (result === "succeeded") {
    if (drift) return drift.length > 0 ? paint("yellow", `${drift.length} drifted`) : "no drift";
    return countsText(resourceChanges, style) || "no changes";
  }
  if (result === "cancelled") return paint("alarm", result);
  if (result !== "failed")
    return `${paint("yellow", result === "deferred" ? "not known yet" : result)}, because ${because}`;
  const { message = "", code } = firstCauseOf(stack) ?? {};
  return `${paint("alarm", result)}: ${message.split("\n")[0]?.replace(/:$/, "")} [${code}]`;
}
