import { EvaluationError, type Expression, parseExpression, SourceFile, type Value } from "@purlin/hcl";
import {
  asSecret,
  containsSecrets,
  containsUnknowns,
  type Json,
  type JsonObject,
  revealSecrets,
  Unknown,
} from "@purlin/model";
import type { ComponentContext } from "@purlin/plugin-kit";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import {
  type Context,
  contextIn,
  EVALUATE_TOKEN,
  evaluateExpression,
  fromJson,
  FUNCTIONS,
  invoke,
  restoreTypes,
  toJson,
  tokenOf,
} from "@purlin/terraform-functions";

const BY_TOKEN = new Map([...FUNCTIONS.values()].map((called) => [tokenOf(called.name), called]));

/** Calls a function. The result is secret if an argument is, and unknown if an argument is. */
export function callFunction(token: string, wire: JsonObject | undefined, { cwd, env }: ComponentContext): JsonObject {
  const given = fromWireProperties(wire);
  if (containsUnknowns(given)) return toWireProperties({ result: new Unknown() });
  const args = revealSecrets(given) as JsonObject;
  const context = contextIn(cwd, env.HOME);
  const result = token === EVALUATE_TOKEN ? evaluate(args, context) : call(token, args, context);
  const isSecret = containsSecrets(given) || token === tokenOf("sensitive");
  return toWireProperties({ result: isSecret ? asSecret(result) : result });
}

function call(token: string, args: JsonObject, context: Context): Json {
  const called = BY_TOKEN.get(token);
  if (!called) throw new Error(`there is no function ${token}`);
  const values = called.parameters.flatMap(({ name, isRest }): Value[] => {
    const value = fromJson(args[name]);
    if (!isRest) return [value];
    if (value === null || Array.isArray(value)) return value ?? [];
    throw new Error(`"${name}" has to be a list of arguments`);
  });
  return toJson(invoke(called, values, context));
}

function parse(text: Json | undefined): Expression {
  const { expression, diagnostics } = parseExpression(new SourceFile("", typeof text === "string" ? text : "null"));
  if (diagnostics[0]) throw new Error(`this is not a Terraform expression: ${diagnostics[0].message}`);
  return expression;
}

function variablesIn(text: Json | undefined): Value {
  try {
    return fromJson(JSON.parse(typeof text === "string" ? text : "{}") as Json);
  } catch {
    return null;
  }
}

function evaluate({ expression, variables, layout }: JsonObject, context: Context): string {
  const scope = restoreTypes(variablesIn(variables), parse(layout));
  if (!(scope instanceof Map)) throw new Error('"variables" has to be a JSON object');
  try {
    return JSON.stringify(toJson(evaluateExpression(parse(expression), scope, context)));
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    const { file, start, end } = error.diagnostic.range;
    throw new Error(`${file.text.slice(start, end)}: ${error.message}`, { cause: error });
  }
}
