// Validations, preconditions, postconditions and assertions.
import { allMarksOf, BOOL, STRING, unmarked } from "@purlin/terraform-functions";
import type { Condition } from "../config/blocks.js";
import { refuse } from "../errors.js";
import { evaluateAs } from "../expressions/evaluate.js";
import type { Scope } from "../expressions/scope.js";

/** Throws at the first condition that is known to be false. `subject` is like `a precondition of aws_vpc.main`. */
export function assertConditions(conditions: readonly Condition[], scope: Scope, subject: string): void {
  for (const { test, message } of conditions) {
    if (unmarked(evaluateAs(BOOL, test, scope)) !== false) continue;
    const marked = evaluateAs(STRING, message, scope);
    const text = allMarksOf(marked).isSensitive
      ? "its message is withheld, since that has a sensitive value"
      : unmarked(marked);
    refuse(test.range, `${subject} has failed${typeof text === "string" ? `: ${text.trim()}` : ""}`);
  }
}
