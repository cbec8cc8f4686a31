// Validations, preconditions and postconditions.
import { type Block, blocksOf, build, type Expression, printExpression } from "@purlin/hcl";
import { attributeOf } from "@purlin/terraform-config";
import { NULL_LITERAL } from "../expressions/code.js";
import type { Scope } from "../expressions/scope.js";
import { translateWhole } from "../expressions/translate.js";
import { failureAt } from "../reporter.js";

export function conditionsIn(block: Block | undefined, type: string): Block[] {
  return block ? blocksOf(block.body, type) : [];
}

/** Returns code that gives `value` if every condition holds, and otherwise fails. */
export function checked(checks: readonly Block[], scope: Scope, value = NULL_LITERAL): Expression {
  return checks.reduceRight((result, check) => {
    const condition = attributeOf(check, "condition")?.value;
    const written = attributeOf(check, "error_message")?.value;
    if (!condition || !written)
      return scope.module.reporter.error(check.typeRange, 'a "condition" and an "error_message" are needed') ?? result;
    // The values in a message may be secrets, so the message is shown as its source text.
    const message = written.kind === "string" ? written.value.trim() : printExpression(written);
    return build.conditional(translateWhole(condition, scope).code, result, failureAt(condition.range, message));
  }, value);
}
