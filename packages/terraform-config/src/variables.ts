// What a `variable` block declares, and the values that `.tfvars` files give.
import { resolve } from "node:path";
import {
  type Attribute,
  attributesOf,
  type Block,
  evaluate,
  EvaluationError,
  type Expression,
  NOWHERE,
  parseJson,
  type SourceFile,
  type Value,
} from "@purlin/hcl";
import { ANY, convert, toJson, type Type, typeOfConstraint, ValueError } from "@purlin/terraform-functions";
import { unquoted } from "./addresses.js";
import { Reporter } from "./reporter.js";
import { attributeOf, flagOf, listFiles, parseNative, readSource } from "./files.js";
import { propertiesOf } from "./json.js";
import type { Module } from "./modules.js";

export interface Variable {
  readonly type: Type;
  /** The default. Undefined if the variable is required. */
  readonly fallback: Value | undefined;
  readonly isSecret: boolean;
  /** If false, a null argument is replaced by the default. */
  readonly takesNull: boolean;
}

export function variableOf(block: Block, reporter: Reporter): Variable {
  const constraint = attributeOf(block, "type")?.value;
  const type = (constraint && reporter.evaluating(() => typeOfConstraint(unquoted(constraint)))) ?? ANY;
  const written = attributeOf(block, "default")?.value;
  return {
    type,
    fallback: written && reporter.evaluating(() => constantOf(written, type)),
    isSecret: flagOf(block, "sensitive") === true || flagOf(block, "ephemeral") === true,
    takesNull: flagOf(block, "nullable") ?? true,
  };
}

/** Evaluates a constant, which must convert to the type and be representable as JSON. */
function constantOf(node: Expression, type: Type): Value {
  try {
    const value = convert(evaluate(node), type);
    toJson(value);
    return value;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new EvaluationError(node, `the variable cannot have this value: ${error.message}`);
  }
}

/** Reads the variables' values from `.tfvars` files. `extra` are the files that `--var-file` names. */
export async function loadValues(
  root: string,
  module: Module,
  extra: readonly string[],
  reporter: Reporter,
): Promise<Map<string, Value>> {
  return readValues(root, module, [...(await automaticFiles(root, extra, reporter)), ...extra], reporter);
}

/** Returns the `.tfvars` files that Terraform reads by itself. Warns about the others, unless `extra` names some. */
export async function automaticFiles(root: string, extra: readonly string[], reporter: Reporter): Promise<string[]> {
  const all = (await listFiles(root)).filter((name) => /\.tfvars(\.json)?$/.test(name));
  const automatic = [
    ...all.filter((name) => /^terraform\.tfvars/.test(name)),
    ...all.filter((name) => /\.auto\.tfvars(\.json)?$/.test(name)),
  ];
  const unread = all.filter((name) => !automatic.includes(name));
  if (extra.length === 0 && unread.length > 0)
    reporter.warn(NOWHERE, `${unread.join(", ")} was not read`, `To use it, add: -- --var-file ${unread[0]}`);
  return automatic;
}

/** Reads the variables' values from these files. A later file wins. */
export async function readValues(
  root: string,
  module: Module,
  names: readonly string[],
  reporter: Reporter,
): Promise<Map<string, Value>> {
  const values = new Map<string, Value>();
  // These files may hold secrets, so no message has an excerpt of them.
  const own = new Reporter();
  for (const name of names) {
    const source = await readSource(resolve(root, name), name, own);
    if (!source && !own.hasErrors) own.error(NOWHERE, `${name} does not exist`);
    for (const { name: variable, nameRange, value } of source ? assignmentsIn(source, own) : []) {
      const block = module.declarations.get(`var.${variable}`);
      if (block?.kind !== "block") own.warn(nameRange, `there is no variable "${variable}"`);
      else if (value.kind !== "invalid")
        values.set(variable, own.evaluating(() => constantOf(value, variableOf(block, reporter).type)) ?? null);
    }
  }
  for (const { range, message, ...rest } of own.diagnostics) {
    const place = range.file.name && `${range.file.name}:${range.file.position(range.start).line}: `;
    reporter.add({
      ...rest,
      range: NOWHERE,
      message:
        place +
        message.replace(
          /, and found ".*"$|(?<=there is no (?:variable|function)) ".*"$/s,
          rest.severity === "error" ? "" : "$&",
        ),
    });
  }
  return values;
}

export function assignmentsIn(source: SourceFile, reporter: Reporter): Attribute[] {
  if (!source.name.endsWith(".json")) {
    const body = parseNative(source, reporter);
    for (const item of body.items)
      if (item.kind === "block") reporter.error(item.typeRange, "only assignments are allowed here");
    return attributesOf(body);
  }
  const { expression, diagnostics } = parseJson(source);
  reporter.add(...diagnostics);
  if (expression.kind === "object") return propertiesOf(expression);
  return diagnostics.length > 0 ? [] : (reporter.error(expression.range, "a JSON object is needed") ?? []);
}
