// The values of the root module's variables. Later ones win: TF_VAR_ variables, `.tfvars` files, and the stack's config.
import { evaluate, parseExpression, parseJson, SourceFile, type Value } from "@purlin/hcl";
import { getOwn, isList, type Json, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import type { RunRequest } from "@purlin/protocol/pulumi/language";
import { attributeOf, automaticFiles, readValues, Reporter } from "@purlin/terraform-config";
import { SENSITIVE, withMarks } from "@purlin/terraform-functions";
import type { Input } from "../config/definition.js";
import type { Configuration } from "../config/load.js";

const VAR_FILES_KEY = "terraform:varFiles";

/** Reports a variable that needs a value and has none. */
export async function rootValues(
  { directory, root }: Configuration,
  request: RunRequest,
  env: Environment,
  reporter: Reporter,
): Promise<Map<string, Value>> {
  const { inputs, module } = root.definition;
  const named = varFilesOf(request);
  // A file that is not read may be another stack's, so the warning about that is dropped.
  const fromFiles = await readValues(
    directory,
    module,
    [...(await automaticFiles(directory, named, new Reporter())), ...named],
    reporter,
  );
  const values = new Map<string, Value>();
  for (const [name, input] of inputs) {
    const key = `${request.project}:${name}`;
    const [configured, exported] = [getOwn(request.config, key), getOwn(env, `TF_VAR_${name}`)];
    const range = input.block.labels[0]?.range ?? input.block.typeRange;
    const read = (text: string, origin: string, mayBeObject: boolean): Value | undefined => {
      const value = parseText(text, input, mayBeObject);
      return value === undefined
        ? reporter.error(range, `${origin} is not a value in JSON or in Terraform's syntax`)
        : value;
    };
    const value =
      configured !== undefined
        ? read(configured, `the config value ${key}`, true)
        : fromFiles.has(name) || exported === undefined
          ? fromFiles.get(name)
          : read(exported, `TF_VAR_${name}`, false);
    if (value !== undefined)
      values.set(name, request.configSecretKeys.includes(key) ? withMarks(value, SENSITIVE) : value);
    else if (input.fallback === undefined && (configured ?? exported) === undefined)
      reporter.error(
        range,
        `the variable "${name}" has no value`,
        `Run \`purlin config set ${input.isSecret ? "--secret " : ""}${name} VALUE\`.`,
      );
  }
  return values;
}

function varFilesOf({ config }: RunRequest): string[] {
  const text = getOwn(config, VAR_FILES_KEY);
  if (text === undefined || !text.startsWith("[")) return text ? [text] : [];
  const names = JSON.parse(text) as Json;
  if (isList(names) && names.every((name) => typeof name === "string")) return [...names];
  throw new PurlinError("CONFIG_INVALID", `${VAR_FILES_KEY} has to be the name of a file, or a list of them`);
}

/**
 * As for `-var`, the text is the value of a variable that is primitive or has no type, and otherwise an expression. But
 * config turns a structure into JSON, so that is read for a variable without a type, unless its default is a string.
 */
function parseText(text: string, { type, block, fallback }: Input, isConfig: boolean): Value | undefined {
  if (["string", "number", "bool"].includes(type.kind)) return text;
  const isUntyped = type.kind === "any" && (isConfig || !attributeOf(block, "type"));
  if (isUntyped && (!isConfig || typeof fallback === "string" || !/^[[{]/.test(text))) return text;
  for (const parse of [parseJson, parseExpression]) {
    const { expression, diagnostics } = parse(new SourceFile("", text));
    try {
      if (diagnostics.length === 0) return evaluate(expression);
    } catch {
      // It is no constant.
    }
  }
  return isUntyped ? text : undefined;
}
