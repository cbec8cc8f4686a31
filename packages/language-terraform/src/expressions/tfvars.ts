// The functions of Terraform's built-in provider, which write and read its own syntax.
import { attributesOf, evaluate, EvaluationError, isIdentifier, parseFile, SourceFile, type Value } from "@purlin/hcl";
import { encodeJson, fail, sortedEntries } from "@purlin/terraform-functions";

function quoted(text: string): string {
  return JSON.stringify(text).replace(/([$%])\{/g, "$1$1{");
}

function encodeExpression(value: Value, indent = ""): string {
  if (Array.isArray(value)) return `[${value.map((item) => encodeExpression(item, indent)).join(", ")}]`;
  if (value instanceof Map) return value.size === 0 ? "{}" : `{\n${assignments(value, `${indent}  `)}${indent}}`;
  return typeof value === "string" ? quoted(value) : encodeJson(value);
}

/** The `=` of neighbours are aligned, unless a value takes several lines. */
function assignments(values: ReadonlyMap<string, Value>, indent: string): string {
  const runs: [name: string, text: string][][] = [[]];
  for (const [key, value] of sortedEntries(values)) {
    const line: [string, string] = [isIdentifier(key) ? key : quoted(key), encodeExpression(value, indent)];
    if (line[1].includes("\n")) runs.push([line], []);
    else runs.at(-1)?.push(line);
  }
  const printed = runs.flatMap((run) => {
    const width = run.reduce((most, [name]) => Math.max(most, name.length), 0);
    return run.map(([name, text]) => `${indent}${name.padEnd(width)} = ${text}\n`);
  });
  return printed.join("");
}

/** Terraform keeps the line `}, {` between two objects of a list at the depth of their attributes. */
function withJointsIndented(text: string): string {
  return text.replace(/^ *\}, \{$/gm, "  $&");
}

function encodeTfvars(value: Value): Value {
  return value instanceof Map && [...value.keys()].every(isIdentifier)
    ? withJointsIndented(assignments(value, ""))
    : fail("an object is needed, whose keys are names of variables");
}

function decodeTfvars(text: Value): Value {
  const { body, diagnostics } = parseFile(
    new SourceFile("", typeof text === "string" ? text : fail("a string is needed")),
  );
  const attributes = attributesOf(body);
  try {
    if (diagnostics.length === 0 && attributes.length === body.items.length)
      return new Map(attributes.map(({ name, value }) => [name, evaluate(value)]));
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
  }
  return fail("the text has to assign constants, as a .tfvars file does");
}

export const BUILT_IN_FUNCTIONS: ReadonlyMap<string, (value: Value) => Value> = new Map([
  ["decode_tfvars", decodeTfvars],
  ["encode_tfvars", encodeTfvars],
  ["encode_expr", (value: Value) => withJointsIndented(encodeExpression(value))],
]);
