import type { ExpressionOf, Value } from "@purlin/hcl";
import type { Context } from "@purlin/terraform-functions";

/** What an expression is evaluated in. */
export interface Scope {
  readonly variable: (name: string) => Value | undefined;
  readonly context: Context;
  /** As in a Terraform plan, `timestamp()`, `uuid()` and `bcrypt()` are unknown in a preview. */
  readonly isPreview: boolean;
  /** Calls a function such as `provider::aws::arn_parse`. */
  readonly callProvider: (node: ExpressionOf<"call">, args: readonly Value[]) => Value;
}

export function withVariables(scope: Scope, entries: Iterable<readonly [string, Value]>): Scope {
  const own = new Map(entries);
  return { ...scope, variable: (name) => (own.has(name) ? own.get(name) : scope.variable(name)) };
}
