// Expressions as Terraform evaluates them.
import { homedir } from "node:os";
import {
  didYouMean,
  evaluate,
  EvaluationError,
  type Expression,
  type ExpressionOf,
  type Scope,
  type Value,
} from "@purlin/hcl";
import { commonType, convert } from "./convert.js";
import { type Context, invoke } from "./functions/define.js";
import { FUNCTIONS } from "./functions/index.js";
import { BOOL } from "./types.js";
import { areEqual, entriesOf, fail, listOf, typeOf, ValueError } from "./values.js";

const MAX_TEMPLATE_DEPTH = 32;
const STARTED = new Date();

/** Returns a context in which relative paths start at `directory`. */
export function contextIn(directory: string, home = homedir(), depth = 0): Context {
  return {
    directory,
    home,
    started: STARTED,
    render(template, variables) {
      if (depth === MAX_TEMPLATE_DEPTH) fail(`templates are nested more than ${MAX_TEMPLATE_DEPTH} levels deep`);
      return evaluateExpression(template, variables, contextIn(directory, home, depth + 1));
    },
  };
}

/** Evaluates an expression with Terraform's functions and conversions. Throws an `EvaluationError`. */
export function evaluateExpression(
  expression: Expression,
  variables: ReadonlyMap<string, Value>,
  context: Context,
): Value {
  function special(node: Expression, scope: Scope): Value | undefined {
    try {
      if (node.kind === "call") return call(node, scope, context);
      if (node.kind === "conditional") return choose(node, scope);
      if (node.kind === "splat") return splat(node, scope);
      if (node.kind !== "binary" || (node.operator !== "==" && node.operator !== "!=")) return undefined;
      return areEqual(evaluate(node.left, scope), evaluate(node.right, scope)) === (node.operator === "==");
    } catch (error) {
      throw error instanceof ValueError ? new EvaluationError(node, error.message) : error;
    }
  }
  return evaluate(expression, { variables, special, entriesOf });
}

function attempt(node: Expression, scope: Scope): Value | undefined {
  try {
    return evaluate(node, scope);
  } catch (error) {
    if (error instanceof EvaluationError) return undefined;
    throw error;
  }
}

function call(node: ExpressionOf<"call">, scope: Scope, context: Context): Value {
  const name = node.name.replace(/^core::/, "");
  if (name === "try" || name === "can") {
    for (const argument of node.args) {
      const value = attempt(argument, scope);
      if (value !== undefined) return name === "can" || value;
    }
    return name === "try" && fail("none of the expressions has a value");
  }
  const called = FUNCTIONS.get(name);
  if (!called) throw new EvaluationError(node, `there is no function "${name}"`, didYouMean(name, FUNCTIONS.keys()));
  const args = node.args.map((argument) => evaluate(argument, scope));
  const rest = node.expandsFinal ? args.pop() : [];
  return Array.isArray(rest) ? invoke(called, [...args, ...rest], context) : fail('a list is needed before "..."');
}

/** Evaluates a conditional. The other branch also affects the result's type, unless evaluating it fails. */
function choose({ condition, whenTrue, whenFalse }: ExpressionOf<"conditional">, scope: Scope): Value {
  const isTrue = convert(evaluate(condition, scope), BOOL) ?? fail("the condition is null");
  const chosen = evaluate(isTrue ? whenTrue : whenFalse, scope);
  const other = attempt(isTrue ? whenFalse : whenTrue, scope) ?? null;
  return other === null ? chosen : convert(chosen, commonType([chosen, other]));
}

/** Evaluates a splat. The result is a list if the source is a list or a set, and otherwise a tuple. */
function splat(node: ExpressionOf<"splat">, scope: Scope): Value {
  const source = evaluate(node.source, scope);
  const known: Scope = {
    ...scope,
    special: (part, inner) =>
      part === node ? undefined : part === node.source ? source : scope.special?.(part, inner),
  };
  const items = evaluate(node, known) as Value[];
  return ["list", "set"].includes(typeOf(source).kind) ? listOf(items, commonType(items)) : items;
}
